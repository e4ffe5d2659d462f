# `cpack` in the build folder makes the Debian packages qnn-mlir and qnn-mlir-dev.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The qnn-mlir developers" CACHE STRING "The packages' maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_COMPONENTS_ALL tools dev)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME qnn-mlir)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The tools, the mlir-opt plugin and qnn_add_model for CMake.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SHLIBDEPS ON)
# lld links shared libraries, and the programs that qemu runs for other processors.
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS lld-${LLVM_VERSION_MAJOR})
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "qemu-user, mlir-${LLVM_VERSION_MAJOR}-tools")

set(CPACK_DEBIAN_DEV_PACKAGE_NAME qnn-mlir-dev)
set(CPACK_DEBIAN_DEV_DESCRIPTION "Headers, TableGen files and libraries for other MLIR compilers.")
set(needs "qnn-mlir (= ${PROJECT_VERSION})" llvm-${LLVM_VERSION_MAJOR}-dev
  libmlir-${LLVM_VERSION_MAJOR}-dev mlir-${LLVM_VERSION_MAJOR}-tools zlib1g-dev)
if(QNN_ENABLE_ONNX)
  list(APPEND needs libonnx-dev libprotobuf-dev)
endif()
if(QNN_ENABLE_TFLITE)
  list(APPEND needs libflatbuffers-dev)
endif()
list(JOIN needs ", " CPACK_DEBIAN_DEV_PACKAGE_DEPENDS)

include(CPack)
