qnn_add_library(QNNImport LINK QNNDialect QNNInterpreter)
