#include "base/memory.h"

#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, CACHE_LINE = 64, NUM_SHIFTS = 16, SHIFT = 5 * CACHE_LINE };

// Stands just before the array.
typedef struct {
  void *start;
  size_t bytes;
} Mapping;

PetscErrorCode HjLargeAllocate(size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  // Arrays that start at the same place in a page would compete for the same cache sets.
  static size_t num_calls;
  const size_t shift = CACHE_LINE + (num_calls++ % NUM_SHIFTS) * SHIFT;
  const size_t alignment = bytes >= HUGE_PAGE / 4 ? HUGE_PAGE : CACHE_LINE;
  Mapping mapping = {.bytes = alignment + shift + bytes + alignment / 4 * 3};
  mapping.start = mmap(NULL, mapping.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  PetscCheck(mapping.start != MAP_FAILED, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "Out of memory for an array of %zu MB; use fewer points or more machines", bytes >> 20);

  char *aligned = (char *)mapping.start + (alignment - (uintptr_t)mapping.start % alignment) % alignment;
#ifdef MADV_HUGEPAGE
  // A last page that would be less than a quarter full stays small. This is advice, so its failure is no error.
  if (alignment == HUGE_PAGE) madvise(aligned, (bytes + alignment / 4 * 3) / alignment * alignment, MADV_HUGEPAGE);
#endif
  ((Mapping *)(aligned + shift))[-1] = mapping;
  *(void **)pointer = aligned + shift;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLargeFree(void *pointer) {
  PetscFunctionBeginUser;
  const Mapping *array = *(void **)pointer;
  if (array) munmap(array[-1].start, array[-1].bytes);
  *(void **)pointer = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
