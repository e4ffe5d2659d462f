qnn_add_library(QNNInterpreter COMPONENT Dialect LINK QNNDialect)
