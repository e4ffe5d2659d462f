// RUN: split-file %s %t
// DEFINE: %{run} = qnn-run --engine=reference --as-written
// RUN: %{run} %t/movement.mlir | FileCheck %t/movement.mlir
// RUN: %{run} %t/linalg.mlir | FileCheck %t/linalg.mlir
// RUN: %{run} %t/scalars.mlir | FileCheck %t/scalars.mlir
// RUN: %{run} %t/control.mlir | FileCheck %t/control.mlir

//--- movement.mlir
func.func @main() -> (tensor<2xi32>, tensor<2x3xi32>, tensor<8xi32>, tensor<2xui8>) {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  // CHECK: [4, 6]
  %ends = tensor.extract_slice %x[1, 0] [1, 2] [1, 2] : tensor<2x3xi32> to tensor<2xi32>
  // CHECK: [1, 4, 3, 4, 6, 6]
  %inserted = tensor.insert_slice %ends into %x[0, 1] [2, 1] [1, 1]
      : tensor<2xi32> into tensor<2x3xi32>
  %padded = tensor.pad %ends low[1] high[1] {
  ^bb0(%i: index):
    %position = arith.index_cast %i : index to i32
    tensor.yield %position : i32
  } : tensor<2xi32> to tensor<4xi32>
  %c1 = arith.constant 1 : index
  %last = tensor.extract %ends[%c1] : tensor<2xi32>
  %splat = tensor.splat %last : tensor<2xi32>
  %nine = arith.constant 9 : i32
  %changed = tensor.insert %nine into %splat[%c1] : tensor<2xi32>
  %pair = tensor.from_elements %nine, %last : tensor<2xi32>
  // CHECK: [0, 4, 6, 3, 6, 9, 9, 6]
  %joined = tensor.concat dim(0) %padded, %changed, %pair
      : (tensor<4xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<8xi32>
  // CHECK: [255, 1]
  %signed = arith.constant dense<[[-1], [1]]> : tensor<2x1xi8>
  %flat = tensor.collapse_shape %signed [[0, 1]] : tensor<2x1xi8> into tensor<2xi8>
  %unsigned = tensor.bitcast %flat : tensor<2xi8> to tensor<2xui8>
  return %ends, %inserted, %joined, %unsigned
      : tensor<2xi32>, tensor<2x3xi32>, tensor<8xi32>, tensor<2xui8>
}

//--- linalg.mlir
func.func @main() -> (tensor<3x2xi32>, tensor<2x2xi32>, tensor<6xi32>) {
  %x = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  // CHECK: [1, 4, 2, 5, 3, 6]
  %tall = tensor.empty() : tensor<3x2xi32>
  %t = linalg.transpose ins(%x : tensor<2x3xi32>) outs(%tall : tensor<3x2xi32>) permutation = [1, 0]

  // CHECK: [114, 132, 132, 177]
  %hundred = arith.constant 100 : i32
  %square = tensor.empty() : tensor<2x2xi32>
  %start = linalg.fill ins(%hundred : i32) outs(%square : tensor<2x2xi32>) -> tensor<2x2xi32>
  %product = linalg.matmul ins(%x, %t : tensor<2x3xi32>, tensor<3x2xi32>)
      outs(%start : tensor<2x2xi32>) -> tensor<2x2xi32>

  // A map that divides, a gather, and a branch in the body.
  // CHECK: [1, 4, 2, 5, 100, 100]
  %c4 = arith.constant 4 : index
  %c0 = arith.constant 0 : index
  %row = tensor.empty() : tensor<6xi32>
  %picked = linalg.generic {iterator_types = ["parallel"],
      indexing_maps = [affine_map<(i) -> (i mod 2, i floordiv 2)>, affine_map<(i) -> (i)>]}
      ins(%x : tensor<2x3xi32>) outs(%row : tensor<6xi32>) {
  ^bb0(%element: i32, %unused: i32):
    %i = linalg.index 0 : index
    %early = arith.cmpi ult, %i, %c4 : index
    %one = tensor.extract %x[%c0, %c0] : tensor<2x3xi32>
    %value = scf.if %early -> i32 {
      %same = arith.muli %element, %one : i32
      scf.yield %same : i32
    } else {
      scf.yield %hundred : i32
    }
    linalg.yield %value : i32
  } -> tensor<6xi32>
  return %t, %product, %picked : tensor<3x2xi32>, tensor<2x2xi32>, tensor<6xi32>
}

//--- scalars.mlir
func.func @main() -> (tensor<10xi8>, tensor<2xi32>, tensor<2xf32>, tensor<2xf32>) {
  %a = arith.constant -7 : i8
  %b = arith.constant 2 : i8
  %0 = arith.divsi %a, %b : i8
  %1 = arith.floordivsi %a, %b : i8
  %2 = arith.divui %a, %b : i8
  %3 = arith.remsi %a, %b : i8
  %4 = arith.shrui %a, %b : i8
  %5 = arith.minui %a, %b : i8
  %6 = math.ctlz %b : i8
  %low, %high = arith.mulsi_extended %2, %a : i8
  %less = arith.cmpi slt, %a, %b : i8
  %7 = arith.extsi %less : i1 to i8
  // 124 * -7 is -4 * 256 + 156.
  // CHECK: [-3, -4, 124, -1, 62, 2, 6, -100, -4, -1]
  %integers = tensor.from_elements %0, %1, %2, %3, %4, %5, %6, %low, %high, %7 : tensor<10xi8>

  // CHECK: [2, -4]
  %ties = arith.constant dense<[2.5, -3.5]> : tensor<2xf64>
  %even = math.roundeven %ties : tensor<2xf64>
  %rounded = arith.fptosi %even : tensor<2xf64> to tensor<2xi32>

  // 4097^2 is 2^24 + 8193, which is odd and so needs the fused form.
  // CHECK: [8193, 1]
  // CHECK: [8192, 1]
  %x = arith.constant dense<[4097.0, 1.0]> : tensor<2xf32>
  %y = arith.constant dense<[-16777216.0, 0.0]> : tensor<2xf32>
  %fused = math.fma %x, %x, %y : tensor<2xf32>
  %square = arith.mulf %x, %x : tensor<2xf32>
  %unfused = arith.addf %square, %y : tensor<2xf32>
  return %integers, %rounded, %fused, %unfused
      : tensor<10xi8>, tensor<2xi32>, tensor<2xf32>, tensor<2xf32>
}

//--- control.mlir
func.func private @double(%x: i32) -> i32 {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}

func.func @main() -> tensor<2xi32> {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %ten = arith.constant 10 : i32
  %sum = scf.for %i = %one to %ten step %three iter_args(%partial = %ten) -> i32 : i32 {
    %next = arith.addi %partial, %i : i32
    scf.yield %next : i32
  }
  %power = scf.while (%x = %one) : (i32) -> i32 {
    %small = arith.cmpi slt, %x, %sum : i32
    scf.condition(%small) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = func.call @double(%x) : (i32) -> i32
    scf.yield %next : i32
  }
  // CHECK: [22, 32]
  %result = tensor.from_elements %sum, %power : tensor<2xi32>
  return %result : tensor<2xi32>
}
