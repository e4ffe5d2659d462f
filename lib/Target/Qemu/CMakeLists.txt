qnn_add_library(QNNTargetQemu COMPONENT Driver
  ArmRuntime.cpp
  Counter.cpp
  Emulator.cpp
  Harness.cpp
  IRTemplate.cpp
  Platform.cpp

  LINK QNNTargetLLVM)
