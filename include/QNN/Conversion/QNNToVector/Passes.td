//===- Passes.td - The tuned lowering -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_CONVERSION_QNNTOVECTOR_PASSES_TD
#define QNN_CONVERSION_QNNTOVECTOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertQNNToVectorPass : Pass<"convert-qnn-to-vector", "::mlir::ModuleOp"> {
  let summary = "Turn each qnn.fused into a vector kernel for one target";
  let description = [{
    Each `qnn.fused` of static shapes becomes a call of a private function on
    memrefs, made of `scf`, `vector`, `arith` and the target's intrinsics.
    Constant weights are packed for the kernel, and equal kernels are kept once.
    Row reductions, gathers and transposes in `linalg` get kernels too. A region that
    no kernel covers is inlined, for `convert-qnn-to-linalg`.

    The result asks nothing of the caller's buffers but their element's alignment.
    Kernels name their processor and its features, allocations and globals their
    alignment, and a buffer that a kernel reads past the end of is allocated with
    slack.
  }];
  let options = [
    Option<"target", "target", "std::string", "\"host\"",
           "The target, as for qnn-compile">,
    Option<"remarks", "remarks", "bool", "false",
           "Say why a kind of kernel refuses a layer">,
    Option<"emulateDot", "emulate-dot", "bool", "false",
           "Replace dot instructions by their definition, to test a target's "
           "kernels on a processor that lacks them">,
    Option<"forceKernel", "force-kernel", "std::string", "\"\"",
           "The plan for every layer that can take it, whatever it costs, such "
           "as winograd:patch=2:tile=4x16">,
    Option<"maxArena", "max-arena", "uint64_t", "0",
           "Stream rows through layers until their buffers should fit this "
           "many bytes, or are as small as they can be; 0 for no limit, under "
           "which a microcontroller streams where that is nearly free">,
    Option<"maxThreads", "max-threads", "unsigned", "1",
           "The threads whose scratch counts toward that">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::func::FuncDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

#endif // QNN_CONVERSION_QNNTOVECTOR_PASSES_TD
