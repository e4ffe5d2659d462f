//===- Platform.cpp - What a harness runs on ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Platform.h"

#include "Counter.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::qnn::qemu;
namespace qnn = mlir::qnn;
using Kind = qnn::Emulator::Kind;

static constexpr StringLiteral kLinux = R"(
define internal $WORD @system_call($WORD %n, $WORD %a, ptr %b, $WORD %c) {
  %result = call $WORD asm sideeffect "$INSTRUCTION", "$CONSTRAINTS,~{memory}"
      ($WORD %n, $WORD %a, ptr %b, $WORD %c)
  ret $WORD %result
}

define internal $WORD @read_input(ptr %to, $WORD %size) {
  %n = call $WORD @system_call($WORD $READ, $WORD 0, ptr %to, $WORD %size)
  ret $WORD %n
}

define internal $WORD @write_output(ptr %from, $WORD %size) {
  %n = call $WORD @system_call($WORD $WRITE, $WORD 1, ptr %from, $WORD %size)
  ret $WORD %n
}

define internal void @leave($WORD %status) {
  call $WORD @system_call($WORD $EXIT, $WORD %status, ptr null, $WORD 0)
  unreachable
}

define internal void @enter_layer(ptr %profiler, i32 %layer) {
  %wide = sext i32 %layer to i64
  %word = $TO_WORD i64 %wide to $WORD
  call $WORD asm sideeffect "$INSTRUCTION", "$CONSTRAINTS,~{memory}"
      ($WORD $MARK, $WORD %word, ptr poison, $WORD poison)
  ret void
}

; No call has led here, so x86 finds the stack off by a return address.
define void @_start() "stackrealign" {
  call void @infer()
  call void @leave($WORD 0)
  unreachable
}
)";

/// The calls are those of Arm's semihosting, whose ":tt" is the standard input
/// in mode 0, and the standard output in mode 4.
static constexpr StringLiteral kBoard = R"(
@stack_top = external global i8, align 8
@vectors = constant [7 x ptr] [ptr @stack_top, ptr @_start, ptr @fault,
    ptr @fault, ptr @fault, ptr @fault, ptr @fault], section ".vectors", align 4
@marks = constant [$MARK_BYTES x i8] c"$RETURNS", section ".marks", align 2
@console = internal constant [4 x i8] c":tt\00", align 1
@complaint = internal constant [28 x i8] c"the processor took a fault\0A\00",
    align 1

define internal i32 @semihost(i32 %call, ptr %argument) {
  %result = call i32 asm sideeffect "bkpt #0xab", "={r0},{r0},{r1},~{memory}"
      (i32 %call, ptr %argument)
  ret i32 %result
}

define internal i32 @semihost_three(i32 %call, i32 %a, i32 %b, i32 %c) {
  %block = alloca [3 x i32], align 4
  %one = insertvalue [3 x i32] poison, i32 %a, 0
  %two = insertvalue [3 x i32] %one, i32 %b, 1
  %all = insertvalue [3 x i32] %two, i32 %c, 2
  store [3 x i32] %all, ptr %block, align 4
  %result = call i32 @semihost(i32 %call, ptr %block)
  ret i32 %result
}

define internal i32 @use_console(i32 %call, i32 %mode, ptr %bytes, i32 %size) {
  %name = ptrtoint ptr @console to i32
  %file = call i32 @semihost_three(i32 1, i32 %name, i32 %mode, i32 3)
  %at = ptrtoint ptr %bytes to i32
  %left = call i32 @semihost_three(i32 %call, i32 %file, i32 %at, i32 %size)
  %moved = sub i32 %size, %left
  ret i32 %moved
}

define internal i32 @read_input(ptr %to, i32 %size) {
  %n = call i32 @use_console(i32 6, i32 0, ptr %to, i32 %size)
  ret i32 %n
}

define internal i32 @write_output(ptr %from, i32 %size) {
  %n = call i32 @use_console(i32 5, i32 4, ptr %from, i32 %size)
  ret i32 %n
}

define internal void @leave(i32 %status) {
  call i32 @semihost_three(i32 u0x20, i32 u0x20026, i32 %status, i32 0)
  unreachable
}

define internal void @fault() {
  call i32 @semihost(i32 4, ptr @complaint)
  call void @leave(i32 3)
  unreachable
}

; Layer -1 has the first mark, and an odd address is one of Thumb code.
define internal void @enter_layer(ptr %profiler, i32 %layer) {
  %offset = shl i32 %layer, 1
  %address = add i32 %offset, $FIRST_LAYER
  %mark = inttoptr i32 %address to ptr
  call void %mark()
  ret void
}

