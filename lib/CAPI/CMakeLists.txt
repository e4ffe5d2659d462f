# Upstream's C API is not in libMLIR.so. Its target would add MLIR's static
# libraries, a second copy of MLIR, so this links its archive alone.
get_target_property(upstream MLIRCAPIIR LOCATION)
qnn_add_library(QNNCAPI COMPONENT CAPI
  Dialect.cpp
  Model.cpp
  Passes.cpp

  LINK $<BUILD_INTERFACE:${upstream}> $<INSTALL_INTERFACE:$<TARGET_FILE:MLIRCAPIIR>> QNNDriver)
