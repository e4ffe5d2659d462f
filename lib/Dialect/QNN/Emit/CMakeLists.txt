qnn_add_library(QNNEmit COMPONENT Transforms
  ChangeTypes.cpp
  Functions.cpp
  Rounding.cpp
  Scalar.cpp
  TensorBuilder.cpp
  Transformer.cpp
  Windows.cpp

  LINK QNNDialect QNNInterpreter)
