// The discrete steady equation on one grid: its residual and its Jacobian.
#pragma once

#include <petscmat.h>

#include "solvers/inflow.h"
#include "solvers/jacobian/cell.h"
#include "solvers/jacobian/patch.h"
#include "solvers/scheme.h"

typedef struct HjLevel_ {
  const HjScheme *scheme;
  HjGrid grid;
  int num_unknowns;
  HjBlock block; ///< Its `order` may be lowered between solves.
  HjHalo halo;
  HjInflow inflow;          ///< NULL at first order.
  HjLinearisation jacobian; ///< As HjLevelLinearise() left it.
  size_t num_segments;      ///< In the whole block.
  HjCell cell;              ///< NULL unless the energy is solved for.
  HjPatch patch; ///< While the caller sets this, the level's vectors and Jacobian are those of the patch alone.
} * HjLevel;

/// A small grid is solved in the plainest way, since it costs little.
static inline bool HjLevelIsLarge(HjLevel level) { return level->grid->num_global >= 100000; }

static inline const HjSpan *HjLevelGetSpans(HjLevel level) { return level->patch ? level->patch->spans : NULL; }

/// For a problem that is stepped in time, the caller sets the faces' data.
/// The scheme and the grid must outlive the level. Collective. Release with HjLevelDestroy().
PetscErrorCode HjLevelCreate(const HjScheme *scheme, HjGrid grid, HjLevel *level);
PetscErrorCode HjLevelDestroy(HjLevel *level);

PetscErrorCode HjLevelCreateVector(HjLevel level, Vec *vector);

/// Set the slopes at inflow from a state near the solution. They then stay fixed. Collective.
PetscErrorCode HjLevelFindInflowSlopes(HjLevel level, Vec state);

PetscErrorCode HjLevelFormResidual(HjLevel level, Vec state, Vec residual);

/// The energy of a cell problem's state, which is given a mean of zero.
PetscErrorCode HjLevelFindEnergy(HjLevel level, Vec state, double *energy);

/// With no `damping` the Jacobian is exact; see HjSteadyKernel.
PetscErrorCode HjLevelLinearise(HjLevel level, Vec state, double damping);

/// The Jacobian's action.
PetscErrorCode HjLevelMultiply(HjLevel level, Vec vector, Vec product);

/// Whether, by the latest Jacobian, characteristics enter through a face that is extrapolated. Collective.
PetscErrorCode HjLevelEntersWithoutData(HjLevel level, int axis, HjSide side, bool *enters);

/// An empty sparse matrix for HjLevelAssemble().
PetscErrorCode HjLevelCreateMatrix(HjLevel level, Mat *matrix);

/// The Jacobian with first-order differences, for PETSc's own preconditioners.
PetscErrorCode HjLevelAssemble(HjLevel level, Mat matrix);
