//===- main.c - Reads a digit on a microcontroller ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "digits.h"

#include <stdio.h>

enum { kPaintedWords = 1024, kPaint = 0x5aa5c33c };

static _Alignas(DIGITS_ARENA_ALIGNMENT) char arena[DIGITS_ARENA_SIZE];
static int8_t image[DIGITS_INPUT0_ELEMENTS], scores[DIGITS_OUTPUT0_ELEMENTS];

/// Stands for a camera. The pixels are the end of a file on the host.
static int takePicture(void) {
  FILE *file = fopen("../digits/sample.npy", "rb");
  if (!file)
    return 0;
  int ok = fseek(file, -(long)sizeof image, SEEK_END) == 0 &&
           fread(image, sizeof image, 1, file) == 1;
  fclose(file);
  return ok;
}

int main(void) {
  if (!takePicture())
    return 1;
  digits_init(arena);

  // Paint below the stack shows how deep the model goes.
  volatile uint32_t *stack;
  __asm__ volatile("mov %0, sp" : "=r"(stack));
  for (int i = 1; i <= kPaintedWords; ++i)
    stack[-i] = kPaint;
  if (digits_run(arena, (const void *[]){image}, (void *[]){scores}, NULL) != 0)
    return 1;
  int words = kPaintedWords;
  while (words > 0 && stack[-words] == kPaint)
    --words;

  int best = 0;
  for (int digit = 1; digit < DIGITS_OUTPUT0_ELEMENTS; ++digit)
    if (scores[digit] > scores[best])
      best = digit;
  printf("digit %d, with %d bytes of stack\n", best, 4 * words);
  return 0;
}
