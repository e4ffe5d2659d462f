cmake_minimum_required(VERSION 3.20)
project(host-compiler LANGUAGES C CXX)

find_package(QNN REQUIRED COMPONENTS Linalg)

find_package(MLIR REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

include_directories(SYSTEM ${QNN_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS} ${CMAKE_CURRENT_BINARY_DIR})
set(LLVM_TARGET_DEFINITIONS Host.td)
mlir_tablegen(HostDialect.h.inc -gen-dialect-decls -dialect=host)
mlir_tablegen(HostDialect.cpp.inc -gen-dialect-defs -dialect=host)
mlir_tablegen(HostOps.h.inc -gen-op-decls)
mlir_tablegen(HostOps.cpp.inc -gen-op-defs)

add_executable(host-opt host-opt.cpp ${TABLEGEN_OUTPUT})
target_link_libraries(host-opt PRIVATE QNN::ToLinalg)
