// The outputs of a problem at the nodes of its solution.
#pragma once

#include "solvers/solution.h"

/// Evaluate an output into `values[num_local]`, and refuse it unless it is finite where S is; elsewhere it is NaN.
/// `time` is that of the snapshot which the solution holds, or NaN in a steady or space-time solve. Takes no other
/// memory of the grid's size. Collective.
PetscErrorCode HjOutputSample(HjProblem problem, const HjSolution *solution, double time, const HjNamedFormula *output,
                              double values[]);
