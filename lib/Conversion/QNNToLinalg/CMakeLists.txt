qnn_add_library(QNNToLinalg COMPONENT Linalg
  Attention.cpp
  BlockWeights.cpp
  Contractions.cpp
  Primitives.cpp
  QNNToLinalg.cpp
  StripSignedness.cpp

  LINK QNNExpansionTransforms)
