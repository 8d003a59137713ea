// Allocation for code that returns no error codes, such as the algebra of formulas. A failure is remembered, like a
// floating-point exception: the work goes on with NaN or nothing, until base/guard.h makes an error of it on all ranks.
#pragma once

#include <stdbool.h>
#include <stddef.h>

/// Zeroed memory for `count` items, which may be none. NULL from the first failure on. Release with free().
void *HjAllocate(size_t count, size_t size);

/// The same like realloc(), for at least one item. What it adds is not zeroed.
void *HjResize(void *memory, size_t count, size_t size);

/// Whether either has failed. Nothing that was computed since can be trusted.
bool HjIsOutOfMemory(void);
void HjSetOutOfMemory(bool is_out);
