qnn_add_library(QNNEmit LINK QNNDialect QNNInterpreter)
