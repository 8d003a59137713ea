// A problem's equation at one node, in terms of one-sided slopes, compiled into a kernel.
#pragma once

#include "kernel/kernel.h"
#include "meshes/grid.h"
#include "problem/problem.h"
#include "solvers/stencils/evolution.h"
#include "solvers/stencils/steady.h"

typedef struct {
  HjProblem problem;
  int order;
  bool has_inflection; ///< See HjHamiltonianHasInflection().
  HjKernel kernel;
  union {
    const HjSteadyKernel *steady;
    const HjEvolutionKernel *evolution;
  } calls;
} HjScheme;

/// Compile or load the steady kernel for `grid` and its coarser levels. Collective. Release with HjSchemeDestroy().
PetscErrorCode HjSchemeCreateSteady(HjProblem problem, HjGrid grid, int order, HjScheme *scheme);

/// The same for stepping in time.
PetscErrorCode HjSchemeCreateEvolution(HjProblem problem, HjGrid grid, int order, HjScheme *scheme);
PetscErrorCode HjSchemeDestroy(HjScheme *scheme);

/// What either kernel needs of this rank's block, without the faces' data. Release with HjBlockDestroy().
PetscErrorCode HjBlockCreate(const HjScheme *scheme, HjGrid grid, HjBlock *block);
PetscErrorCode HjBlockDestroy(HjBlock *block);
