//===- ArmRuntime.cpp - What Arm code calls in a runtime library ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArmRuntime.h"

#include "IRTemplate.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
namespace qnn = mlir::qnn;

std::string qnn::qemu::getEABIMemoryFunctions() {
  constexpr const char *kFunction = R"(
define weak void @__aeabi_{0}{1}(ptr %to, {2}) {{
  call void @{3}(ptr %to, {4})
  ret void
})";
  constexpr StringLiteral kCopy = "ptr %from, i32 %n";
  std::string text;
  for (StringRef suffix : {"", "4", "8"}) {
    for (StringRef name : {"memcpy", "memmove"})
      text += formatv(kFunction, name, suffix, kCopy, "move", kCopy);
    text += formatv(kFunction, "memset", suffix, "i32 %n, i32 %value", "fill",
                    "i32 %value, i32 %n");
    text +=
        formatv(kFunction, "memclr", suffix, "i32 %n", "fill", "i32 0, i32 %n");
  }
  return text;
}

/// $N is "l" or "ul", and $S the "si" or "ui" of an instruction.
static constexpr StringLiteral kWideConversions = R"(
define double @__aeabi_$N2d(i64 %x) {
  %shifted = lshr i64 %x, 32
  %high = trunc i64 %shifted to i32
  %low = trunc i64 %x to i32
  %h = $Stofp i32 %high to double
  %l = uitofp i32 %low to double
  %scaled = fmul double %h, 4294967296.0
  %z = fadd double %scaled, %l
  ret double %z
}

; What a double cannot hold is first rounded to odd, so that it rounds once.
define float @__aeabi_$N2f(i64 %x) {
  %low = and i64 %x, 2047
  %carry = add i64 %low, 2047
  %sticky = or i64 %x, %carry
  %odd = and i64 %sticky, -2048
  %biased = add i64 %x, 9007199254740992
  %fits = icmp ult i64 %biased, 18014398509481984
  %y = select i1 %fits, i64 %x, i64 %odd
  %wide = call double @__aeabi_$N2d(i64 %y)
  %z = fptrunc double %wide to float
  ret float %z
}

define i64 @__aeabi_d2$Nz(double %x) {
  %whole = call double @llvm.trunc(double %x)
  %scaled = fdiv double %whole, 4294967296.0
  %h = call double @llvm.floor(double %scaled)
  %back = fmul double %h, 4294967296.0
  %l = fsub double %whole, %back
  %high = fpto$S double %h to i32
  %low = fptoui double %l to i32
  %one = insertelement <2 x i32> poison, i32 %low, i32 0
  %two = insertelement <2 x i32> %one, i32 %high, i32 1
  %z = bitcast <2 x i32> %two to i64
  ret i64 %z
}

define i64 @__aeabi_f2$Nz(float %x) {
  %wide = fpext float %x to double
  %z = call i64 @__aeabi_d2$Nz(double %wide)
  ret i64 %z
}
)";

/// Long division, whose quotient takes the dividend's place bit by bit.
static constexpr StringLiteral kWideDivision = R"(
define [2 x i64] @__aeabi_uldivmod(i64 %x, i64 %y) {
entry:
  br label %step
step:
  %left = phi i32 [64, %entry], [%fewer, %step]
  %bits = phi i64 [%x, %entry], [%q, %step]
  %rest = phi i64 [0, %entry], [%r, %step]
  %more = call i64 @llvm.fshl(i64 %rest, i64 %bits, i64 1)
  %fits = icmp uge i64 %more, %y
  %taken = select i1 %fits, i64 %y, i64 0
  %r = sub i64 %more, %taken
  %shifted = shl i64 %bits, 1
  %bit = zext i1 %fits to i64
  %q = or i64 %shifted, %bit
  %fewer = sub i32 %left, 1
  %isDone = icmp eq i32 %fewer, 0
  br i1 %isDone, label %end, label %step
end:
  %first = insertvalue [2 x i64] poison, i64 %q, 0
  %both = insertvalue [2 x i64] %first, i64 %r, 1
  ret [2 x i64] %both
}

