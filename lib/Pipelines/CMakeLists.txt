qnn_add_library(QNNPipelines COMPONENT Pipelines
  InitAll.cpp
  Pipelines.cpp
  Statistics.cpp

  LINK
  QNNChecks
  QNNDialect
  QNNEthosN
  QNNGraphTransforms
  QNNExpansionTransforms
  QNNToGPU
  QNNToLinalg
  QNNQuantToQNN
  QNNToTosa
  QNNTosaToQNN
  QNNFusionTransforms
  QNNToVector
  QNNModelToLLVM)
