// Steady and space-time problems: Newton's method on a sequence of grids.
#pragma once

#include <petscsnes.h>

#include "solvers/solution.h"

typedef struct HjSteady_ *HjSteady;

/// Validate the settings, load the kernel and read PETSc's options, so that any option still unused afterwards is
/// unknown. The problem must outlive the solver. Collective. Release with HjSteadyDestroy().
PetscErrorCode HjSteadyCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSteady *steady);
PetscErrorCode HjSteadyDestroy(HjSteady *steady);

/// Start from `values` in place of the problem's own first guess. They lie on a grid over the same box, at any
/// resolution. The solver destroys both. Collective.
PetscErrorCode HjSteadySetGuess(HjSteady steady, HjGrid grid, Vec values);

/// That of the finest grid. The solver owns it.
SNES HjSteadyGetSNES(HjSteady steady);

PetscErrorCode HjSteadySolve(HjSteady steady);

/// The solver owns it. Its grid is there from the start, and its counts and times are filled even by a failed solve.
const HjSolution *HjSteadyGetSolution(HjSteady steady);
