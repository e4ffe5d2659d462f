// DEFINE: %{opt} = mlir-opt --load-dialect-plugin=%plugin --load-pass-plugin=%plugin

// RUN: not mlir-opt %s 2>&1 | FileCheck %s --check-prefix=STOCK
// STOCK: Dialect `qnn' not found

// RUN: mlir-opt --load-dialect-plugin=%plugin %s --canonicalize | FileCheck %s --check-prefix=DIALECT
// DIALECT: qnn.dense

// RUN: %{opt} %s --pass-pipeline='builtin.module(func.func(convert-qnn-to-linalg))' \
// RUN:   | FileCheck %s --implicit-check-not=qnn.
// CHECK: linalg.

// The whole pipeline gives what it gives in qnn-opt.
// DEFINE: %{all} = --pass-pipeline='builtin.module(qnn-pipeline{target=x86-64-avx2})'
// RUN: %{opt} %s %{all} -o %t.plugin
// RUN: qnn-opt %s %{all} | diff - %t.plugin
// RUN: FileCheck %s --check-prefix=ALL < %t.plugin
// ALL: llvm.func @model_run

func.func @main(%x: tensor<2x3xi8>) -> tensor<2x2xi32> {
  %w = qnn.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %y = qnn.dense %x, %w : tensor<2x3xi8>, tensor<2x3xi8> -> tensor<2x2xi32>
  return %y : tensor<2x2xi32>
}
