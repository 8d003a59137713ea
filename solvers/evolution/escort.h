// The error of a run in time, from two runs on coarser grids that keep step with it.
//
// One has k times the spacings, and takes a step for every k of the run's, and the other has 2 k. So their errors in
// space and in time grow alike, whatever limits the run's steps. All calls are collective.
#pragma once

#include "solvers/evolution/integrator.h"
#include "solvers/solution.h"

typedef struct HjEscort_ *HjEscort;

/// The arguments are those of the run, and must outlive it. Release with HjEscortDestroy(), also after a failure.
PetscErrorCode HjEscortCreate(HjRate rate, HjIntegrator leader, HjSolution *solution, HjEscort *escort);
PetscErrorCode HjEscortDestroy(HjEscort *escort);

/// Once the run has started. A coarser run that fails, now or later, is dropped.
PetscErrorCode HjEscortStart(HjEscort escort);

/// Save it, or load it in place of starting.
PetscErrorCode HjEscortArchive(HjEscort escort, HjArchive archive);

/// At a snapshot after the start. At the last, this fills in the solution's estimate.
PetscErrorCode HjEscortCompare(HjEscort escort, bool is_last);
