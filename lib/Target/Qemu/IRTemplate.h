//===- IRTemplate.h - Objects from LLVM IR text ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_LIB_TARGET_QEMU_IRTEMPLATE_H
#define QNN_LIB_TARGET_QEMU_IRTEMPLATE_H

#include "QNN/Support/Target.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::qnn::qemu {

/// Replaces each `$NAME` by `values[NAME]`. Names are capital letters and `_`.
std::string substitute(llvm::StringRef text,
                       const llvm::StringMap<std::string> &values);

/// Compiles LLVM IR with such names. Loads, stores and globals must state
/// alignments.
llvm::Expected<std::string>
compileTemplate(llvm::StringRef text,
                const llvm::StringMap<std::string> &values,
                const Target &target);

} // namespace mlir::qnn::qemu

#endif // QNN_LIB_TARGET_QEMU_IRTEMPLATE_H
