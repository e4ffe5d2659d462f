qnn_tablegen(Passes.td
  Passes.capi.h.inc "-gen-pass-capi-header --prefix QNN"
  Passes.capi.cpp.inc "-gen-pass-capi-impl --prefix QNN")
