//===- Passes.td - Offload to the Arm Ethos-N78 ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TARGET_ETHOSN_PASSES_TD
#define QNN_TARGET_ETHOSN_PASSES_TD

include "mlir/Pass/PassBase.td"

def OutlineEthosNPass : Pass<"qnn-outline-ethos-n", "::mlir::ModuleOp"> {
  let summary = "Outlines the regions that an Arm Ethos-N78 accepts";
  let description = [{
    Matches the NPU's layers, checks each by the rules of Arm's Support Library
    6.0.0, and outlines neighbours together as functions with
    `qnn.target = "ethos-n"`. The ops themselves do not change, so the module
    still runs on a CPU with the same bits. Run it after `qnn-normalize-layout`
    and before `qnn-form-tables`.
  }];
  let options = [
    Option<"variant", "variant", "std::string", [{"4TOPS_4PLE"}],
           "The NPU's variant, such as 8TOPS_2PLE">,
    Option<"sramBytes", "sram-bytes", "int64_t", "0",
           "The size of its SRAM, or 0 for the variant's default">,
    Option<"rewrites", "rewrites", "bool", "true",
           "Give the NPU an equivalent layer for one that it lacks">,
    Option<"keepSmallRegions", "keep-small-regions", "bool", "false",
           "Also outline regions too small to be worth the transfer">,
    Option<"remarks", "remarks", "bool", "true",
           "Give the rule for each op left on the host">,
    Option<"summary", "summary", "bool", "true",
           "Give the regions, the share of work and the bytes crossing">,
    Option<"strict", "strict", "bool", "false",
           "Make an op left on the host an error">,
    Option<"graphviz", "graphviz", "std::string", "",
           "A file for a Graphviz picture of the partition">,
    Option<"compileDir", "compile-dir", "std::string", "",
           "A folder for the regions, compiled by the Support Library">
  ];
  let dependentDialects = ["::mlir::func::FuncDialect"];
}

#endif // QNN_TARGET_ETHOSN_PASSES_TD
