qnn_add_library(QNNChecks LINK QNNDialect MLIR)
