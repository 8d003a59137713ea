// Allocation for code that has no PETSc and no way to report an error.
#pragma once

#include <stddef.h>

/// Zeroed memory for `count` items, which may be none. Release with free().
void *HjAllocateOrAbort(size_t count, size_t size);

/// Like realloc(), for at least one item. What it adds is not zeroed.
void *HjResizeOrAbort(void *memory, size_t count, size_t size);
