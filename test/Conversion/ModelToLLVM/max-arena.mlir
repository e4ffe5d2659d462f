// RUN: qnn-opt %s -qnn-plan-arena=max-arena=1792 | FileCheck %s
// RUN: not qnn-opt %s -qnn-plan-arena=max-arena=1791 2>&1 | FileCheck %s --check-prefix=OVER

func.func private @use(memref<?xi8>, memref<?xi8>)

// No more than 1,280 bytes are live at once, and 512 of slack follow. With the
// largest first, `a` and `d` would both start at 0, and `c` would end at 1,664.
// CHECK: qnn.arena_bytes = 1792
// OVER: error: the arena needs 1792 bytes, but max-arena is 1791
func.func @main() {
  %a = memref.alloc() : memref<768xi8>
  %b = memref.alloc() : memref<512xi8>
  %c = memref.alloc() : memref<384xi8>
  %d = memref.alloc() : memref<768xi8>
  %0 = memref.cast %a : memref<768xi8> to memref<?xi8>
  %1 = memref.cast %b : memref<512xi8> to memref<?xi8>
  %2 = memref.cast %c : memref<384xi8> to memref<?xi8>
  %3 = memref.cast %d : memref<768xi8> to memref<?xi8>
  call @use(%0, %1) : (memref<?xi8>, memref<?xi8>) -> ()
  call @use(%1, %2) : (memref<?xi8>, memref<?xi8>) -> ()
  call @use(%2, %3) : (memref<?xi8>, memref<?xi8>) -> ()
  return
}