define [2 x i64] @__aeabi_ldivmod(i64 %x, i64 %y) {
  %a = call i64 @llvm.abs(i64 %x, i1 false)
  %b = call i64 @llvm.abs(i64 %y, i1 false)
  %unsigned = call [2 x i64] @__aeabi_uldivmod(i64 %a, i64 %b)
  %size = extractvalue [2 x i64] %unsigned, 0
  %signs = xor i64 %x, %y
  %isNegative = icmp slt i64 %signs, 0
  %negated = sub i64 0, %size
  %q = select i1 %isNegative, i64 %negated, i64 %size
  %back = mul i64 %q, %y
  %r = sub i64 %x, %back
  %first = insertvalue [2 x i64] poison, i64 %q, 0
  %both = insertvalue [2 x i64] %first, i64 %r, 1
  ret [2 x i64] %both
}
)";

Expected<std::string> qnn::qemu::compileArmArithmetic(const Target &target) {
  std::string text = kWideDivision.str();
  auto define = [&](const Twine &name, const Twine &result,
                    const Twine &arguments, const Twine &body,
                    const Twine &convention = "") {
    text += ("define " + convention + result + " @" + name + "(" + arguments +
             ") {\n" + body + "\nret " + result + " %z\n}\n")
                .str();
  };
  using Names = std::pair<StringRef, StringRef>;
  for (StringRef type : {"float", "double"}) {
    std::string letter(1, type.front()), x = (type + " %x").str();
    std::string both = (x + ", " + type + " %y").str(),
                aeabi = "__aeabi_" + letter;
    for (StringRef op : {"add", "sub", "mul", "div"})
      define(aeabi + op, type, both, "%z = f" + op + " " + x + ", %y");
    for (StringRef test : {"oeq", "olt", "ole", "oge", "ogt", "uno"})
      define(aeabi + "cmp" + (test == "uno" ? "un" : test.drop_front()), "i32",
             both,
             "%c = fcmp " + test + " " + x + ", %y\n%z = zext i1 %c to i32");
    for (auto [name, sign] : {Names("i", "si"), Names("ui", "ui")}) {
      define(aeabi + "2" + name + "z", "i32", x,
             "%z = fpto" + sign + " " + x + " to i32");
      define("__aeabi_" + name + "2" + letter, type, "i32 %x",
             "%z = " + sign + "tofp i32 %x to " + type);
    }
    // Only the C library's functions follow the target's float ABI.
    define(type == "float" ? "sqrtf" : "sqrt", type, x,
           "%z = call " + type + " @llvm.sqrt(" + x + ")",
           target.triple.isHardFloatABI() ? "arm_aapcs_vfpcc " : "");
  }
  define("__aeabi_f2d", "double", "float %x", "%z = fpext float %x to double");
  define("__aeabi_d2f", "float", "double %x",
         "%z = fptrunc double %x to float");
  text += substitute(kWideConversions, {{"N", "l"}, {"S", "si"}});
  text += substitute(kWideConversions, {{"N", "ul"}, {"S", "ui"}});

  define("__aeabi_lmul", "i64", "i64 %x, i64 %y", "%z = mul i64 %x, %y");
  for (auto [name, op] :
       {Names("llsl", "shl"), Names("llsr", "lshr"), Names("lasr", "ashr")})
    define("__aeabi_" + name, "i64", "i64 %x, i32 %n",
           "%y = zext i32 %n to i64\n%z = " + op + " i64 %x, %y");
  for (auto [name, sign] : {Names("idiv", "s"), Names("uidiv", "u")}) {
    define("__aeabi_" + name, "i32", "i32 %x, i32 %y",
           "%z = " + sign + "div i32 %x, %y");
    define("__aeabi_" + name + "mod", "[2 x i32]", "i32 %x, i32 %y",
           "%q = " + sign + "div i32 %x, %y\n%r = " + sign +
               "rem i32 %x, %y\n%p = insertvalue [2 x i32] poison, i32 %q, 0\n"
               "%z = insertvalue [2 x i32] %p, i32 %r, 1");
  }
  define("__clzsi2", "i32", "i32 %x", "%z = call i32 @llvm.ctlz(i32 %x, i1 0)");
  return compileTemplate(
      text, {}, cantFail(Target::parse("thumbv7em-none-eabi::+fp-armv8d16")));
}
