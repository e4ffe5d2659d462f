qnn_add_library(QNNModelToLLVM LINK QNNDialect)
