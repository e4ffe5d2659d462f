//===- Wasm.cpp - WebAssembly with 128-bit SIMD ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/Builtin.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

/// Calls an instruction that gives one register of `bits`-bit integers.
static Value call(VectorBuilder &b, const Twine &name, unsigned bits,
                  ValueRange operands) {
  return b.intrinsic("llvm.wasm." + name,
                     VectorType::get(128 / bits, b.getIntegerType(bits)),
                     operands);
}

/// The products of one `half` of two registers, as pairs of words. LLVM has no
/// intrinsic, and misses the pattern when an operand is constant or hoisted.
static Value multiplyWide(VectorBuilder &b, StringRef half,
                          ValueRange operands) {
  std::string text = "local.get $1\nlocal.get $2\ni64x2.extmul_" + half.str() +
                     "_i32x4_u\nlocal.set $0";
  return LLVM::InlineAsmOp::create(
             b, operands[0].getType(), operands, text, "=r,r,r",
             /*has_side_effects=*/false, /*is_align_stack=*/false,
             LLVM::TailCallKind::None, nullptr, nullptr)
      .getRes();
}

namespace {
/// It uses none of the relaxed instructions, whose results depend on the
/// engine.
class WasmHooks : public TargetHooks {
public:
  WasmHooks() {
    // On x86-64, V8 keeps one of the 16 registers to itself, and loads all the
    // operands of a step before it multiplies.
    machine.registers = 12;
    machine.opsPerCycle = 3;
    machine.hasUnalignedScalars = true;
    machine.hasOnlyUniformShifts = true;
  }

  Dot getDot(Type input) const override {
    if (input.isF32())
      return TargetHooks::getDot(input);
    return {"dot_i16x8", IntegerType::get(input.getContext(), 16),
            2 / machine.opsPerCycle, 1, 1};
  }

  Value dot(VectorBuilder &b, const Dot &dot, Value accumulator,
            Value activations, Value weights) const override {
    if (dot.isFloat())
      return TargetHooks::dot(b, dot, accumulator, activations, weights);
    return b.add(accumulator, call(b, "dot", 32, {activations, weights}));
  }

  bool prefersProvenRescale(Rounding rounding) const override {
    return rounding != Rounding::Float;
  }

  Value multiplyHigh(VectorBuilder &b, Value lhs, Value rhs) const override {
    return b.mapParts({lhs, rhs}, 4, [&](ArrayRef<Value> parts) {
      Value low = multiplyWide(b, "low", parts);
      return b.shuffle(low, multiplyWide(b, "high", parts), 4,
                       [](int64_t i) { return 2 * i + 1; });
    });
  }

  Value narrow(VectorBuilder &b, Value input, Value zeroPoint,
               Type type) const override {
    if (type.getIntOrFloatBitWidth() != 8)
      return TargetHooks::narrow(b, input, zeroPoint, type);
    auto halve = [&](Value vector, unsigned bits, StringRef sign) {
      int64_t lanes = 64 / bits;
      return b.mapParts(vector, 2 * lanes, [&](ArrayRef<Value> parts) {
        return call(b, "narrow." + sign, bits, b.split(parts[0], lanes));
      });
    };
    Value halves = halve(input, 16, "signed");
    if (zeroPoint)
      halves = b.intrinsic("llvm.sadd.sat", halves.getType(),
                           {halves, halve(zeroPoint, 16, "signed")});
    return halve(halves, 8, type.isUnsignedInteger() ? "unsigned" : "signed");
  }
};
} // namespace

TargetDefinition qnn::defineWasm() {
  TargetDefinition wasm;
  // Every engine with SIMD has the others. Bulk memory spares a `memcpy`.
  wasm.names = {{"wasm32-simd", "wasm32-unknown-unknown", "mvp",
                 "+simd128,+bulk-memory,+bulk-memory-opt,+sign-ext,+"
                 "nontrapping-fptoint"}};
  wasm.architectures = {llvm::Triple::wasm32};
  wasm.createHooks = [](const Target &target, bool) {
    return target.hasFeature("simd128") ? std::make_unique<WasmHooks>()
                                        : nullptr;
  };
  wasm.getEmulator = [](const Target &) {
    Emulator node{"node", "", {}, 16, "nanoseconds"};
    node.kind = Emulator::Kind::Node;
    return node;
  };
  return wasm;
}
