// A solution and its outputs, stored as a result file.
#pragma once

#include "solvers/solution.h"

/// Find before the solve what would stop HjStoreSolution() after it: a path that cannot be written, a disk without
/// room, or an output that does not depend on the solution and is not finite. Reads only the solution's grid and order,
/// and leaves no file. Collective.
PetscErrorCode HjStoreCheck(HjProblem problem, const HjSolution *solution, const char *path);

/// Write the result and its XDMF file. `options` records the command line. A failure leaves an earlier result as it
/// was. Collective.
PetscErrorCode HjStoreSolution(HjProblem problem, const HjSolution *solution, const char *options, const char *path);
