qnn_add_library(QNNToVector COMPONENT Vector
  Builder/Kernel.cpp
  Builder/ScalarBody.cpp
  Concatenations.cpp
  Epilogue/Epilogue.cpp
  Epilogue/EpilogueRescale.cpp
  Epilogue/Operand.cpp
  KernelTable.cpp
  Kernels/Attention/AttentionKernel.cpp
  Kernels/Blocks/BlockKernel.cpp
  Kernels/Blocks/PackedBlocks.cpp
  Kernels/Blocks/RowsKernel.cpp
  Kernels/Contraction.cpp
  Kernels/Depthwise/DepthwiseKernel.cpp
  Kernels/Depthwise/Strips.cpp
  Kernels/Direct/DirectKernel.cpp
  Kernels/Direct/DirectOperands.cpp
  Kernels/Direct/TapsKernel.cpp
  Kernels/Elementwise/ElementwiseKernel.cpp
  Kernels/Gather/GatherKernel.cpp
  Kernels/Matrix/MatrixKernel.cpp
  Kernels/Matrix/MatrixPlan.cpp
  Kernels/Matrix/PackedWeights.cpp
  Kernels/RowReduction.cpp
  Kernels/Rows/RowKernels.cpp
  Kernels/Stream/Schedule.cpp
  Kernels/Stream/StreamKernel.cpp
  Kernels/Tiles/Bands.cpp
  Kernels/Tiles/TilePlan.cpp
  Kernels/Tiles/TileStep.cpp
  Kernels/Transposing/TransposeKernel.cpp
  Kernels/Winograd/WinogradKernel.cpp
  Kernels/Winograd/WinogradPlan.cpp
  Kernels/Winograd/WinogradTransforms.cpp
  LiveBytes.cpp
  QNNToVector.cpp
  RowChains.cpp
  Signs.cpp
  Streams.cpp

  LINK QNNConversionCommon QNNDialect QNNEmit QNNTargets)
target_include_directories(QNNToVector PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# Each is a folder of Targets, whose sources define a function defineNAME.
set(targets X86 AArch64 Arm CortexM Helium Hexagon RISCV Wasm CUDA)

list(TRANSFORM targets REPLACE ".+" "Targets/\\0/*.cpp" OUTPUT_VARIABLE patterns)
file(GLOB sources CONFIGURE_DEPENDS Targets/*.cpp ${patterns})
qnn_add_library(QNNTargets COMPONENT Dialect
  Builder/TargetHooks.cpp
  Builder/VectorBuilder.cpp
  ${sources}

  LINK QNNDialect)
list(TRANSFORM targets REPLACE ".+" "QNN_TARGET(\\0)")
list(JOIN targets " " targets)
file(CONFIGURE OUTPUT Targets.def CONTENT "${targets}\n")
target_include_directories(QNNTargets PRIVATE
  ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
