qnn_add_library(QNNDialect COMPONENT Dialect
  Canonicalization.cpp
  Checks.cpp
  ContractionOps.cpp
  ElementwiseOps.cpp
  Folders.cpp
  PrimitiveOps.cpp
  QNNDialect.cpp
  QNNOps.cpp
  QuantizationOps.cpp
  ReductionOps.cpp
  ShapeRule.cpp
  StructureOps.cpp
  TensorData.cpp
  TensorUtils.cpp

  LINK QNNSupport MLIR)
