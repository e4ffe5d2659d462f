find_package(ZLIB REQUIRED)
qnn_add_library(QNNTensorFiles LINK QNNSupport)
target_link_libraries(QNNTensorFiles PRIVATE ZLIB::ZLIB)
