// A problem's equation at one node, in terms of one-sided slopes, compiled into the steady kernel.
#pragma once

#include "kernel/kernel.h"
#include "meshes/grid.h"
#include "problem/problem.h"
#include "solvers/stencils/interface.h"

typedef struct {
  HjProblem problem;
  int order;
  HjKernel kernel;
  const HjSteadyKernel *calls;
} HjScheme;

/// Compile or load the kernel for grids like `grid` whose blocks have rows of at least `shortest_row` nodes.
/// Collective. Release with HjSchemeDestroy().
PetscErrorCode HjSchemeCreate(HjProblem problem, HjGrid grid, int order, int shortest_row, HjScheme *scheme);
PetscErrorCode HjSchemeDestroy(HjScheme *scheme);

/// A term of the problem's equation, negated if time runs backward: then the flow, too, is followed backward.
HjFormula HjAlongIntegration(HjProblem problem, HjFormula term);
