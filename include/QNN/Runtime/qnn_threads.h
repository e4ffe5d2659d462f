//===- qnn_threads.h - How a model borrows threads ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_RUNTIME_QNN_THREADS_H
#define QNN_RUNTIME_QNN_THREADS_H

/* C99 and C++. Every generated header defines qnn_threads in the same way. */

#include <stdint.h>

#ifndef QNN_THREADS_DEFINED
#define QNN_THREADS_DEFINED
typedef struct {
  /* Runs task(closure, i) for every i < count, then returns. */
  void (*parallel_for)(void *pool, void (*task)(void *closure, int32_t i),
                       void *closure, int32_t count);
  void *pool;
  int32_t num_threads;
} qnn_threads;
#endif

/* What a model that was compiled for profiling takes in place of qnn_threads.
 * It calls enter_layer before each layer, on the calling thread. */
typedef struct {
  qnn_threads threads;
  void (*enter_layer)(void *profiler, int32_t layer);
  void *profiler;
} qnn_profiled_threads;

#endif // QNN_RUNTIME_QNN_THREADS_H
