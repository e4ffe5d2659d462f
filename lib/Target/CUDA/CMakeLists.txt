qnn_add_library(QNNTargetCUDA COMPONENT Driver
  CUDA.cpp
  HostKernels.cpp
  Runtime.cpp
  SimulatedDriver.cpp

  LINK QNNTargetLLVM)
