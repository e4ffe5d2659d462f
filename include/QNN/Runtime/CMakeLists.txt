# The C headers that an application may use with a compiled model.
find_package(Threads REQUIRED)
add_library(QNNRuntime INTERFACE)
target_include_directories(QNNRuntime INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(QNNRuntime INTERFACE Threads::Threads)
qnn_export(QNNRuntime Tools)
