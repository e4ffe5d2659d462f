find_package(ZLIB REQUIRED)
qnn_add_library(QNNTensorFiles COMPONENT Driver
  Fit.cpp
  Npy.cpp
  Npz.cpp
  TensorFiles.cpp
  TensorProto.cpp

  LINK QNNSupport)
target_link_libraries(QNNTensorFiles PRIVATE ZLIB::ZLIB)
