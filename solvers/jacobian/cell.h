// The cell problem, `energy: solve`, on one level.
//
// With F the scheme's residual at zero energy, the level solves F(S) - mean F(S) + mean S = 0. So S has zero mean, the
// energy is mean F(S), and Newton's method needs no further unknown. All calls are collective.
#pragma once

#include "meshes/grid.h"
#include "solvers/stencils/steady.h"

typedef struct HjCell_ {
  HjGrid grid;
  Vec weights;  ///< Of the mean.
  Vec response; ///< What the preconditioner makes of a constant, if `has_response`. Otherwise free for any use.
  bool has_response;
} * HjCell;

/// Release with HjCellDestroy().
PetscErrorCode HjCellCreate(HjGrid grid, HjCell *cell);
PetscErrorCode HjCellDestroy(HjCell *cell);

/// Turn the scheme's `image` of a `vector`, its residual or its Jacobian's action, into the level's. `mean` gets the
/// mean that is taken out, and may be NULL.
PetscErrorCode HjCellClose(HjCell cell, Vec vector, Vec image, double *mean);

/// Add to a Jacobian the steps in pseudo-time that HjSteadyKernel describes, from the level's residual in `response`.
PetscErrorCode HjCellDamp(HjCell cell, double damping, const HjLinearisation *jacobian);

/// Turn the preconditioner's `solution` for the scheme's Jacobian into that for the level's.
PetscErrorCode HjCellCorrect(HjCell cell, Vec rhs, Vec solution);
