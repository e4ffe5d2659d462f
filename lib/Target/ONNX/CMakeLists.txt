find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

qnn_add_library(QNNONNXImport COMPONENT ONNX
  ActivationRules.cpp
  AttentionRules.cpp
  BlockRules.cpp
  ControlFlowRules.cpp
  ConvolutionRules.cpp
  DecoderRules.cpp
  EinsumRules.cpp
  ElementwiseRules.cpp
  FeatureRules.cpp
  GraphImporter.cpp
  GridSampleRules.cpp
  Heads.cpp
  Import.cpp
  IndexingRules.cpp
  MatMul.cpp
  MatMulRules.cpp
  Model.cpp
  NarrowFloats.cpp
  NormalizationRules.cpp
  ONNXOp.cpp
  Parameters.cpp
  PoolingRules.cpp
  QLinearRules.cpp
  QuantizationRules.cpp
  RecurrentRules.cpp
  ReductionRules.cpp
  ResizeFilter.cpp
  ResizeRules.cpp
  RoiAlignRules.cpp
  RotaryRules.cpp
  ScatterRules.cpp
  SelectionRules.cpp
  ShapeRules.cpp
  SignalRules.cpp
  Tensors.cpp
  TrigonometryRules.cpp
  ValueRules.cpp
  Window.cpp

  LINK QNNImport)
target_link_libraries(QNNONNXImport PRIVATE onnx_proto protobuf::libprotobuf)
