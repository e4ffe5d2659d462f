qnn_add_library(QNNChecks COMPONENT Transforms LINK QNNDialect MLIR)
