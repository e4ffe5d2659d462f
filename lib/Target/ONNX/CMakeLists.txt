find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED CONFIG)

qnn_add_library(QNNONNXImport COMPONENT ONNX LINK QNNImport)
target_link_libraries(QNNONNXImport PRIVATE onnx_proto protobuf::libprotobuf)
