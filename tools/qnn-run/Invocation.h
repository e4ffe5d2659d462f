//===- Invocation.h - An executable with its buffers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_TOOLS_QNN_RUN_INVOCATION_H
#define QNN_TOOLS_QNN_RUN_INVOCATION_H

#include "QNN/Driver/Executable.h"
#include "QNN/TensorFiles/TensorFiles.h"

namespace mlir::qnn {

/// Refers to the inputs, and owns the outputs.
struct Invocation {
  Invocation(std::unique_ptr<Executable> model, ArrayRef<HostTensor> inputs)
      : executable(std::move(model)) {
    for (const HostTensor &input : inputs)
      inputData.push_back(input.bytes.data());
    for (const TensorInfo &info : executable->getSignature().outputs)
      outputs.push_back(HostTensor::zeros(info));
    for (HostTensor &output : outputs)
      outputData.push_back(output.bytes.data());
  }

  LogicalResult run(unsigned steps = 1) const {
    for (unsigned step = 0; step < steps; ++step)
      if (failed(executable->run(inputData, outputData)))
        return failure();
    return success();
  }

  std::unique_ptr<Executable> executable;
  std::vector<HostTensor> outputs;
  SmallVector<const void *> inputData;
  SmallVector<void *> outputData;
};

/// The names and contents of the files for one folder.
using Folder = std::vector<std::pair<std::string, std::string>>;

} // namespace mlir::qnn

#endif // QNN_TOOLS_QNN_RUN_INVOCATION_H
