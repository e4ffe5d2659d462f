// RUN: qnn-opt %s --qnn-bind-device --split-input-file --verify-diagnostics | FileCheck %s
// RUN: qnn-opt %s --qnn-bind-device --convert-model-to-llvm --split-input-file --verify-diagnostics | \
// RUN:   FileCheck %s --check-prefix=LLVM

// LLVM: gpu.module @qnn.kernels
// LLVM: llvm.func @qnn_main_0(%{{.*}}: !llvm.ptr, %{{.*}}: f32, %{{.*}}: !llvm.ptr) {{.*}}nvvm.kernel
// LLVM: llvm.intr.fabs

// EXAMPLE(qnn-bind-device)
// CHECK: memref.global constant @qnn.device.constants
// CHECK: func @main(%{{.*}}: memref<f32>, %[[RECORD:.*]]: memref<1xi8>)
// CHECK: %[[MEMORY:.*]] = call @qnn.device.memory(%[[RECORD]]) {{.*}} -> memref<260xi8>
// CHECK: memref.view %[[MEMORY]][%c256]
// CHECK: call @qnn.device.read(%[[RECORD]]
// CHECK: call @qnn.device.launch(%[[RECORD]], %c0_i64
// CHECK: gpu.func @qnn_main_0(%{{.*}}: memref<260xi8>, %{{.*}}: f32, %{{.*}}: memref<f32>) kernel
module attributes {qnn.arena_bytes = 200, qnn.constant_bytes = 4} {
  memref.global "private" constant @qnn.constants : memref<4xi8> = dense<1>
  func.func @main(%y: memref<f32>, %arena: memref<200xi8>) {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %bytes = memref.get_global @qnn.constants : memref<4xi8>
    %weight = memref.view %bytes[%c0][] : memref<4xi8> to memref<f32>
    %before = memref.load %y[] : memref<f32>
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
      %0 = memref.load %weight[] : memref<f32>
      %1 = math.absf %before : f32
      %2 = arith.addf %0, %1 : f32
      memref.store %2, %y[] : memref<f32>
      gpu.terminator
    }
    return
  }
}

// -----

// expected-error @below {{expected a model with an arena and packed constants}}
module {
  func.func @main() {
    return
  }
}
