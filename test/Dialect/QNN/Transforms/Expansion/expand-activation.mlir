// RUN: qnn-opt %s --qnn-expand | FileCheck %s --check-prefixes=CHECK,TABLES
// RUN: qnn-opt %s --qnn-expand=use-tables=false | FileCheck %s --check-prefixes=CHECK,COMPUTED

// sigmoid(0) * 256 - 128 is 0, and sigmoid(0.1) * 256 - 128 rounds to 6.
// CHECK-LABEL: @sigmoid
// TABLES: %[[TABLE:.*]] = qnn.constant dense<"0x0006{{.*}} : tensor<256xi8>
// TABLES: qnn.lookup %arg0, %[[TABLE]]
// COMPUTED-NOT: qnn.lookup
// COMPUTED: arith.divf
// COMPUTED: qnn.narrow
func.func @sigmoid(%x: tensor<?xi8>) -> tensor<?xi8> {
  %sx = qnn.constant dense<0.1> : tensor<f32>
  %sy = qnn.constant dense<0.00390625> : tensor<f32>
  %zx = qnn.constant dense<0> : tensor<i32>
  %zy = qnn.constant dense<-128> : tensor<i32>
  %y = qnn.activation sigmoid %x from(%sx, %zx) to(%sy, %zy) tflite : tensor<?xi8> -> tensor<?xi8>
  return %y : tensor<?xi8>
}

// CHECK-LABEL: @relu6_is_a_clamp
// CHECK-NEXT: qnn.clamp %arg0, 10, 34 : tensor<4xui8>
func.func @relu6_is_a_clamp(%x: tensor<4xui8>) -> tensor<4xui8> {
  %s = qnn.constant dense<0.25> : tensor<f32>
  %z = qnn.constant dense<10> : tensor<i32>
  %y = qnn.activation clip %x from(%s, %z) to(%s, %z) onnx {beta = 6.0 : f32} : tensor<4xui8> -> tensor<4xui8>
  return %y : tensor<4xui8>
}

// CHECK-LABEL: @sixteen_bits
// CHECK-COUNT-2: qnn.rescale twice
// CHECK: arith.select
// CHECK: qnn.lookup {{.*}} tensor<65536xi16>
func.func @sixteen_bits(%x: tensor<4xi16>) -> tensor<4xi16> {
  %s = qnn.constant dense<0.000244140625> : tensor<f32>
  %z = qnn.constant dense<0> : tensor<i32>
  %0 = qnn.activation leaky_relu %x from(%s, %z) to(%s, %z) tflite {alpha = 0.1 : f32} : tensor<4xi16> -> tensor<4xi16>
  %1 = qnn.activation tanh %0 from(%s, %z) to(%s, %z) tflite : tensor<4xi16> -> tensor<4xi16>
  return %1 : tensor<4xi16>
}

// CHECK-LABEL: @run_time_scale
// CHECK-NOT: {{qnn.lookup|math.exp}}
// CHECK: arith.truncf {{.*}} : f64 to f32
// CHECK: qnn.narrow
func.func @run_time_scale(%x: tensor<4xi8>, %s: tensor<f32>, %z: tensor<i32>) -> tensor<4xi8> {
  %y = qnn.activation exp %x from(%s, %z) to(%s, %z) onnx : tensor<4xi8> -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @float
// CHECK: math.tanh
func.func @float(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = qnn.activation tanh %x : tensor<4xf32> -> tensor<4xf32>
  return %y : tensor<4xf32>
}
