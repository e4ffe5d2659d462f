qnn_add_library(QNNEmit COMPONENT Transforms
  ChangeTypes.cpp
  Functions.cpp
  Rounding.cpp
  Scalar.cpp
  TensorBuilder.cpp
  Windows.cpp

  LINK QNNDialect QNNInterpreter)
