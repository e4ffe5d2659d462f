qnn_add_library(QNNGraphTransforms COMPONENT Transforms
  FoldConstants.cpp
  FoldQDQ.cpp
  FollowTVM.cpp
  FormAttention.cpp
  FormTables.cpp
  GraphUtils.cpp
  NormalizeLayout.cpp
  QDQ.cpp
  QDQBlocks.cpp
  QDQContractions.cpp
  QDQElementwise.cpp
  QDQExact.cpp
  QDQLinalg.cpp
  RaiseCasts.cpp
  RaiseContractions.cpp
  RaiseLinalg.cpp
  ResolveSizes.cpp
  SinkTransposes.cpp
  Transposer.cpp

  LINK QNNDialect QNNEmit QNNInterpreter MLIR)
