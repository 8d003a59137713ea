// Memory that is released all at once, so that a refusal in the middle of a file has nothing to clean up.
#pragma once

#include <stddef.h>

/// NULL is an empty arena. Like the formula graph, it aborts when memory runs out.
typedef struct HjArena_ *HjArena;

/// Zeroed memory for `count` items.
void *HjArenaAllocate(HjArena *arena, size_t count, size_t size);

/// Make room for one more item in `items[count]`, an array that only this function has allocated, and return it.
void *HjArenaGrow(HjArena *arena, void *items, size_t count, size_t size);

__attribute__((format(printf, 2, 3))) char *HjArenaPrint(HjArena *arena, const char *format, ...);

void HjArenaDestroy(HjArena *arena);
