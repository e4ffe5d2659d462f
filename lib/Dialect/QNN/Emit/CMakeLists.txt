qnn_add_library(QNNEmit COMPONENT Transforms LINK QNNDialect QNNInterpreter)
