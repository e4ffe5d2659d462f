qnn_add_library(QNNTosaToQNN LINK QNNEmit)
