qnn_add_library(QNNFusionTransforms COMPONENT Transforms
  Cheapen.cpp
  Fuse.cpp

  LINK QNNDialect QNNInterpreter)
