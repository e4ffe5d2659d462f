qnn_add_library(QNNInterpreter LINK QNNDialect)
