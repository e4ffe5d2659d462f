qnn_add_library(QNNOffload COMPONENT Offload LINK QNNDialect MLIR)
