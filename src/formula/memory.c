#include "formula/memory.h"

#include <stdio.h>
#include <stdlib.h>

static void *Require(void *memory) {
  if (memory) return memory;
  (void)fputs("hamjac: out of memory for formulas\n", stderr);
  abort();
}

void *HjAllocateOrAbort(size_t count, size_t size) { return Require(calloc(count ? count : 1, size)); }

void *HjResizeOrAbort(void *memory, size_t count, size_t size) { return Require(realloc(memory, count * size)); }
