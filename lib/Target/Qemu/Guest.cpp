//===- Guest.cpp - What qemu's architectures differ in --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Guest.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
namespace qnn = mlir::qnn;
using qnn::qemu::Guest;

static Guest describeAArch64(const qnn::Target &target) {
  // A named target runs on a processor with nothing to spare, so that an
  // instruction beyond its features faults.
  StringRef cpu = StringSwitch<StringRef>(target.name)
                      .Case("aarch64", "cortex-a53")
                      .Case("aarch64-dotprod", "cortex-a76")
                      .Default("max");
  return {"qemu-aarch64", cpu, {"svc #0", "={x0},{x8},{x0},{x1},{x2}"}};
}

static Guest describeArm(const qnn::Target &target) {
  // Apart from MVE, the A profile has all that compiled M-profile code uses.
  return {"qemu-arm",
          target.hasFeature("mve") ? "cortex-m55" : "max",
          {"svc #0", "={r0},{r7},{r0},{r1},{r2}", 3, 4, 1}};
}

static Guest describeHexagon(const qnn::Target &target) {
  Guest guest{"qemu-hexagon", "", {"trap0(#1)", "={r0},{r6},{r0},{r1},{r2}"}};
  if (target.hasFeature("hvx-length128b"))
    guest.copyBytes = 128;
  guest.countUnit = "packets";
  guest.trapsOnMisalignedScalars = true;
  return guest;
}

static Guest describeRISCV(const qnn::Target &target) {
  bool is64Bit = target.triple.isArch64Bit();
  Guest guest{is64Bit ? "qemu-riscv64" : "qemu-riscv32",
              "",
              {"ecall", "={x10},{x17},{x10},{x11},{x12}"}};
  if (target.hasFeature("zve32x"))
    guest.cpu =
        is64Bit ? "rv64,v=true,vext_spec=v1.0" : "rv32,v=true,vext_spec=v1.0";
  return guest;
}

std::optional<Guest> Guest::describe(const Target &target) {
  if (!target.triple.isOSBinFormatELF())
    return std::nullopt;
  switch (target.triple.getArch()) {
  case Triple::aarch64:
    return describeAArch64(target);
  case Triple::arm:
  case Triple::thumb:
    return describeArm(target);
  case Triple::hexagon:
    return describeHexagon(target);
  case Triple::riscv32:
  case Triple::riscv64:
    return describeRISCV(target);
  default:
    return std::nullopt;
  }
}
