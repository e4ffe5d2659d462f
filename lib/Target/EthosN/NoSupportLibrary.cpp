//===- NoSupportLibrary.cpp - A build without Arm's library ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Backend.h"

using namespace mlir::qnn;

llvm::Expected<std::string> ethosn::getSupportLibraryVersion() {
  return llvm::createStringError(
      "compiling for the Ethos-N needs Arm's Support Library; configure the "
      "build with -DQNN_ETHOSN_ROOT=<where it is installed>");
}

llvm::Expected<ethosn::CompiledNetwork>
ethosn::runSupportLibrary(const Network &, const Hardware &) {
  return getSupportLibraryVersion().takeError();
}
