option(QNN_ENABLE_ONNX "Build the ONNX importer, which needs Protobuf" ON)
if(NOT QNN_ENABLE_ONNX)
  return()
endif()

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

qnn_add_library(QNNONNXImport LINK QNNImport)
target_link_libraries(QNNONNXImport PRIVATE onnx_proto protobuf::libprotobuf)
