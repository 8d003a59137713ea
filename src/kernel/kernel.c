#include "kernel/kernel.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "base/guard.h"
#include "kernel/cache.h"
#include "kernel/emit.h"

struct HjKernel_ {
  void *library;
  HjHoisted hoisted;
};

static bool stocks_every_target;

void HjKernelSetPortable(bool is_portable) { stocks_every_target = is_portable; }

/// The first rank of each node finds or compiles the library, and the others load its file. A rank that fails gets a
/// message. Collective.
static PetscErrorCode LoadOnEachNode(MPI_Comm comm, const char *source, void **library, char message[HJ_MESSAGE_SIZE]) {
  PetscFunctionBeginUser;
  MPI_Comm node;
  int rank;
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
  PetscCallMPI(MPI_Comm_rank(node, &rank));
  HjCacheEntry entry = {0};
  if (rank == 0 && (!stocks_every_target || HjCacheStock(source, message)))
    *library = HjCacheOpen(source, &entry, message);
  int is_ready = *library != NULL;
  PetscCallMPI(MPI_Bcast(&is_ready, 1, MPI_INT, 0, node));
  PetscCallMPI(MPI_Bcast(entry.path, sizeof entry.path, MPI_CHAR, 0, node));
  if (rank > 0 && is_ready) *library = HjCacheLoad(&entry, message);
  PetscCallMPI(MPI_Barrier(node));
  HjCacheRelease(&entry);
  PetscCallMPI(MPI_Comm_free(&node));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjKernelCreate(MPI_Comm comm, HjGraph graph, const HjKernelRecipe *recipe, HjKernel *kernel) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(kernel));
  char *source, message[HJ_MESSAGE_SIZE] = "";
  PetscCall(HjEmit(graph, recipe, &source, &(*kernel)->hoisted));
  PetscErrorCode failure = HjRequireMemory(comm);
  if (!failure) failure = LoadOnEachNode(comm, source, &(*kernel)->library, message);
  free(source);
  if (!failure) failure = HjErrorShare(comm, HJ_ERROR_FILE, message);
  if (failure) PetscCall(HjKernelDestroy(kernel));
  PetscCall(failure);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjKernelDestroy(HjKernel *kernel) {
  PetscFunctionBeginUser;
  if (!*kernel) PetscFunctionReturn(PETSC_SUCCESS);
  if ((*kernel)->library) dlclose((*kernel)->library);
  PetscCall(HjHoistedDestroy(&(*kernel)->hoisted));
  PetscCall(PetscFree(*kernel));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjKernelGetSymbol(HjKernel kernel, const char *name, const void **address) {
  PetscFunctionBeginUser;
  *address = dlsym(kernel->library, name);
  PetscCheck(*address, PETSC_COMM_SELF, PETSC_ERR_PLIB, "The kernel does not export %s", name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjHoisted *HjKernelGetHoisted(HjKernel kernel) { return &kernel->hoisted; }
