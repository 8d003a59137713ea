// What a solve will need, found without allocating its grid or compiling its kernel. All calls are collective.
#pragma once

#include "hamjac.h"
#include "solvers/solution.h"

PetscErrorCode HjPlanGetMethod(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSolverMethod *method);

/// Refuse a grid that is beyond PETSc's index type, or whose least need of memory is beyond a limit of these ranks.
/// Call it before anything is allocated.
PetscErrorCode HjPlanCheck(MPI_Comm comm, HjProblem problem, const HjSettings *settings);

/// The dry run: print the nodes, the decomposition, the memory and the sizes of the files, for `num_ranks` ranks or, if
/// that is 0, for those of `comm`. Then refuse a grid beyond the index type. A lack of memory is only remarked on,
/// since the solve may run on other machines.
PetscErrorCode HjPlanPrint(MPI_Comm comm, HjProblem problem, const HjSettings *settings, int num_ranks,
                           PetscViewer viewer);
