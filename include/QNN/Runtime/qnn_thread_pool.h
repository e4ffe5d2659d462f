//===- qnn_thread_pool.h - A ready-made qnn_threads -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef QNN_RUNTIME_QNN_THREAD_POOL_H
#define QNN_RUNTIME_QNN_THREAD_POOL_H

/* One header for C99 or C++, with GCC or Clang and POSIX threads:
 *
 *   qnn_thread_pool *pool = qnn_thread_pool_create(4);
 *   model_run(arena, inputs, outputs, &pool->threads);
 *   qnn_thread_pool_destroy(pool);
 *
 * The calling thread works too. Between layers the others spin, and after about
 * a millisecond without work they sleep. A pool serves one call at a time. */

#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>

#ifndef QNN_THREADS_DEFINED
#define QNN_THREADS_DEFINED
typedef struct {
  void (*parallel_for)(void *pool, void (*task)(void *closure, int32_t i),
                       void *closure, int32_t count);
  void *pool;
  int32_t num_threads;
} qnn_threads;
#endif

enum { QNN_POOL_SPINS = 256, QNN_POOL_YIELDS = 2048 };

typedef struct {
  qnn_threads threads;

  /* The current job. It does not change while `unfinished` is above 0. */
  void (*task)(void *closure, int32_t i);
  void *closure;
  /* Atomic. Threads claim tasks by counting `unclaimed` down. */
  int32_t unclaimed, unfinished, num_sleeping, is_stopping;

  pthread_mutex_t mutex;
  pthread_cond_t wake;
  pthread_t *workers;
} qnn_thread_pool;

static inline int32_t qnn_pool_load(const int32_t *value) {
  return __atomic_load_n(value, __ATOMIC_SEQ_CST);
}

/* Yielding lets a pool with more threads than cores make progress. */
static inline void qnn_pool_pause(uint32_t attempt) {
  if (attempt >= QNN_POOL_SPINS)
    sched_yield();
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/* Runs one task, or returns 0 if none is left. */
static inline int qnn_pool_run_one(qnn_thread_pool *pool) {
  int32_t left = qnn_pool_load(&pool->unclaimed);
  while (left > 0) {
    if (__atomic_compare_exchange_n(&pool->unclaimed, &left, left - 1, 0,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
      pool->task(pool->closure, left - 1);
      __atomic_fetch_sub(&pool->unfinished, 1, __ATOMIC_SEQ_CST);
      return 1;
    }
  }
  return 0;
}

static inline void qnn_pool_sleep(qnn_thread_pool *pool) {
  pthread_mutex_lock(&pool->mutex);
  __atomic_fetch_add(&pool->num_sleeping, 1, __ATOMIC_SEQ_CST);
  if (!qnn_pool_load(&pool->unclaimed) && !qnn_pool_load(&pool->is_stopping))
    pthread_cond_wait(&pool->wake, &pool->mutex);
  __atomic_fetch_sub(&pool->num_sleeping, 1, __ATOMIC_SEQ_CST);
  pthread_mutex_unlock(&pool->mutex);
}

static inline void qnn_pool_wake(qnn_thread_pool *pool) {
  if (!qnn_pool_load(&pool->num_sleeping))
    return;
  pthread_mutex_lock(&pool->mutex);
  pthread_cond_broadcast(&pool->wake);
  pthread_mutex_unlock(&pool->mutex);
}

static inline void *qnn_pool_work(void *argument) {
  qnn_thread_pool *pool = (qnn_thread_pool *)argument;
  uint32_t idle = 0;
  while (!qnn_pool_load(&pool->is_stopping)) {
    if (qnn_pool_run_one(pool)) {
      idle = 0;
    } else if (idle < QNN_POOL_SPINS + QNN_POOL_YIELDS) {
      qnn_pool_pause(idle++);
    } else {
      qnn_pool_sleep(pool);
      idle = 0;
    }
  }
  return NULL;
}

static inline void qnn_pool_parallel_for(void *argument,
                                         void (*task)(void *, int32_t),
                                         void *closure, int32_t count) {
  qnn_thread_pool *pool = (qnn_thread_pool *)argument;
  uint32_t attempt = 0;
  if (count < 1)
    return;
  pool->task = task;
  pool->closure = closure;
  __atomic_store_n(&pool->unfinished, count - 1, __ATOMIC_SEQ_CST);
  __atomic_store_n(&pool->unclaimed, count - 1, __ATOMIC_SEQ_CST);
  qnn_pool_wake(pool);
  /* The caller always takes the last rows, which its cache still holds. */
  task(closure, count - 1);
  while (qnn_pool_load(&pool->unfinished) > 0)
    if (!qnn_pool_run_one(pool))
      qnn_pool_pause(attempt++);
}

static inline void qnn_thread_pool_destroy(qnn_thread_pool *pool) {
  if (!pool)
    return;
  __atomic_store_n(&pool->is_stopping, 1, __ATOMIC_SEQ_CST);
  qnn_pool_wake(pool);
  for (int32_t i = 1; i < pool->threads.num_threads; ++i)
    pthread_join(pool->workers[i], NULL);
  pthread_cond_destroy(&pool->wake);
  pthread_mutex_destroy(&pool->mutex);
  free(pool->workers);
  free(pool);
}

/* `num_threads` counts the calling thread. Returns NULL on failure. */
static inline qnn_thread_pool *qnn_thread_pool_create(int32_t num_threads) {
  qnn_thread_pool *pool =
      num_threads > 0 ? (qnn_thread_pool *)calloc(1, sizeof *pool) : NULL;
  if (!pool)
    return NULL;
  pool->threads.parallel_for = qnn_pool_parallel_for;
  pool->threads.pool = pool;
  pthread_mutex_init(&pool->mutex, NULL);
  pthread_cond_init(&pool->wake, NULL);
  pool->workers = (pthread_t *)calloc((size_t)num_threads, sizeof(pthread_t));
  int32_t started = pool->workers ? 1 : 0;
  while (started > 0 && started < num_threads &&
         !pthread_create(&pool->workers[started], NULL, qnn_pool_work, pool))
    ++started;
  pool->threads.num_threads = started;
  if (started == num_threads)
    return pool;
  qnn_thread_pool_destroy(pool);
  return NULL;
}

#endif // QNN_RUNTIME_QNN_THREAD_POOL_H
