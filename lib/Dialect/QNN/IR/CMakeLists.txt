qnn_add_library(QNNDialect COMPONENT Dialect LINK QNNSupport MLIR)
