qnn_add_library(QNNToLinalg COMPONENT Linalg
  Contractions.cpp
  Primitives.cpp
  QNNToLinalg.cpp
  StripSignedness.cpp

  LINK QNNExpansionTransforms)
