qnn_add_library(QNNModelToLLVM COMPONENT CodeGen
  BindBuffers.cpp
  BindDevice.cpp
  BindSizes.cpp
  Bufferize.cpp
  Buffers.cpp
  ControlFlowBuffers.cpp
  ConvertToLLVM.cpp
  EntryPoints.cpp
  ExpandCopies.cpp
  FuseLinalg.cpp
  OutlineLayers.cpp
  PackConstants.cpp
  PlanArena.cpp
  PrepareTensors.cpp
  Regions.cpp
  ReserveScratch.cpp
  Threads.cpp

  LINK QNNConversionCommon QNNDialect)
# Clang reports a deprecation inside libstdc++ 12's own std::stable_sort.
set_source_files_properties(PlanArena.cpp PROPERTIES
  COMPILE_OPTIONS -Wno-deprecated-declarations)
