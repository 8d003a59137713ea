// Memory that is released all at once, so that a refusal in the middle of a file has nothing to clean up.
#pragma once

#include <stddef.h>

#include "base/compat.h"

/// NULL is an empty arena. When memory runs out it gives NULL or an empty text: see base/allocate.h.
typedef struct HjArena_ *HjArena;

/// Zeroed memory for `count` items.
void *HjArenaAllocate(HjArena *arena, size_t count, size_t size);

/// The same in the manner of PetscCalloc1().
#define HjArenaNew(arena, count, pointer)                                                                              \
  ((*(pointer) = HjArenaAllocate(arena, count, sizeof **(pointer))) ? PETSC_SUCCESS : PETSC_ERR_MEM)

/// Make room for one more item in `items[count]`, an array that only this function has allocated, and return it.
void *HjArenaGrow(HjArena *arena, void *items, size_t count, size_t size);

__attribute__((format(printf, 2, 3))) const char *HjArenaPrint(HjArena *arena, const char *format, ...);

void HjArenaDestroy(HjArena *arena);
