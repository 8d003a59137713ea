// An earlier result as the first guess of a steady or space-time solve.
#pragma once

#include "solvers/steady/steady.h"

/// Start `steady` from the result at `path`, which must have the problem's axes, periodicity and unknowns. Its points,
/// ranges and parameters may differ: it is continued linearly beyond its box, and stretched to another period.
/// `steady` is NULL when stepping in time, which is refused. Each rank reads and holds only its share. Collective.
PetscErrorCode HjGuessLoad(MPI_Comm comm, HjProblem problem, const char *path, HjSteady steady);
