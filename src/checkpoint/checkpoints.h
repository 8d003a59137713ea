// The checkpoints and snapshots of one run, in a directory that this job holds. All calls are collective.
#pragma once

#include "checkpoint/directory.h"
#include "checkpoint/record.h"

/// How far a run has come. The values are part of the format.
typedef enum {
  HJ_PHASE_BEGUN,   ///< A checkpoint holds the record alone.
  HJ_PHASE_SOLVING, ///< It holds a solver's history too.
  HJ_PHASE_SOLVED,  ///< All snapshots are there, and it holds the figures of the solve.
} HjPhase;

/// What tells a run from all others: the second and nanosecond at which it began, and its first process's id.
typedef struct {
  double numbers[3];
} HjIdentity;

typedef struct HjCheckpoints_ {
  HjDirectory directory;
  HjArchive found;       ///< The newest sound checkpoint, until it is loaded; NULL if there was none.
  HjRecord found_record; ///< What that one says of its run.
  HjRecord *record;      ///< What new ones say.
  HjPhase phase;         ///< Of the current checkpoint: the one found, or saved last.
  int current;           ///< Its number, or 0.
  int highest;           ///< Of any checkpoint, sound or not.
  int num_snapshots;
  HjIdentity identity; ///< Each checkpoint and snapshot of the run holds it.
} * HjCheckpoints;

/// Lock the directory, and find the newest checkpoint that is sound and has its snapshots. `warnings`, which may be
/// NULL, hears of newer ones. It fails if there are some and none is sound, or if there are none and `must_exist`.
/// `record` must outlive the checkpoints. Release with HjCheckpointsClose(), also after a failure.
PetscErrorCode HjCheckpointsOpen(MPI_Comm comm, const char *path, bool must_exist, FILE *warnings, HjRecord *record,
                                 HjCheckpoints *checkpoints);
PetscErrorCode HjCheckpointsClose(HjCheckpoints *checkpoints);

/// Load the history of the checkpoint that was found.
PetscErrorCode HjCheckpointsLoad(HjCheckpoints checkpoints, HjHistoryFn *history, void *solver);

/// Publish a checkpoint, and remove all but it and the one before. `history` is NULL at HJ_PHASE_BEGUN.
PetscErrorCode HjCheckpointsSave(HjCheckpoints checkpoints, HjPhase phase, HjHistoryFn *history, void *solver);

/// Snapshots come in order. Each checkpoint after this call counts on this one.
PetscErrorCode HjCheckpointsSaveSnapshot(HjCheckpoints checkpoints, int snapshot, HjGrid grid, Vec unknowns);
PetscErrorCode HjCheckpointsLoadSnapshot(HjCheckpoints checkpoints, int snapshot, HjGrid grid, Vec unknowns);

/// Write a snapshot that is not kept, to learn how long that takes.
PetscErrorCode HjCheckpointsTrySnapshot(HjCheckpoints checkpoints, HjGrid grid, Vec unknowns);
