//===- qnn-capi-test.c - Drives the C API from C --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "QNN-c/Dialect.h"
#include "QNN-c/Model.h"
#include "QNN-c/Passes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static MlirStringRef text(const char *string) {
  return mlirStringRefCreateFromCString(string);
}

static void printTo(MlirStringRef piece, void *file) {
  fwrite(piece.data, 1, piece.length, file);
}

static void printHeader(MlirStringRef header, void *unused) {
  printTo(header, stdout);
}

/// The bytes are at an odd address, and nothing follows them.
static MlirModule import(MlirContext context, const char *path,
                         const MlirQNNImportOptions *options) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return (MlirModule){NULL};
  fseek(file, 0, SEEK_END);
  size_t size = (size_t)ftell(file);
  fseek(file, 0, SEEK_SET);
  char *bytes = malloc(size + 1);
  size = fread(bytes + 1, 1, size, file);
  fclose(file);
  MlirModule module = mlirQNNImportModel(
      context, mlirStringRefCreate(bytes + 1, size), text(path), options);
  memset(bytes, 0, size + 1);
  free(bytes);
  return module;
}

/// Runs the named pipeline, or with none a pass that is made directly.
static bool transform(MlirContext context, MlirModule module,
                      const char *pipeline) {
  MlirOperation op = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(context);
  bool ok = true;
  if (pipeline)
    ok = mlirLogicalResultIsSuccess(
        mlirParsePassPipeline(mlirPassManagerGetAsOpPassManager(passes),
                              text(pipeline), printTo, stderr));
  else
    mlirPassManagerAddOwnedPass(passes, mlirCreateQNNConvertQNNToLinalgPass());
  ok = ok && mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, op));
  mlirPassManagerDestroy(passes);
  if (ok)
    mlirOperationPrint(op, printTo, stdout);
  return ok;
}

static bool compile(MlirModule module, const char *target, const char *path) {
  FILE *object = fopen(path, "wb");
  if (!object)
    return false;
  MlirQNNCompileOptions options = {
      .target = text(target), .name = text("net"), .maxThreads = 3};
  MlirLogicalResult result =
      mlirQNNCompileModel(module, &options, printTo, printHeader, object);
  fclose(object);
  return mlirLogicalResultIsSuccess(result);
}

static bool loadDialect(MlirContext context) {
  MlirStringRef op = text("qnn.conv2d");
  bool before = mlirContextIsRegisteredOperation(context, op);
  MlirDialectHandle handle = mlirGetDialectHandle__qnn__();
  mlirDialectHandleLoadDialect(handle, context);
  printTo(mlirDialectHandleGetNamespace(handle), stdout);
  printf(": before %d, after %d\n", before,
         mlirContextIsRegisteredOperation(context, op));
  return true;
}

static bool useModel(MlirContext context, const char *command, int count,
                     char **arguments) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirQNNRegisterAllDialects(registry);
  mlirContextAppendDialectRegistry(context, registry);
  mlirDialectRegistryDestroy(registry);
  mlirRegisterQNNPasses();

  const int64_t sizes[] = {1, 2, 3};
  MlirQNNInputShape shape = {text("absent"), 3, sizes};
  MlirQNNImportOptions options = {.numInputShapes = 1, .inputShapes = &shape};
  MlirModule module = import(context, arguments[0],
                             strcmp(command, "bind") == 0 ? &options : NULL);
  if (mlirModuleIsNull(module))
    return false;
  bool ok = strcmp(command, "compile") == 0 && count == 3
                ? compile(module, arguments[1], arguments[2])
                : transform(context, module, count > 1 ? arguments[1] : NULL);
  mlirModuleDestroy(module);
  return ok;
}

// qnn-capi-test [transform MODEL [PIPELINE] | bind MODEL | compile MODEL T OUT]
int main(int argc, char **argv) {
  MlirContext context = mlirContextCreate();
  bool ok = argc < 3 ? loadDialect(context)
                     : useModel(context, argv[1], argc - 2, argv + 2);
  mlirContextDestroy(context);
  return ok ? 0 : 1;
}
