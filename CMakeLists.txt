cmake_minimum_required(VERSION 3.20)
project(qnn-mlir VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "MLIR dialect and compiler for pre-quantized neural networks")

# Inside another project, the defaults ask for nothing but MLIR.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" is_top_level)
option(QNN_ENABLE_ONNX "Build the ONNX importer, which needs Protobuf" ${is_top_level})
option(QNN_ENABLE_TFLITE "Build the TFLite importer, which needs FlatBuffers" ${is_top_level})
option(QNN_ENABLE_PYTHON "Build the Python module, which needs nanobind" OFF)
option(QNN_SELF_CONTAINED "Build only that module, with LLVM, MLIR and lld inside it" OFF)
option(QNN_INCLUDE_TESTS "Build what the tests need" ${is_top_level})
option(QNN_INSTALL "Generate the install rules" ${is_top_level})

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# A host's hidden visibility would give traits other type IDs than libMLIR's.
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
if(is_top_level)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22 OR NOT TARGET MLIR)
  message(FATAL_ERROR "qnn-mlir needs MLIR 22 with libMLIR.so (LLVM_BUILD_LLVM_DYLIB), "
    "which the MLIR ${LLVM_PACKAGE_VERSION} in ${MLIR_DIR} is not. Set MLIR_DIR.")
endif()
list(APPEND CMAKE_MODULE_PATH
  ${PROJECT_SOURCE_DIR}/cmake/modules ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(GNUInstallDirs)
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include(AddQNN)
include(QNNModel)

# As the installed package sets it.
set(QNN_INCLUDE_DIRS ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include
  CACHE INTERNAL "The folders of the headers and TableGen files")

# A host builds only what it links.
set(on_demand)
if(NOT is_top_level AND NOT QNN_INSTALL)
  set(on_demand EXCLUDE_FROM_ALL)
  set_target_properties(QNNPrecompiled PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
add_subdirectory(include ${on_demand})
add_subdirectory(lib ${on_demand})
add_subdirectory(tools ${on_demand})

if(QNN_ENABLE_PYTHON)
  add_subdirectory(python)
endif()
if(QNN_INCLUDE_TESTS)
  add_subdirectory(test)
endif()
if(QNN_INSTALL)
  include(InstallQNN)
  if(is_top_level)
    include(PackageQNN)
  endif()
endif()
