//===- Main.cpp - A tool as a program -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Mains.h"

int main(int argc, char **argv) { return mlir::qnn::QNN_MAIN(argc, argv); }
