// RUN: qnn-opt %s --qnn-form-attention | FileCheck %s

#id = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
!heads = tensor<1x2x5x8xf32>
!turned = tensor<1x2x8x5xf32>
!scores = tensor<1x2x5x5xf32>

// EXAMPLE(qnn-form-attention)
// CHECK-LABEL: @scaled
//  CHECK-SAME:   %[[Q:[^:]*]]: {{[^%]*}}%[[K:[^:]*]]: {{[^%]*}}%[[V:[^:]*]]:
//  CHECK-NEXT:   %[[Y:.*]] = qnn.attention %[[Q]], %[[K]], %[[V]] {divisor = 3.0{{.*}} : f32}
//  CHECK-NEXT:   return %[[Y]]
func.func @scaled(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %e = tensor.empty() : !turned
  %t = linalg.transpose ins(%k : !heads) outs(%e : !turned) permutation = [0, 1, 3, 2]
  %p = qnn.batch_matmul %q, %t : !heads, !turned -> !scores
  %f = tensor.empty() : !scores
  %s = linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%p : !scores) outs(%f : !scores) {
  ^bb0(%x: f32, %o: f32):
    %three = arith.constant 3.0 : f32
    %r = arith.divf %x, %three : f32
    linalg.yield %r : f32
  } -> !scores
  %w = qnn.softmax %s : !scores -> !scores
  %y = qnn.batch_matmul %w, %v : !scores, !heads -> !heads
  return %y : !heads
}

// CHECK-LABEL: @weights_are_a_result
//   CHECK-NOT:   qnn.attention
func.func @weights_are_a_result(%q: !heads, %t: !turned) -> (!heads, !scores) {
  %p = qnn.batch_matmul %q, %t : !heads, !turned -> !scores
  %w = qnn.softmax %p : !scores -> !scores
  %y = qnn.batch_matmul %w, %q : !scores, !heads -> !heads
  return %y, %w : !heads, !scores
}

// CHECK-LABEL: @softmax_of_the_queries
//   CHECK-NOT:   qnn.attention
func.func @softmax_of_the_queries(%q: !heads, %t: !turned) -> !heads {
  %p = qnn.batch_matmul %q, %t : !heads, !turned -> !scores
  %w = qnn.softmax %p {axis = 2} : !scores -> !scores
  %y = qnn.batch_matmul %w, %q : !scores, !heads -> !heads
  return %y : !heads
}
