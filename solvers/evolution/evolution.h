// Time-dependent problems, step by step on PETSc's TS.
#pragma once

#include <petscts.h>

#include "solvers/solution.h"

typedef struct HjEvolution_ *HjEvolution;

/// Called on all ranks when the solution's unknowns hold the state at node `snapshot` of its `times`.
typedef PetscErrorCode HjSnapshotFn(void *context, int snapshot);

/// Validate the settings, load the kernel and read PETSc's options, so that any option still unused afterwards is
/// unknown. The problem must outlive the solver. Collective. Release with HjEvolutionDestroy().
PetscErrorCode HjEvolutionCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjEvolution *evolution);
PetscErrorCode HjEvolutionDestroy(HjEvolution *evolution);

/// `on_snapshot` may be NULL. Neither its time nor the watch's counts in `solve_seconds`. A run that continues from a
/// checkpoint gives only the snapshots that were not given before it was saved.
PetscErrorCode HjEvolutionSolve(HjEvolution evolution, HjSnapshotFn *on_snapshot, void *context);

/// The solver owns it. Its grid and times are there from the start, and its counts are filled even by a failed solve.
const HjSolution *HjEvolutionGetSolution(HjEvolution evolution);

/// The solver owns it.
TS HjEvolutionGetTS(HjEvolution evolution);
