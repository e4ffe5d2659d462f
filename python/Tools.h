//===- Tools.h - The tools and the linker, inside the module --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_PYTHON_TOOLS_H
#define QNN_PYTHON_TOOLS_H

#include <nanobind/nanobind.h>

namespace mlir::qnn::python {

void bindTools(nanobind::module_ &module);

} // namespace mlir::qnn::python

#endif // QNN_PYTHON_TOOLS_H
