qnn_add_library(QNNImport COMPONENT Import LINK QNNDialect QNNInterpreter)
