// Steps for a rate of change: by the fused integrator or any of PETSc's, each with a safe automatic step.
#pragma once

#include "io/archive.h"
#include "solvers/evolution/fused.h"

#define HJ_FACE_BIT(axis, side) (1 << (2 * (axis) + (side)))

typedef struct HjIntegrator_ *HjIntegrator;

/// Where the last complete step ended, and what it took to get there.
typedef struct {
  double progress;
  double step; ///< That PETSc's error control proposes next.
  int steps, nonlinear_iterations, linear_iterations;
  int inflow_faces; ///< The HJ_FACE_BIT() of each face through which flow has entered where no data binds.
} HjPosition;

/// Called on all ranks where HjIntegratorArchive() may be: with `has_stepped` after each step that leaves the goal of
/// HjIntegratorAdvance() ahead, and without it within implicit steps. `must_stop` ends the integration for good.
typedef PetscErrorCode HjPollFn(void *context, bool has_stepped, bool *must_stop);

/// Read PETSc's options. The integrator works on `state`, which must outlive it. Collective. Release with
/// HjIntegratorDestroy(), also after a failure.
PetscErrorCode HjIntegratorCreate(HjRate rate, Vec state, HjIntegrator *integrator);
PetscErrorCode HjIntegratorDestroy(HjIntegrator *integrator);

/// Prepare for checkpoints, before starting or loading. Refuses a method that cannot be resumed exactly. Collective.
PetscErrorCode HjIntegratorSetPoll(HjIntegrator integrator, HjPollFn *poll, void *context);

/// Constrain the initial state and choose the first step. Says whether the rate of change there is finite. Collective.
PetscErrorCode HjIntegratorStart(HjIntegrator integrator, double progress, bool *is_finite);

/// After the start, print a line if another type would take far fewer steps. Collective.
PetscErrorCode HjIntegratorAdvise(HjIntegrator integrator, PetscViewer viewer);

/// Save or load all that the steps from its position on depend on, the state included. Collective.
PetscErrorCode HjIntegratorArchive(HjIntegrator integrator, HjArchive archive);

/// After loading, this takes the place of HjIntegratorStart(). Collective.
PetscErrorCode HjIntegratorResume(HjIntegrator integrator);

/// Step to `progress`. Afterwards the TS tells whether it got there. Collective.
PetscErrorCode HjIntegratorAdvance(HjIntegrator integrator, double progress);

TS HjIntegratorGetTS(HjIntegrator integrator);
const HjPosition *HjIntegratorGetPosition(HjIntegrator integrator);
