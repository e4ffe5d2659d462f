qnn_add_library(QNNSupport COMPONENT Dialect
  AffineFit.cpp
  Files.cpp
  FixedPoint.cpp
  InterpolatedTable.cpp
  ModelInfo.cpp
  ProvenRescale.cpp
  Target.cpp

  LINK LLVM)
