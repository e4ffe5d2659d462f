//===- Counter.cpp - A qemu plugin that counts ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Counter.h"

#include "IRTemplate.h"

#include "QNN/Target/LLVM/Linker.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;
namespace qnn = mlir::qnn;

/// qemu translates a block of instructions at a time, which then runs whole. On
/// Hexagon its "instruction" is a packet.
static constexpr StringLiteral kPlugin = R"(
@qemu_plugin_version = constant i32 $VERSION, align 4
@executed = internal global i64 0, align 8
@misaligned = internal global i64 0, align 8
@misaligned_in_block = internal global i64 0, align 8

declare void @qemu_plugin_register_vcpu_tb_trans_cb(i64, ptr)
declare void @qemu_plugin_register_vcpu_tb_exec_cb(ptr, ptr, i32, ptr)
declare void @qemu_plugin_register_vcpu_mem_cb(ptr, ptr, i32, i32, ptr)
declare void @qemu_plugin_register_vcpu_syscall_cb(i64, ptr)
declare i64 @qemu_plugin_tb_n_insns(ptr)
declare i64 @qemu_plugin_tb_vaddr(ptr)
declare ptr @qemu_plugin_tb_get_insn(ptr, i64)
declare i32 @qemu_plugin_mem_size_shift(i32)
declare i64 @write(i32, ptr, i64)

define internal void @add(ptr %counter, i64 %n) alwaysinline {
  %old = load i64, ptr %counter, align 8
  %new = add i64 %old, %n
  store i64 %new, ptr %counter, align 8
  ret void
}

; qemu performs an unaligned vector load, which is legal, as 16 of 8 bytes. So
; those of 8 bytes count only if a block leaves some over.
define internal void @on_access(i32 %cpu, i32 %info, i64 %address, ptr %data) {
entry:
  %low = and i64 %address, 7
  %isAligned = icmp eq i64 %low, 0
  br i1 %isAligned, label %end, label %check
check:
  %shift = call i32 @qemu_plugin_mem_size_shift(i32 %info)
  %wideShift = zext i32 %shift to i64
  %size = shl i64 1, %wideShift
  %excess = urem i64 %low, %size
  %isMisaligned = icmp ne i64 %excess, 0
  %n = zext i1 %isMisaligned to i64
  %mayBeVector = icmp eq i64 %size, 8
  %counter = select i1 %mayBeVector, ptr @misaligned_in_block, ptr @misaligned
  call void @add(ptr %counter, i64 %n)
  br label %end
end:
  ret void
}

define internal void @on_block(i32 %cpu, ptr %data) {
  %length = ptrtoint ptr %data to i64
  call void @add(ptr @executed, i64 %length)
  %pending = load i64, ptr @misaligned_in_block, align 8
  %scalars = urem i64 %pending, 16
  call void @add(ptr @misaligned, i64 %scalars)
  store i64 0, ptr @misaligned_in_block, align 8
  ret void
}

define internal void @on_translation(i64 %id, ptr %block) {
entry:
  %address = call i64 @qemu_plugin_tb_vaddr(ptr %block)
  %offset = sub i64 %address, $MARKS
  %isMark = icmp ult i64 %offset, $MARK_BYTES
  br i1 %isMark, label %mark, label %count
mark:
  %index = lshr i64 %offset, 1
  %layer = sub i64 %index, 1
  %layerData = inttoptr i64 %layer to ptr
  call void @qemu_plugin_register_vcpu_tb_exec_cb(ptr %block, ptr @on_mark,
                                                  i32 0, ptr %layerData)
  br label %end
count:
  %length = call i64 @qemu_plugin_tb_n_insns(ptr %block)
  %data = inttoptr i64 %length to ptr
  call void @qemu_plugin_register_vcpu_tb_exec_cb(ptr %block, ptr @on_block,
                                                  i32 0, ptr %data)
  br i1 $CHECKS_ALIGNMENT, label %watch, label %end
watch:
  %i = phi i64 [0, %count], [%next, %watch]
  %instruction = call ptr @qemu_plugin_tb_get_insn(ptr %block, i64 %i)
  ; 3 selects reads and writes.
  call void @qemu_plugin_register_vcpu_mem_cb(ptr %instruction, ptr @on_access,
                                              i32 0, i32 3, ptr null)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %length
  br i1 %more, label %watch, label %end
end:
  ret void
}

define internal void @on_mark(i32 %cpu, ptr %data) {
  %buffer = alloca [3 x i64], align 8
  %narrow = ptrtoint ptr %data to i32
  %layer = sext i32 %narrow to i64
  %executed = load i64, ptr @executed, align 8
  %misaligned = load i64, ptr @misaligned, align 8
  %one = insertvalue [3 x i64] poison, i64 %layer, 0
  %two = insertvalue [3 x i64] %one, i64 %executed, 1
  %all = insertvalue [3 x i64] %two, i64 %misaligned, 2
  store [3 x i64] %all, ptr %buffer, align 8
  call i64 @write(i32 1, ptr %buffer, i64 24)
  ret void
}

define internal void @on_system_call(i64 %id, i32 %cpu, i64 %n, i64 %argument) {
entry:
  %isMark = icmp eq i64 %n, $MARK
  br i1 %isMark, label %mark, label %end
mark:
  %data = inttoptr i64 %argument to ptr
  call void @on_mark(i32 %cpu, ptr %data)
  br label %end
end:
  ret void
}

define i32 @qemu_plugin_install(i64 %id, ptr %info, i32 %argc, ptr %argv) {
  call void @qemu_plugin_register_vcpu_tb_trans_cb(i64 %id, ptr @on_translation)
  call void @qemu_plugin_register_vcpu_syscall_cb(i64 %id, ptr @on_system_call)
  ret i32 0
}
)";

Expected<std::string> qnn::qemu::buildCounter(const Emulator &guest,
                                              unsigned qemuMajorVersion) {
  Expected<Target> host = Target::parse(sys::getProcessTriple());
  if (!host)
    return host.takeError();
  // qemu 9 stopped loading version 1, though these functions stayed the same.
  Expected<std::string> object = compileTemplate(
      kPlugin,
      {{"VERSION", qemuMajorVersion < 9 ? "1" : "2"},
       {"MARK", utostr(kMarkSystemCall)},
       {"MARKS", utostr(kBoardMarks)},
       // They have the rest of the board's 512 KiB at address 0.
       {"MARK_BYTES",
        utostr(guest.kind == Emulator::Kind::Board ? (512 << 10) - kBoardMarks
                                                   : 0)},
       {"CHECKS_ALIGNMENT", toStringRef(guest.trapsOnMisalignedScalars).str()}},
      *host);
  if (!object)
    return object.takeError();
  return linkObjects({*object}, {"-shared"});
}
