//===- Arm.cpp - 32-bit Arm -----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Targets/Builtin.h"
#include "Targets/ScalarFloats.h"

using namespace mlir::qnn;

static void rewriteFloats(llvm::Module &module, const Target &target) {
  // For a scalar maximum LLVM would use NEON, or without an FPU call
  // `fmaximumf`, which few C libraries have.
  bool lacksMaximum = target.hasFeature("neon") || !target.hasFeature("vfp2sp");
  // On an FPU for single precision, it cannot select a maximum of doubles.
  bool lacksDoubles = !target.hasFeature("fp64");
  // NEON and Helium flush subnormals to zero, whatever the mode.
  if (lacksMaximum || lacksDoubles || target.hasFeature("mve.fp"))
    scalarizeFloats(module);
  if (lacksMaximum || lacksDoubles)
    chooseInIntegers(module, /*onlyDoubles=*/!lacksMaximum);
}

TargetDefinition mlir::qnn::defineArm() {
  TargetDefinition arm;
  // Its triple passes floats in integer registers, as armeabi-v7a does.
  arm.names = {{"android-armv7", "thumbv7a-unknown-linux-android21", "generic",
                "+neon"}};
  arm.architectures = {llvm::Triple::arm, llvm::Triple::thumb};
  arm.getPlatformFeatures = [](const Target &target) {
    // A core's name does not say that a chip has its FPU, or has it turned on.
    bool isFirmware = target.isBareMetal() || target.hasFeature("mclass");
    return isFirmware && !target.triple.isHardFloatABI() ? "-fpregs" : "";
  };
  arm.afterOptimization = rewriteFloats;
  arm.getEmulator = [](const Target &) -> Emulator {
    return {
        "qemu-arm", "max", {"svc #0", "={r0},{r7},{r0},{r1},{r2}", 3, 4, 1}};
  };
  return arm;
}
