#include "base/allocate.h"

#include <stdlib.h>

static bool is_out_of_memory;

static void *Note(void *memory) {
  is_out_of_memory = !memory;
  return memory;
}

void *HjAllocate(size_t count, size_t size) { return is_out_of_memory ? NULL : Note(calloc(count ? count : 1, size)); }

void *HjResize(void *memory, size_t count, size_t size) {
  return is_out_of_memory ? NULL : Note(realloc(memory, count * size));
}

bool HjIsOutOfMemory(void) { return is_out_of_memory; }

void HjSetOutOfMemory(bool is_out) { is_out_of_memory = is_out; }
