//===- Hardware.h - The variants of the Ethos-N78 -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_ETHOSN_HARDWARE_H
#define QNN_LIB_TARGET_ETHOSN_HARDWARE_H

#include "llvm/Support/Error.h"

namespace mlir::qnn::ethosn {

struct Hardware {
  /// `variant` is short, as `4TOPS_4PLE`, or Arm's full name. An `sramBytes` of
  /// 0 stands for the variant's default.
  static llvm::Expected<Hardware> get(llvm::StringRef variant,
                                      int64_t sramBytes);

  /// Arm's full name.
  std::string variant;
  int64_t sramBytes;
  int64_t sramBanks;
};

} // namespace mlir::qnn::ethosn

#endif // QNN_LIB_TARGET_ETHOSN_HARDWARE_H
