// A solution and its outputs, stored as a result file one snapshot at a time. All calls are collective.
#pragma once

#include "solvers/solution.h"

typedef struct HjStore_ *HjStore;

/// Find before the solve what would stop the storing: a path that cannot be written, a disk without room, or an output
/// that does not depend on the solution and is not finite. It leaves no file. `options` records the command line.
/// The problem and the solution must outlive the store. Release with HjStoreDestroy(), also after a failure.
PetscErrorCode HjStoreCreate(HjProblem problem, const HjSolution *solution, const char *path, const char *options,
                             HjStore *store);

/// Remove whatever was not published.
PetscErrorCode HjStoreDestroy(HjStore *store);

/// Write the solution as it stands, and its outputs, at node `snapshot` of its `times`. One without `times` is written
/// whole, as snapshot 0. It holds one field at most, and only during the call.
PetscErrorCode HjStoreWrite(HjStore store, int snapshot);

/// Fail as HjStoreWrite() would if an output is not finite, but write nothing.
PetscErrorCode HjStoreCheckOutputs(HjStore store, int snapshot);

/// Once all snapshots are written, give the result and its XDMF file their names. Until then an earlier result stays.
PetscErrorCode HjStorePublish(HjStore store);
