qnn_add_library(QNNOffload LINK QNNDialect MLIR)
