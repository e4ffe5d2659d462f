qnn_add_library(QNNToGPU COMPONENT GPU
  DeviceKernel.cpp
  DirectKernel.cpp
  Launch.cpp
  LaunchLoops.cpp
  Product.cpp
  QNNToGPU.cpp
  TiledKernel.cpp

  LINK QNNConversionCommon QNNToLinalg)
