qnn_add_library(QNNToVector COMPONENT Vector
  AArch64/AArch64Hooks.cpp
  Bands.cpp
  Concatenations.cpp
  Contraction.cpp
  DepthwiseKernel.cpp
  ElementwiseKernel.cpp
  Epilogue.cpp
  EpilogueRescale.cpp
  Generic/GenericHooks.cpp
  Hexagon/HVX.cpp
  Hexagon/HexagonHooks.cpp
  Kernel.cpp
  MatrixKernel.cpp
  MatrixPlan.cpp
  Operand.cpp
  PackedWeights.cpp
  QNNToVector.cpp
  ScalarBody.cpp
  TargetHooks.cpp
  TileStep.cpp
  TransposingKernels.cpp
  VectorBuilder.cpp
  WinogradKernel.cpp
  WinogradTransforms.cpp
  X86/X86Hooks.cpp

  LINK QNNDialect)
target_include_directories(QNNToVector PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
