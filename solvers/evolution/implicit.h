// What PETSc's implicit integrators need: the equation as a residual, its Jacobian's action, and the sweep.
//
// The action is a difference of the rate of change, so that it follows the WENO weights and the data of the faces. The
// preconditioner is the steady solver's, with the step's shift on its diagonal.
#pragma once

#include <petscts.h>

#include "solvers/evolution/rate.h"

typedef struct HjImplicit_ *HjImplicit;

/// Give `ts`, whose type is set, its functions and defaults; PETSc's options are to be read afterwards. Collective.
/// Release with HjImplicitDestroy(), also after a failure.
PetscErrorCode HjImplicitCreate(HjRate rate, TS ts, HjImplicit *implicit);
PetscErrorCode HjImplicitDestroy(HjImplicit *implicit);

/// Call once the options are read: PETSc's own preconditioners need an assembled matrix.
PetscErrorCode HjImplicitSetUp(HjImplicit implicit, TS ts);

/// While idle, any state satisfies the equation, so that a step takes no work.
void HjImplicitSetIdle(HjImplicit implicit, bool is_idle);

/// Let the step under way run out with no more work, to a result of no use. No further step can follow.
PetscErrorCode HjImplicitAbandon(HjImplicit implicit, TS ts);

/// Keep the coming step from using what the last has left in the TS, which is in no checkpoint.
PetscErrorCode HjImplicitBeginStep(HjImplicit implicit, TS ts);
