// Faults of a problem that show only on a grid. Each is raised as HJ_ERROR_INPUT. All calls are collective.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"

/// The data is finite, as is the system on the faces. A section's data on a named face enters somewhere, and never
/// enters through an edge of a face that has none.
PetscErrorCode HjValidateData(HjProblem problem, HjGrid grid);

/// The parts of the system's formulas that do not depend on the solution are finite on a box of nodes.
PetscErrorCode HjValidateSystem(HjProblem problem, HjGrid grid, const HjBox *box);

/// A section enters the box only where data binds. `tolerance` is a share of its speed; see HjFaceGetInflow().
PetscErrorCode HjValidateInflow(HjProblem problem, HjGrid grid, Vec state, double tolerance);
