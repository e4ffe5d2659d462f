qnn_add_library(QNNGraphTransforms COMPONENT Transforms
  FoldConstants.cpp
  FoldQDQ.cpp
  FormTables.cpp
  GraphUtils.cpp
  NormalizeLayout.cpp
  QDQ.cpp
  QDQContractions.cpp
  QDQElementwise.cpp
  QDQExact.cpp
  QDQLinalg.cpp
  SinkTransposes.cpp
  Transposer.cpp

  LINK QNNDialect QNNInterpreter MLIR)
