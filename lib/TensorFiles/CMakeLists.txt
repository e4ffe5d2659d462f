find_package(ZLIB REQUIRED)
qnn_add_library(QNNTensorFiles COMPONENT Driver LINK QNNSupport)
target_link_libraries(QNNTensorFiles PRIVATE ZLIB::ZLIB)
