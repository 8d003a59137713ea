// A TS for a rate of change: the fused integrator by default, or any of PETSc's, each with a safe automatic step.
#pragma once

#include "solvers/evolution/fused.h"

typedef struct HjIntegrator_ *HjIntegrator;

/// Read PETSc's options. Collective. Release with HjIntegratorDestroy(), also after a failure.
PetscErrorCode HjIntegratorCreate(HjRate rate, HjIntegrator *integrator);
PetscErrorCode HjIntegratorDestroy(HjIntegrator *integrator);

/// Constrain the initial state and choose the first step. Says whether the rate of change there is finite. Collective.
PetscErrorCode HjIntegratorStart(HjIntegrator integrator, double progress, Vec state, bool *is_finite);

/// Step to `progress`. Afterwards the TS tells whether it got there. Collective.
PetscErrorCode HjIntegratorAdvance(HjIntegrator integrator, double progress, Vec state);

TS HjIntegratorGetTS(HjIntegrator integrator);

/// Whether the flow has so far entered through a face where no data binds.
bool HjIntegratorHasSeenInflow(HjIntegrator integrator, int axis, HjSide side);
