// RUN: qnn-opt %s -qnn-pack-constants=index-bitwidth=32 | FileCheck %s
// RUN: qnn-opt %s -qnn-pack-constants='index-bitwidth=32 apart-from=8' | FileCheck %s --check-prefix=APART
// APART: @qnn.constants : memref<516xi8>
// APART: @qnn.constants_0 : memref<520xi8>

memref.global "private" constant @bytes : memref<2xi8> = dense<[1, 2]> {alignment = 2}
memref.global "private" constant @same : memref<1xi16> = dense<513> {alignment = 2}
memref.global "private" constant @indices : memref<2xindex> = dense<[3, -1]> {alignment = 4}
memref.global "private" constant @nibbles : memref<2xi4> = dense<[-1, 5]> {alignment = 1}
memref.global "private" constant @unused : memref<1xi8> = dense<9>

// EXAMPLE(qnn-pack-constants)
// CHECK: qnn.constant_bytes = 526
// CHECK-NOT: memref.global
// CHECK: memref.view %{{.*}}[%c0{{.*}} to memref<2xi8>
// CHECK: memref.view %{{.*}}[%c0{{.*}} to memref<1xi16>
// CHECK: memref.view %{{.*}}[%c4{{.*}} to memref<2xindex>
// CHECK: memref.view %{{.*}}[%c12{{.*}} to memref<2xi4>
// CHECK: @qnn.constants : memref<526xi8> = dense_resource<constants> {alignment = 128 : i64}
// The first four bytes are the resource's own alignment.
// CHECK: constants: "0x010000000102000003000000FFFFFFFF0F05{{0+}}"
func.func @main() {
  %0 = memref.get_global @bytes : memref<2xi8>
  %1 = memref.get_global @same : memref<1xi16>
  %2 = memref.get_global @indices : memref<2xindex>
  %3 = memref.get_global @nibbles : memref<2xi4>
  return
}
