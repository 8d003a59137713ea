// The part of a solver's life that goes through its checkpoint directory. All calls are collective.
#pragma once

#include "api/solver.h"

/// Before the set-up: take the directory, and either refuse a checkpoint of another run or leave the first one.
PetscErrorCode HjRestartSetUp(HjSolver solver);

/// Solve what is left to solve, with each snapshot going into the directory. Then, unless the run has to stop, fill
/// the result from there.
PetscErrorCode HjRestartSolve(HjSolver solver);
