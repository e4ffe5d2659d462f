qnn_add_library(QNNImport COMPONENT Import
  Arithmetic.cpp
  ConstantFolder.cpp
  Gather.cpp
  Limits.cpp
  ModelBuilder.cpp
  Movement.cpp

  LINK QNNDialect QNNInterpreter)
