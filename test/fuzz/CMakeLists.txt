option(QNN_BUILD_FUZZERS "Build the libFuzzer targets, which need Clang" OFF)
if(NOT QNN_BUILD_FUZZERS)
  return()
endif()

# NameFuzzer.cpp becomes qnn-name-fuzzer.
file(GLOB sources CONFIGURE_DEPENDS *Fuzzer.cpp)
foreach(source ${sources})
  string(REGEX REPLACE ".*/(.*)Fuzzer.cpp" "qnn-\\1-fuzzer" name ${source})
  string(TOLOWER ${name} name)
  qnn_add_tool(${name} ${source} LINK QNNDriver)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
