qnn_add_library(QNNTosaToQNN COMPONENT Tosa LINK QNNEmit)
