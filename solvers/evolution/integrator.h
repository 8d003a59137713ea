// Steps for a rate of change: by the fused integrator or any of PETSc's, each with a safe automatic step.
#pragma once

#include "checkpoint/archive.h"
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

/// The same for a convergence study: steps are at most `longest` and under no error control, and unless the user has
/// chosen a type, it is of the scheme's order where that is safe.
PetscErrorCode HjIntegratorCreateForStudy(HjRate rate, Vec state, double longest, HjIntegrator *integrator);

/// One of the leader's type that reaches each goal in as few steps as are stable. It prints nothing, whatever the
/// options, and leaves it to the leader to refuse a problem. It can be archived if the leader can.
PetscErrorCode HjIntegratorCreateFollower(HjIntegrator leader, HjRate rate, Vec state, HjIntegrator *integrator);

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

/// Give back what memory it can until the next step.
PetscErrorCode HjIntegratorRest(HjIntegrator integrator);

/// After the start: about how many steps the whole range would take at the present speeds.
double HjIntegratorForecastSteps(HjIntegrator integrator);

/// The order of its steps.
PetscErrorCode HjIntegratorGetOrder(HjIntegrator integrator, int *order);

TS HjIntegratorGetTS(HjIntegrator integrator);
const HjPosition *HjIntegratorGetPosition(HjIntegrator integrator);
