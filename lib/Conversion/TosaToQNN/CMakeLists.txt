qnn_add_library(QNNTosaToQNN COMPONENT Tosa
  TosaToQNN.cpp

  LINK QNNEmit)
