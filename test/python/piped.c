//===- piped.c - Runs a model of one input from a file --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// usage: piped INPUT OUTPUT. It prints what net_can_run says, and runs if it
// may.

#include "net.h"

#include <stdio.h>

static _Alignas(NET_ARENA_ALIGNMENT) char arena[NET_ARENA_SIZE];
static NET_INPUT0_TYPE input[NET_INPUT0_ELEMENTS];
static NET_OUTPUT0_TYPE output[NET_OUTPUT0_ELEMENTS];

int main(int argc, char **argv) {
  printf("%d\n", net_can_run());
  if (!net_can_run())
    return 0;
  FILE *from = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (!from)
    return 1;
  size_t count = fread(input, sizeof input, 1, from);
  if (fclose(from) != 0 || count != 1 || net_arena_size() != sizeof arena)
    return 1;
  net_init(arena);
  if (net_run(arena, (const void *[]){input}, (void *[]){output}, NULL) != 0)
    return 1;
  FILE *to = fopen(argv[2], "wb");
  if (!to)
    return 1;
  count = fwrite(output, sizeof output, 1, to);
  return fclose(to) != 0 || count != 1;
}
