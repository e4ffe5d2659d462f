option(QNN_BUILD_FUZZERS "Build the libFuzzer targets, which need Clang" OFF)
if(NOT QNN_BUILD_FUZZERS)
  return()
endif()

function(add_fuzzer name source)
  qnn_add_tool(${name} ${source} LINK QNNDriver QNNTensorFiles)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(qnn-onnx-fuzzer ONNXFuzzer.cpp)
add_fuzzer(qnn-tensors-fuzzer TensorsFuzzer.cpp)
add_fuzzer(qnn-tflite-fuzzer TFLiteFuzzer.cpp)
