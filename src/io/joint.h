// A file that all ranks write together, and that appears whole or not at all. Every call is collective, and fails with
// HJ_ERROR_FILE. The order is: create, write, close, sync and read back, publish.
#pragma once

#include "io/file.h"

typedef struct {
  MPI_Comm comm;
  int rank;
  HjDraft draft;            ///< Rank 0 owns the file.
  char temporary[PATH_MAX]; ///< Its name, on every rank.
} HjJointDraft;

/// Create the temporary file with `size` bytes reserved, since parallel writes can lose data to a full disk without an
/// error. It begins with rank 0's `head[head_size]`. `path` must outlive the draft.
/// Release with HjDraftDiscard(), also after a failure.
PetscErrorCode HjJointDraftCreate(MPI_Comm comm, const char *path, size_t size, const void *head, size_t head_size,
                                  HjJointDraft *joint);

/// Fail on all ranks, with the `cause`, unless a step has succeeded on all.
PetscErrorCode HjJointDraftRequire(const HjJointDraft *joint, bool has_succeeded, const char *cause);

/// Wait until what every rank wrote is on the disk.
PetscErrorCode HjJointDraftSync(const HjJointDraft *joint);

/// Give the file its name, if every rank `has_read_back` its share as it was written.
PetscErrorCode HjJointDraftPublish(HjJointDraft *joint, bool has_read_back);
