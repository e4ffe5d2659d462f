//===- mock_cuda.c - A driver that only counts, and fails on demand -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// It runs no kernel. mock_fail names a function and the result that it gives.

#include <stdlib.h>
#include <string.h>

static const char *failing = "";
static int failure;
int retained, current, modules, launches;
size_t allocated;

void mock_fail(const char *function, int result) {
  failing = function;
  failure = result;
}

#define MOCK(name, parameters, effect)                                         \
  int name parameters {                                                        \
    if (strcmp(failing, #name) == 0)                                           \
      return failure;                                                          \
    effect;                                                                    \
    return 0;                                                                  \
  }

static char handle;

MOCK(cuGetErrorString, (int result, const char **text),
     *text = "as the driver says")
MOCK(cuInit, (unsigned flags), (void)0)
MOCK(cuDeviceGet, (int *device, int ordinal), *device = ordinal)
MOCK(cuDevicePrimaryCtxRetain, (void **context, int device), *context = &handle;
     ++retained)
MOCK(cuDevicePrimaryCtxRelease_v2, (int device), --retained)
MOCK(cuCtxPushCurrent_v2, (void *context), ++current)
MOCK(cuCtxPopCurrent_v2, (void **context), --current)
MOCK(cuCtxSynchronize, (void), (void)0)
MOCK(cuModuleLoadData, (void **module, const char *image), *module = &handle;
     modules += strstr(image, ".target sm_80") != NULL)
MOCK(cuModuleUnload, (void *module), --modules)
MOCK(cuModuleGetFunction, (void **function, void *module, const char *name),
     *function = &handle)
MOCK(cuMemAlloc_v2, (void **address, size_t bytes), *address = calloc(bytes, 1);
     allocated += bytes)
MOCK(cuMemFree_v2, (void *address), free(address); allocated = 0)
MOCK(cuMemcpyHtoD_v2, (void *to, const void *from, size_t bytes),
     memcpy(to, from, bytes))
MOCK(cuMemcpyDtoH_v2, (void *to, const void *from, size_t bytes),
     memcpy(to, from, bytes))
MOCK(cuLaunchKernel, (void), ++launches)
