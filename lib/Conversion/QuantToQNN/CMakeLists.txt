qnn_add_library(QNNQuantToQNN LINK QNNEmit)
