// The solver that suits a problem and its settings. This is the one place that tells the two apart.
#pragma once

#include "solvers/evolution/evolution.h"
#include "solvers/steady/steady.h"

/// One of the two solvers is set, or neither and no solution.
typedef struct {
  HjSteady steady;
  HjEvolution evolution;
  const HjSolution *solution;
} HjMethod;

/// `method` must be zeroed. Collective. Release with HjMethodDestroy().
PetscErrorCode HjMethodCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjMethod *method);
PetscErrorCode HjMethodDestroy(HjMethod *method);

/// A steady or space-time solution is a single snapshot, number 0, unless the solve is stopped. `on_snapshot` may be
/// NULL. Collective.
PetscErrorCode HjMethodSolve(const HjMethod *method, HjSnapshotFn *on_snapshot, void *context);
