// A problem's equation at one node, in terms of one-sided slopes, compiled into a kernel.
#pragma once

#include "kernel/kernel.h"
#include "meshes/grid.h"
#include "solvers/hamiltonian.h"
#include "solvers/stencils/evolution.h"
#include "solvers/stencils/steady.h"
#include "solvers/survey.h"

/// Whether S is a first arrival from data, which the first-order scheme can march out from there.
typedef enum {
  HJ_MARCH_NONE,
  HJ_MARCH_EIKONAL,   ///< Each node follows from earlier ones, in closed form.
  HJ_MARCH_ITERATIVE, ///< Nodes may depend on each other, and Newton's method has to finish.
  HJ_MARCH_DISTANCE,  ///< The scheme is dissipative, and would creep. The distance from the data serves as a guess.
} HjMarchKind;

typedef struct {
  HjProblem problem;
  int order;
  bool has_inflection, is_convex; ///< See HjBends.
  HjMarchKind march;
  HjScales scales; ///< If it marches.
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
