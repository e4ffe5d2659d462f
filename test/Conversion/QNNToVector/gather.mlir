// RUN: qnn-opt --convert-qnn-to-vector="target=x86-64-avx2 remarks" --verify-diagnostics %s | FileCheck %s

#rows = affine_map<(i, j) -> (i)>
#all = affine_map<(i, j) -> (i, j)>
!result = tensor<64x48xf32>

// CHECK-LABEL: func.func @rows_and_elements
// CHECK:       call @kernel.gather_64x48(
// CHECK:       linalg.generic
// CHECK:       qnn.exact_reads
// CHECK:       vector.load {{.*}} vector<32xf32>
func.func @rows_and_elements(%table: tensor<100x48xf32>, %at: tensor<64xi32>) -> (!result, !result) {
  %empty = tensor.empty() : !result
  %a = linalg.generic {indexing_maps = [#rows, #all], iterator_types = ["parallel", "parallel"]}
      ins(%at : tensor<64xi32>) outs(%empty : !result) {
  ^bb0(%number: i32, %unused: f32):
    %row = arith.index_cast %number : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<100x48xf32>
    linalg.yield %element : f32
  } -> !result
  // expected-remark @below {{no tuned kernel: it moves elements within the last dimension}}
  %b = linalg.generic {indexing_maps = [#rows, #all], iterator_types = ["parallel", "parallel"]}
      ins(%at : tensor<64xi32>) outs(%empty : !result) {
  ^bb0(%number: i32, %unused: f32):
    %column = arith.index_cast %number : i32 to index
    %row = linalg.index 1 : index
    %element = tensor.extract %table[%row, %column] : tensor<100x48xf32>
    linalg.yield %element : f32
  } -> !result
  return %a, %b : !result, !result
}
