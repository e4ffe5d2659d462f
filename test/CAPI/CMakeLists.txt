add_executable(qnn-capi-test qnn-capi-test.c)
target_link_libraries(qnn-capi-test PRIVATE QNN::CAPI)
