// Faults of a problem that show only on a grid. Each is raised as HJ_ERROR_INPUT. All calls are collective.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"

/// The data is finite, as is the system on the faces. A section's data on a named face enters somewhere, and never
/// enters through an edge of a face that has none.
PetscErrorCode HjValidateData(HjProblem problem, HjGrid grid);

/// The formulas that do not depend on the solution are finite at every node. `time` is NaN unless stepping. This costs
/// as much as a solve, and serves to explain one that failed.
PetscErrorCode HjValidateFormulas(HjProblem problem, HjGrid grid, double time);

typedef struct {
  bool is_found;
  int axis;
  HjSide side;
  char place[HJ_MESSAGE_SIZE / 2];
} HjStrayInflow;

/// Look for a place where a section enters the box though no data binds; see HjRefuseInflow(). `error` bounds the
/// state's relative error, or is NaN.
PetscErrorCode HjFindStrayInflow(HjProblem problem, HjGrid grid, Vec state, double error, HjStrayInflow *stray);
