#include "problem/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"

struct HjArena_ {
  HjArena previous;
  max_align_t memory[];
};

void *HjArenaAllocate(HjArena *arena, size_t count, size_t size) {
  HjArena block = HjAllocate(1, sizeof *block + count * size);
  if (!block) return NULL;
  block->previous = *arena;
  *arena = block;
  return block->memory;
}

void *HjArenaGrow(HjArena *arena, void *items, size_t count, size_t size) {
  if (count == 0) return HjArenaAllocate(arena, 1, size);
  const int is_full = (count & (count - 1)) == 0; // The capacity is the next power of two.
  if (!is_full) return items;
  void *larger = HjArenaAllocate(arena, 2 * count, size);
  return larger ? memcpy(larger, items, count * size) : NULL;
}

const char *HjArenaPrint(HjArena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);

  char *text = HjArenaAllocate(arena, size, 1);
  if (!text) return "";
  va_start(arguments, format);
  (void)vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

void HjArenaDestroy(HjArena *arena) {
  while (*arena) {
    HjArena block = *arena;
    *arena = block->previous;
    free(block);
  }
}
