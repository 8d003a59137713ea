// The first-order Jacobian of a level, solved: by the sweep, with a correction where flow enters without data.
//
// At such a face the equation differences downwind, which a sweep cannot relax. But the face and the plane inside it
// share their normal difference z, so subtracting their equations leaves one for z alone, which is upwind. A first
// sweep solves that, and a second the rest with z known.
#pragma once

#include "solvers/level.h"

typedef struct HjPreconditioner_ *HjPreconditioner;

/// The level must outlive it. Release with HjPreconditionerDestroy().
PetscErrorCode HjPreconditionerCreate(HjLevel level, HjPreconditioner *preconditioner);
PetscErrorCode HjPreconditionerDestroy(HjPreconditioner *preconditioner);

/// Call after each HjLevelLinearise(). Collective.
PetscErrorCode HjPreconditionerUpdate(HjPreconditioner preconditioner);

/// Collective.
PetscErrorCode HjPreconditionerApply(HjPreconditioner preconditioner, Vec rhs, Vec solution);
