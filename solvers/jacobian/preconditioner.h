// The first-order Jacobian of a level, solved: by the sweep, with a correction where flow enters without data.
//
// At such a face the equation differences downwind, which a sweep cannot relax. But the face and the plane inside it
// share their normal difference z, so subtracting their equations leaves one for z alone, which is upwind. A first
// sweep solves that, and a second the rest with z known.
#pragma once

#include <petscsnes.h>

#include "solvers/jacobian/level.h"

typedef struct HjPreconditioner_ *HjPreconditioner;

/// The level must outlive it. Release with HjPreconditionerDestroy().
PetscErrorCode HjPreconditionerCreate(HjLevel level, HjPreconditioner *preconditioner);
PetscErrorCode HjPreconditionerDestroy(HjPreconditioner *preconditioner);

/// Call after each HjLevelLinearise(). Collective.
PetscErrorCode HjPreconditionerUpdate(HjPreconditioner preconditioner);

/// From now on, copy the first solution after each update into `first`, and make it good enough to be a step by
/// itself. `first` must outlive the preconditioner.
void HjPreconditionerKeepFirst(HjPreconditioner preconditioner, Vec first);

/// Make a PC apply whichever preconditioner `*preconditioner` then is.
PetscErrorCode HjPreconditionerAttach(PC pc, HjPreconditioner *preconditioner);

/// Whether PETSc's options have left that in place.
PetscErrorCode HjPreconditionerIsAttached(SNES snes, bool *is_attached);
