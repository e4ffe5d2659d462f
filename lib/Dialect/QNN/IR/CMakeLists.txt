qnn_add_library(QNNDialect COMPONENT Dialect
  Attributes.cpp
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
  ResultSizes.cpp
  ShapeRule.cpp
  Size.cpp
  SizeAnalysis.cpp
  SizeArithmetic.cpp
  SizeConditions.cpp
  StructureOps.cpp
  TensorData.cpp
  TensorUtils.cpp
  TransformerOps.cpp

  LINK QNNSupport MLIR)