; CPACR turns on the FPU and Helium. CCR can make unaligned accesses trap.
define void @_start() {
  store volatile i32 u0xF00000, ptr inttoptr (i32 u0xE000ED88 to ptr), align 4
  store volatile i32 $CCR, ptr inttoptr (i32 u0xE000ED14 to ptr), align 4
  call void asm sideeffect "dsb; isb", "~{memory}"()
  call void @infer()
  call void @leave(i32 0)
  unreachable
}
)";

/// The AN547 has tightly coupled memory at 0 and at 0x20000000, and DDR.
static constexpr StringLiteral kBoardScript = R"(
SECTIONS {
  .vectors 0 : { *(.vectors) }
  .marks 0x100 : { *(.marks) }
  .text 0x60000000 : { *(.text*) }
  .rodata : { *(.rodata*) }
  .bss : { *(.bss*) }
  /DISCARD/ : { *(.ARM.exidx*) }
  stack_top = 0x20080000;
}
)";
static_assert(kBoardMarks == 0x100, "the script places the marks");

static constexpr StringLiteral kNode = R"(
declare i32 @read_input(ptr, i32) "wasm-import-name"="read"
declare i32 @write_output(ptr, i32) "wasm-import-name"="write"
declare void @leave(i32) "wasm-import-name"="leave"
declare void @enter_layer(ptr, i32) "wasm-import-name"="mark"

define void @_start() {
  call void @infer()
  ret void
}
)";

/// A marked run is repeated from the same memory until caches and clocks have
/// settled, and the fastest gives the marks, in nanoseconds.
static constexpr StringLiteral kNodeScript = R"(
const fs = require("fs"), now = process.hrtime.bigint;
const input = fs.readFileSync(0);
let output, marks, best;
const bytes = (at, size) => new Uint8Array(program.memory.buffer, at, size);
const env = {
  read: (at, size) => (bytes(at, size).set(input), size),
  write: (at, size) => (output = bytes(at, size), size),
  leave: process.exit,
  mark: (profiler, layer) => { marks.push(BigInt(layer), now(), 0n); },
};
const code = new WebAssembly.Module(fs.readFileSync(process.argv[1]));
const program = new WebAssembly.Instance(code, {env}).exports;
const length = (run) => run.at(-2) - run[1], end = now() + 100000000n;
do {
  marks = [];
  program._start();
  if (!best || length(marks) < length(best)) best = marks;
} while (marks.length > 0 && now() < end);
fs.writeFileSync(1, BigInt64Array.from(best));
fs.writeFileSync(1, output);
)";

Platform qnn::qemu::describePlatform(const Emulator &guest,
                                     const Target &target, size_t layers) {
  if (guest.kind == Kind::Node)
    return {kNode,
            {},
            {"-flavor", "wasm", "--stack-first", "-zstack-size=1048576"},
            ""};
  if (guest.kind == Kind::Board) {
    // These are the bytes of `bx lr`.
    std::string returns = join(SmallVector<StringRef>(layers + 1, "pG"), "");
    return {kBoard,
            {{"RETURNS", returns},
             {"MARK_BYTES", utostr(returns.size())},
             {"FIRST_LAYER", utostr(kBoardMarks + 3)},
             {"CCR", target.hasFeature("strict-align") ? "u0x209" : "u0x201"}},
            {"--nmagic"},
            kBoardScript};
  }
  return {kLinux,
          {{"TO_WORD", target.triple.isArch64Bit() ? "bitcast" : "trunc"},
           {"INSTRUCTION", guest.calls.instruction.str()},
           {"CONSTRAINTS", guest.calls.constraints.str()},
           {"READ", utostr(guest.calls.read)},
           {"WRITE", utostr(guest.calls.write)},
           {"EXIT", utostr(guest.calls.exit)},
           {"MARK", utostr(kMarkSystemCall)}},
          {"-static"},
          ""};
}

SmallVector<std::string> qnn::qemu::getArguments(const Emulator &guest) {
  // Otherwise a first, quick compilation and its code would be timed.
  if (guest.kind == Kind::Node)
    return {"--no-liftoff", "--no-wasm-lazy-compilation", "-e",
            kNodeScript.str()};
  if (guest.kind == Kind::Board)
    return {"-M",   "mps3-an547", "-nodefaults",  "-display", "none",
            "-nic", "none",       "-semihosting", "-kernel"};
  if (guest.cpu.empty())
    return {};
  return {"-cpu", guest.cpu.str()};
}

StringRef qnn::qemu::getPackage(const Emulator &guest) {
  if (guest.kind == Kind::Node)
    return "nodejs";
  return guest.kind == Kind::Board ? "qemu-system-arm" : "qemu-user";
}
