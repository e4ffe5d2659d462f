find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

qnn_add_library(QNNONNXImport COMPONENT ONNX
  ActivationRules.cpp
  Arithmetic.cpp
  AttentionRules.cpp
  ConvolutionRules.cpp
  EinsumRules.cpp
  ElementwiseRules.cpp
  GraphImporter.cpp
  GridSampleRules.cpp
  Import.cpp
  IndexingRules.cpp
  InputShapes.cpp
  MatMul.cpp
  MatMulRules.cpp
  Model.cpp
  NodeContext.cpp
  NormalizationRules.cpp
  Parameters.cpp
  PoolingRules.cpp
  QuantizationRules.cpp
  RecurrentRules.cpp
  ReductionRules.cpp
  ResizeRules.cpp
  Scan.cpp
  SelectionRules.cpp
  ShapeRules.cpp
  Tensors.cpp
  ValueRules.cpp
  Window.cpp

  LINK QNNImport)
target_link_libraries(QNNONNXImport PRIVATE onnx_proto protobuf::libprotobuf)
