// The files of a checkpoint directory, and its lock. It touches no file whose name is not one of its own.
#pragma once

#include "io/file.h"

typedef enum { HJ_CHECKPOINT_FILE, HJ_SNAPSHOT_FILE } HjFileKind;

typedef struct {
  MPI_Comm comm;
  int rank;
  char path[PATH_MAX];
  int lock; ///< A descriptor on rank 0, or -1.
} HjDirectory;

/// Take the lock, which ends with the process, and remove the drafts that a killed job left. Collective.
/// Release with HjDirectoryClose(), also after a failure.
PetscErrorCode HjDirectoryOpen(MPI_Comm comm, const char *path, bool may_create, HjDirectory *directory);
void HjDirectoryClose(HjDirectory *directory);

/// Returns `path`.
const char *HjDirectoryGetPath(const HjDirectory *directory, HjFileKind kind, int number, char path[PATH_MAX]);

/// The highest number of a checkpoint that is below `limit`, or 0 if there is none. Collective.
PetscErrorCode HjDirectoryFindCheckpoint(const HjDirectory *directory, int limit, int *number);

/// Remove the files of a kind, but for those with one of two numbers. A negative number spares none.
void HjDirectoryPrune(const HjDirectory *directory, HjFileKind kind, int spared, int also_spared);
