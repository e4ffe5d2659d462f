//===- Mains.h - The tools' main functions --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TOOLS_COMMON_MAINS_H
#define QNN_TOOLS_COMMON_MAINS_H

// They are libraries, so that the Python module can hold them all.

namespace mlir::qnn {

int compileMain(int argc, char **argv);
int optMain(int argc, char **argv);
int runMain(int argc, char **argv);
int translateMain(int argc, char **argv);

} // namespace mlir::qnn

#endif // QNN_TOOLS_COMMON_MAINS_H
