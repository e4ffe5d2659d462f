//===- Passes.td - From tensors to the C interface ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_MODELTOLLVM_PASSES_TD
#define QNN_CONVERSION_MODELTOLLVM_PASSES_TD

include "mlir/Pass/PassBase.td"

// These passes run in the order given here, on a module whose `@main` holds no
// qnn ops any more. A host compiler with its own runtime needs none of them.

def QNNDeclareRegionsPass : Pass<"qnn-declare-regions", "::mlir::ModuleOp"> {
  let summary = "Leave the outlined regions to the model's caller";
  let description = [{
    Removes the body, and so the weights, of each function that has a
    `qnn.target`, and lists those functions in the module's `qnn.regions`. Their
    calls later go through a `qnn_accelerator`, by position in that list.
  }];
}

def QNNFuseLinalgPass : Pass<"qnn-fuse-linalg"> {
  let summary = "Fuse elementwise linalg ops where no work is repeated";
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"
  ];
}

def QNNBufferizePass : Pass<"qnn-bufferize", "::mlir::ModuleOp"> {
  let summary = "Give every tensor of the model a fixed buffer";
  let description = [{
    Runs One-Shot Bufferize on `@main`, whose inputs are never written. Then
    replaces each memref that flows through control flow by a buffer that is
    copied to, so that every memref is a view of an argument, a global or one
    `memref.alloc`.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::bufferization::BufferizationDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def QNNBindBuffersPass : Pass<"qnn-bind-buffers", "::mlir::ModuleOp"> {
  let summary = "Connect the model to its caller's buffers and to its state";
  let description = [{
    Results become arguments marked `qnn.output`, and are computed in place
    where possible. A kernel may read past the end of an input, so whatever a
    kernel reads is kept in a buffer of the model's own. A `qnn.state` argument
    becomes a `memref.alloc` that names the global with its initial elements.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"
  ];
}

def QNNBindSizesPass : Pass<"qnn-bind-sizes", "::mlir::ModuleOp"> {
  let summary = "Read open sizes from the caller, and fix each buffer at its bound";
  let description = [{
    A `memref.alloc` with open sizes becomes a view of a flat buffer that holds
    the greatest, and so does such an argument of the model or of a kernel. A
    `qnn.shaped` model gets an argument marked `qnn.shape` for each input, and
    starts by asserting that these shapes are within the `qnn.ranges`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def QNNOutlineLayersPass : Pass<"qnn-outline-layers", "::mlir::ModuleOp"> {
  let summary = "Move each linalg op, copy and loop nest into a function";
  let description = [{
    This keeps LLVM's time linear in the number of layers, tells it that buffers
    do not overlap, and lets each layer be timed. Equal layers share a function.
  }];
}

def QNNReserveScratchPass : Pass<"qnn-reserve-scratch", "::mlir::ModuleOp"> {
  let summary = "Choose which kernels to share out, and give threads scratch";
  let options = [
    Option<"maxThreads", "max-threads", "unsigned", "4",
           "The most threads that one kernel is split over">,
    Option<"minCycles", "min-cycles", "unsigned", "10000",
           "The least estimated work that is worth a thread">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect"
  ];
}

def QNNPlanArenaPass : Pass<"qnn-plan-arena", "::mlir::ModuleOp"> {
  let summary = "Turn every allocation into a view of one arena";
  let description = [{
    Buffers that are never live together share memory. The largest is placed
    first, each into the smallest gap that holds it; other orders are tried while
    that takes more than the bytes that are live at once. The arena becomes the last
    argument of `@main`, its size the module's `qnn.arena_bytes`, and a new
    `@qnn.init` sets the state.
  }];
  let options = [
    Option<"maxArena", "max-arena", "uint64_t", "0",
           "Fail if the arena takes more bytes; 0 for no limit">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def QNNExpandCopiesPass : Pass<"qnn-expand-copies"> {
  let summary = "Turn strided copies into loops over contiguous rows";
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

def QNNPackConstantsPass : Pass<"qnn-pack-constants", "::mlir::ModuleOp"> {
  let summary = "Gather all constant globals in one flat array of bytes";
  let description = [{
    Equal constants are stored once. LLVM handles a flat array as a whole, and
    any other element by element.
  }];
  let options = [
    Option<"indexBitwidth", "index-bitwidth", "unsigned", "64",
           "The width of the target's pointers">,
    Option<"apartFrom", "apart-from", "uint64_t", "0",
           "Give a constant of this many bytes an array of its own, which "
           "LLVM can merge with another module's; 0 for none">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def QNNBindDevicePass : Pass<"qnn-bind-device", "::mlir::ModuleOp"> {
  let summary = "Keep the model's buffers on a GPU, and launch through the object's own runtime";
  let description = [{
    Outlines each `gpu.launch` into one `gpu.module`. The arena and then the
    constants become one block of the device's memory, and the last argument of
    `@main` becomes the runtime's record. Launches, and the host's loads and stores
    of that memory, become calls of the `qnn.device.*` functions, which code
    generation defines.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::gpu::GPUDialect",
    "::mlir::memref::MemRefDialect"
  ];
}

def ConvertModelToLLVMPass : Pass<"convert-model-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower loops and vectors to LLVM, with bare pointers";
  let description = "A `gpu.module` is lowered to NVVM.";
  let options = [
    Option<"indexBitwidth", "index-bitwidth", "unsigned", "64",
           "The width of the target's pointers">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect", "::mlir::vector::VectorDialect"
  ];
}

def QNNEmitEntryPointsPass : Pass<"qnn-emit-entry-points", "::mlir::ModuleOp"> {
  let summary = "Define NAME_run, NAME_init and NAME_arena_size";
  let description = [{
    Everything else becomes internal. Kernels that have scratch for several
    threads are called through the caller's `qnn_threads`. The module's
    `qnn.layers` lists the calls that the model makes.
  }];
  let options = [
    Option<"modelName", "name", "std::string", "\"model\"",
           "The prefix of the three symbols">,
    Option<"indexBitwidth", "index-bitwidth", "unsigned", "64",
           "The width of the target's pointers">,
    Option<"profile", "profile", "bool", "false",
           "Take a qnn_profiled_threads, and call its hook before each layer">
  ];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // QNN_CONVERSION_MODELTOLLVM_PASSES_TD
