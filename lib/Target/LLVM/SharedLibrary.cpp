//===- SharedLibrary.cpp - A model as a .so -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN/Target/LLVM/SharedLibrary.h"

#include "QNN/Support/Files.h"
#include "QNN/Target/LLVM/Linker.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"

using namespace llvm;
namespace qnn = mlir::qnn;

static constexpr StringLiteral kSection = ".qnn.model";

void qnn::addDescription(Module &module, const Description &description) {
  Constant *text = ConstantDataArray::getString(
      module.getContext(), description.toJSON(), /*AddNull=*/false);
  auto *global =
      new GlobalVariable(module, text->getType(), /*isConstant=*/true,
                         GlobalValue::PrivateLinkage, text, "qnn.description");
  global->setSection(kSection);
}

Expected<std::string> qnn::linkSharedLibrary(StringRef object,
                                             const Target &target,
                                             StringRef soname) {
  std::string flag = ("--soname=" + soname).str();
  if (!target.triple.isAndroid())
    return linkObjects({object}, {"-shared", flag});
  // Android finds memcpy only in a library that is named as needed, for which
  // an empty one will do. Its pages may have 16 KiB.
  Expected<std::string> libc =
      linkObjects({object, "VERSION { { local: *; }; }"},
                  {"-shared", "--soname=libc.so", "--gc-sections"});
  if (!libc)
    return libc;
  return linkObjects({object, *libc},
                     {"-shared", flag, "-zmax-page-size=16384"});
}

Expected<qnn::Description> qnn::readDescription(StringRef library) {
  if (identify_magic(library) != file_magic::elf_shared_object) {
    std::optional<StringRef> kind = describeWrongFile(library);
    return createStringError(
        "this is not a shared library" +
        (kind ? ": the file is " + kind->str()
              : "; a model's .so is written by save() or by qnn-compile"));
  }
  auto file = object::ObjectFile::createObjectFile({library, "library"});
  if (!file)
    return createStringError("the library is damaged: " +
                             toString(file.takeError()));
  for (const object::SectionRef &section : (*file)->sections()) {
    if (expectedToOptional(section.getName()) != kSection)
      continue;
    Expected<StringRef> text = section.getContents();
    return text ? Description::fromJSON(*text) : text.takeError();
  }
  return createStringError("the library describes no model; only one that "
                           "qnn-mlir 0.2 or later has linked does");
}
