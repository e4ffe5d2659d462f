// RUN: qnn-opt %s --qnn-launch-loops --split-input-file --verify-diagnostics | \
// RUN:   FileCheck %s --implicit-check-not=linalg.

// EXAMPLE(qnn-launch-loops)
// CHECK-LABEL: func @sum_rows
// CHECK: gpu.launch blocks{{.*}} = %c3, {{.*}} threads{{.*}} = %c128,
// CHECK: scf.if
// CHECK: %[[SUM:.*]] = scf.for {{.*}} to %c5
// CHECK: arith.addf
// CHECK: memref.store %[[SUM]]
func.func @sum_rows(%x: memref<300x5xf32>, %y: memref<300xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<300x5xf32>) outs(%y : memref<300xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func @open_copy
// CHECK: arith.maxsi
// CHECK: gpu.launch
// CHECK: memref.load
// CHECK: memref.store
func.func @open_copy(%x: memref<?xi8, strided<[2]>>, %y: memref<?xi8>) {
  memref.copy %x, %y : memref<?xi8, strided<[2]>> to memref<?xi8>
  return
}

// Two points would add to one element.
// CHECK-LABEL: func @overlapping
// CHECK: gpu.launch blocks{{.*}} threads{{.*}} in (%{{[a-z0-9]+}} = %c1{{[_,]}}
// CHECK: scf.for
func.func @overlapping(%x: memref<4x4xi32>, %y: memref<7xi32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
                  iterator_types = ["parallel", "reduction"]}
      ins(%x : memref<4x4xi32>) outs(%y : memref<7xi32>) {
  ^body(%a: i32, %b: i32):
    %0 = arith.addi %a, %b : i32
    linalg.yield %0 : i32
  }
  return
}

// CHECK-LABEL: func @loops
// CHECK: gpu.launch
// CHECK: scf.for
// CHECK: gpu.terminator
// CHECK: scf.for
// CHECK: gpu.launch
func.func @loops(%small: memref<8xi32>, %large: memref<2000xi32>, %v: i32, %from: index, %to: index, %step: index) {
  scf.for %i = %from to %to step %step {
    memref.store %v, %small[%i] : memref<8xi32>
  }
  scf.for %i = %from to %to step %step {
    linalg.fill ins(%v : i32) outs(%large : memref<2000xi32>)
  }
  return
}

// -----

func.func @tensors(%v: i32, %x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @below {{only an op on buffers can be launched; bufferize first}}
  %0 = linalg.fill ins(%v : i32) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
