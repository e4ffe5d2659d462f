qnn_add_library(QNNChecks COMPONENT Transforms
  CheckAccumulators.cpp

  LINK QNNDialect MLIR)
