qnn_add_library(QNNToTosa COMPONENT Tosa
  Elementwise.cpp
  QNNToTosa.cpp
  Windows.cpp

  LINK QNNExpansionTransforms)
