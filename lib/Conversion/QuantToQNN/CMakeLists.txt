qnn_add_library(QNNQuantToQNN COMPONENT Transforms
  QuantToQNN.cpp

  LINK QNNEmit)
