//===- TensorsFuzzer.cpp - Fuzzes the readers of tensor files -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/TensorFiles/TensorFiles.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"

using namespace mlir::qnn;

/// What was read must come back unchanged from a `.npy` file.
static void checkRoundTrip(const HostTensor &tensor) {
  std::string npy = writeNpy(tensor);
  HostTensor again = llvm::cantFail(readTensors({npy, "again.npy"})).front();
  if (again.info.elementType != tensor.info.elementType ||
      again.info.shape != tensor.info.shape || again.bytes != tensor.bytes)
    llvm::report_fatal_error("a tensor changed in a .npy file");
}

/// Takes a tensor through each conversion that an input may ask for.
static void checkFits(const HostTensor &tensor) {
  TensorInfo input = tensor.info;
  input.scale = 0.5F;
  for (ElementType type : {tensor.info.elementType, ElementType{},
                           ElementType{ElementType::Signed, 1}}) {
    input.elementType = type;
    std::optional<HostTensor> fitted =
        llvm::expectedToOptional(fitToInput(tensor, input, /*quantize=*/true));
    if (fitted && fitted->bytes.size() != input.getNumBytes())
      llvm::report_fatal_error("a fitted tensor has the wrong size");
  }
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer fixes the name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  llvm::MemoryBufferRef file(llvm::toStringRef(llvm::ArrayRef(data, size)),
                             "fuzz");
  if (auto tensors = llvm::expectedToOptional(readTensors(file))) {
    for (const HostTensor &tensor : *tensors) {
      checkRoundTrip(tensor);
      checkFits(tensor);
    }
  }
  return 0;
}
