// Steps of a batch of tracers, on a serial PETSc TS. PETSc's options reach it with the prefix caustic_.
#pragma once

#include "flow/riccati.h"

typedef struct HjStepper_ *HjStepper;

/// A stiff stepper is linearly implicit. Release with HjStepperDestroy().
PetscErrorCode HjStepperCreate(const HjFlow *flow, const HjRiccati *riccati, bool is_stiff, HjStepper *stepper);
PetscErrorCode HjStepperDestroy(HjStepper *stepper);

typedef struct {
  double tolerance;    ///< Per step, relative to the scales of the state.
  double longest_step; ///< In the parameter of the rates.
} HjAccuracy;

/// Begin a run from `state`, of which only the lanes that are `is_moving` need be finite. Both arrays are borrowed:
/// steps advance the one, and the caller may change either between steps.
PetscErrorCode HjStepperStart(HjStepper stepper, HjAccuracy accuracy, const bool is_moving[], HjLanes state[]);

/// Take a step, and give its length, which is 0 if it failed. `is_changed` says that the caller changed an array.
PetscErrorCode HjStepperAdvance(HjStepper stepper, bool is_changed, double *length);
