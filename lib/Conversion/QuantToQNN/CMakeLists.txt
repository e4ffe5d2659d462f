qnn_add_library(QNNQuantToQNN COMPONENT Transforms LINK QNNEmit)
