file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
qnn_add_library(QNNToVector COMPONENT Vector ${sources} LINK QNNDialect)
target_include_directories(QNNToVector PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
