#include "base/memory.h"

#include <sys/mman.h>

enum { CACHE_LINE = 64, NUM_SHIFTS = 12, SHIFT = 5 * CACHE_LINE };

// Stands just before the array.
typedef struct {
  void *start;
  size_t bytes;
} Mapping;

// Huge pages are left to the system's policy. Asking for them saves a third of a steady solve on bare memory, but
// makes it up to four times slower in a virtual machine that hands free huge pages back to its host.
PetscErrorCode HjLargeAllocate(size_t bytes, void *pointer) {
  PetscFunctionBeginUser;
  // Arrays that start at the same place in a page would compete for the same cache sets.
  static size_t num_calls;
  const size_t shift = CACHE_LINE + (num_calls++ % NUM_SHIFTS) * SHIFT;
  Mapping mapping = {.bytes = shift + bytes};
  mapping.start = mmap(NULL, mapping.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  PetscCheck(mapping.start != MAP_FAILED, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "Out of memory for an array of %zu MB; use fewer points or more machines", bytes >> 20);
  Mapping *array = (Mapping *)((char *)mapping.start + shift);
  array[-1] = mapping;
  *(void **)pointer = array;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLargeFree(void *pointer) {
  PetscFunctionBeginUser;
  const Mapping *array = *(void **)pointer;
  if (array) munmap(array[-1].start, array[-1].bytes);
  *(void **)pointer = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}
