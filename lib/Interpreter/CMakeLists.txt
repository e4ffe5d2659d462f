qnn_add_library(QNNInterpreter COMPONENT Dialect
  Activation.cpp
  Attention.cpp
  BlockWeights.cpp
  Contractions.cpp
  ControlFlow.cpp
  Elementwise.cpp
  Frame.cpp
  Indexing.cpp
  Interpreter.cpp
  LinalgOps.cpp
  Movement.cpp
  Pooling.cpp
  QNNOps.cpp
  Quantization.cpp
  Resize.cpp
  ScalarOps.cpp
  ScalarProgram.cpp
  Softmax.cpp
  TFLiteKernels.cpp
  TensorOps.cpp

  LINK QNNDialect)
