add_subdirectory(CUDA)
add_subdirectory(EthosN)
add_subdirectory(Import)
add_subdirectory(LLVM)
add_subdirectory(Offload)
add_subdirectory(Qemu)

if(QNN_ENABLE_ONNX)
  add_subdirectory(ONNX)
endif()

if(QNN_ENABLE_TFLITE)
  add_subdirectory(TFLite)
endif()
