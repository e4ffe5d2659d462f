qnn_add_library(QNNDriver LINK QNNInterpreter QNNPipelines QNNTargetLLVM
  QNNTargetQemu)
find_package(Threads REQUIRED)
target_link_libraries(QNNDriver PRIVATE Threads::Threads)

# The importers are optional, and their folders are added after this one.
foreach(format ONNX TFLite)
  string(TOUPPER ${format} upper)
  set(importer QNN${format}Import)
  target_link_libraries(QNNDriver PRIVATE $<TARGET_NAME_IF_EXISTS:${importer}>)
  set_property(SOURCE Load.cpp APPEND PROPERTY COMPILE_DEFINITIONS
    $<$<TARGET_EXISTS:${importer}>:QNN_HAS_${upper}>)
endforeach()
