//===- Passes.td - Lowers qnn to the gpu dialect -----------*- tablegen -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOGPU_PASSES_TD
#define QNN_CONVERSION_QNNTOGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertQNNToGPUPass : Pass<"convert-qnn-to-gpu", "::mlir::ModuleOp"> {
  let summary = "Lower products to gpu kernels, and other qnn ops to linalg";
  let description = [{
    Each dense layer, batched product and convolution of static shape becomes a
    call of a private function on memrefs, which holds one `gpu.launch`. The kernel
    also computes the elementwise ops that follow, such as the requantization.
    8-bit products are tiled through workgroup memory, with NVVM's four-way dot.
    The others have a thread for each result.

    No `qnn` op is left. After bufferization, `qnn-launch-loops` gives the rest
    their kernels. Buffers must be on the device, and aligned to 4 bytes.
  }];
  let options = [
    Option<"useTables", "use-tables", "bool", "true",
           "Look activations up, as in `qnn-expand`">,
    Option<"remarks", "remarks", "bool", "false",
           "Say why a product is not tiled">
  ];
  let dependentDialects = [
    "::mlir::bufferization::BufferizationDialect", "::mlir::func::FuncDialect",
    "::mlir::gpu::GPUDialect", "::mlir::memref::MemRefDialect",
    "::mlir::NVVM::NVVMDialect", "::mlir::qnn::QNNDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

def QNNLaunchLoopsPass : Pass<"qnn-launch-loops"> {
  let summary = "Turn linalg ops and copies on buffers into gpu kernels";
  let description = [{
    Each gets a `gpu.launch` with a thread for each point of its parallel loops. A
    thread goes through the reduction in order, so float sums keep their bits. A
    loop that has no results, and only scalar or small work, runs in one thread.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::gpu::GPUDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

#endif // QNN_CONVERSION_QNNTOGPU_PASSES_TD
