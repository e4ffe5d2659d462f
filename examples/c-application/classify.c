//===- classify.c - Reads a digit with a compiled model -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "digits.h"

#include "QNN/Runtime/qnn_thread_pool.h"

#include <stdio.h>

static _Alignas(DIGITS_ARENA_ALIGNMENT) char arena[DIGITS_ARENA_SIZE];

/// The pixels are the end of the file, whether it is raw or a .npy.
static int readImage(const char *path, int8_t *image) {
  FILE *file = fopen(path, "rb");
  if (!file)
    return 0;
  int ok = fseek(file, -(long)DIGITS_INPUT0_BYTES, SEEK_END) == 0 &&
           fread(image, DIGITS_INPUT0_BYTES, 1, file) == 1;
  fclose(file);
  return ok;
}

int main(int argc, char **argv) {
  int8_t image[DIGITS_INPUT0_ELEMENTS];
  if (argc != 2 || !readImage(argv[1], image)) {
    fprintf(stderr, "usage: classify IMAGE, a file of 28x28 int8 pixels\n");
    return 1;
  }

  int8_t scores[DIGITS_OUTPUT0_ELEMENTS];
  const void *inputs[] = {image};
  void *outputs[] = {scores};
  qnn_thread_pool *pool = qnn_thread_pool_create(2);
  digits_init(arena);
  int status = digits_run(arena, inputs, outputs, pool ? &pool->threads : NULL);
  if (pool)
    qnn_thread_pool_destroy(pool);
  if (status != 0)
    return 1;

  int best = 0;
  for (int digit = 1; digit < DIGITS_OUTPUT0_ELEMENTS; ++digit)
    if (scores[digit] > scores[best])
      best = digit;
  printf("digit %d\n", best);
  return 0;
}
