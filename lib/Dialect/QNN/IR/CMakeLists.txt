qnn_add_library(QNNDialect LINK QNNSupport MLIR)
