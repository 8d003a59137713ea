// The default integrator, as a type of TS: the strong-stability-preserving Runge-Kutta method of four stages and third
// order, with each stage one pass of the kernel.
//
// It takes the longest stable step. Its embedded error estimate shortens that only for what changes much faster than
// the flow carries it, such as a quick forcing, or dust that starts from rest.
#pragma once

#include <petscts.h>

#include "solvers/evolution/rate.h"

/// Of cells, during a whole run. More means that a speed or a friction has no bound.
#define HJ_MOST_CROSSINGS 1e11

#define HJ_TS_FUSED "fused"

/// What an integrator knows of the next step.
typedef struct {
  HjRate rate;
  double longest;       ///< Whatever the state.
  double tolerance;     ///< The user's for the relative error of a step, or 0.
  double slack;         ///< The factor by which a step may exceed the usual share of the stable one; at most 1.1.
  double frequency;     ///< Of the last step: see HjStageReport.
  double accurate;      ///< The step that the last error estimate allows.
  HjStageReport report; ///< Of the last step.
} HjPace;

/// Make the type known to PETSc. Its TS needs an HjPace as its application context.
PetscErrorCode HjFusedRegister(void);

/// Give back the memory of the stages until the next step.
PetscErrorCode HjFusedRelease(TS ts);

/// The step that stability alone would choose.
double HjFusedGetStableStep(const HjPace *pace);

/// The longest step up to `step` that reaches the end of the TS's interval in equal steps.
PetscErrorCode HjLandStep(TS ts, double *step);

/// Print a line if friction at `state`, whose frequency the pace holds, makes steps far shorter than the flow does.
/// Collective.
PetscErrorCode HjFusedAdvise(const HjPace *pace, double progress, Vec state, PetscViewer viewer);
