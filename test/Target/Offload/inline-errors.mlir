// RUN: qnn-opt %s --qnn-inline-offloaded --verify-diagnostics

// expected-error @below {{an offloaded function must be one block that makes no calls}}
func.func private @recursive() attributes {qnn.target = "toy"} {
  call @recursive() : () -> ()
  return
}
