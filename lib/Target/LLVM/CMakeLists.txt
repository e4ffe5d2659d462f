qnn_add_library(QNNTargetLLVM COMPONENT CodeGen
  CodeGen.cpp
  Description.cpp
  Dispatch.cpp
  FloatLibrary.cpp
  Header.cpp
  JIT.cpp
  Linker.cpp
  Optimize.cpp
  SharedLibrary.cpp
  StackDepth.cpp
  WasmModule.cpp

  LINK QNNSupport MLIR ${CMAKE_DL_LIBS})
set_source_files_properties(Linker.cpp PROPERTIES
  COMPILE_DEFINITIONS "QNN_LLVM_TOOLS_DIR=\"${LLVM_TOOLS_BINARY_DIR}\"")
