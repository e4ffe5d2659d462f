qnn_add_library(QNNTargetLLVM COMPONENT CodeGen
  Bits.cpp
  CodeGen.cpp
  FloatLibrary.cpp
  Header.cpp
  HexagonRuntime.cpp
  HexagonVectors.cpp
  JIT.cpp
  Linker.cpp
  Optimize.cpp
  SoftArithmetic.cpp

  LINK QNNSupport MLIR)
set_source_files_properties(Linker.cpp PROPERTIES
  COMPILE_DEFINITIONS "QNN_LLVM_TOOLS_DIR=\"${LLVM_TOOLS_BINARY_DIR}\"")
