//===- Hardware.cpp - The variants of the Ethos-N78 -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Hardware.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace mlir::qnn::ethosn;

namespace {

struct Variant {
  StringLiteral name;
  int64_t defaultSramKiB;
  int64_t sramBanks;
};

} // namespace

static constexpr Variant kVariants[] = {
    {"1TOPS_2PLE", 448, 8},  {"1TOPS_4PLE", 448, 8},   {"2TOPS_2PLE", 768, 8},
    {"2TOPS_4PLE", 768, 8},  {"4TOPS_2PLE", 1024, 16}, {"4TOPS_4PLE", 1024, 16},
    {"8TOPS_2PLE", 2048, 16}};
static constexpr int64_t kBankKiB[] = {32, 48, 56, 64, 80, 96, 112, 128, 256};

Expected<Hardware> Hardware::get(StringRef variant, int64_t sramBytes) {
  StringRef name = variant;
  name.consume_front("Ethos-N78_");
  name.consume_back("_RATIO");
  const Variant *found = find_if(
      kVariants, [&](const Variant &known) { return known.name == name; });
  if (found == std::end(kVariants)) {
    auto names = map_range(
        kVariants, [](const Variant &known) { return StringRef(known.name); });
    return createStringError(formatv(
        "unknown Ethos-N variant '{0}'; the variants are {1}", variant, names));
  }
  if (sramBytes == 0)
    sramBytes = found->defaultSramKiB * 1024;
  auto sizes = map_range(
      kBankKiB, [&](int64_t size) { return size * 1024 * found->sramBanks; });
  if (!is_contained(sizes, sramBytes))
    return createStringError(
        formatv("{0} cannot have {1} bytes of SRAM; the sizes are {2}", name,
                sramBytes, sizes));
  return Hardware{("Ethos-N78_" + name + "_RATIO").str(), sramBytes,
                  found->sramBanks};
}
