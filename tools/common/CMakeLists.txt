qnn_add_library(QNNToolSupport
  Tool.cpp

  LINK QNNDriver)
target_include_directories(QNNToolSupport PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(Tool.cpp PROPERTIES
  COMPILE_DEFINITIONS "QNN_VERSION=\"${PROJECT_VERSION}\"")
