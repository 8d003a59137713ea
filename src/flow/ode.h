// A system of ODEs on a serial PETSc TS, with its rates as a function of plain arrays. The caller takes the steps, with
// TSStep(), and a step that fails raises no error.
#pragma once

#include <petscts.h>

#include "base/error.h"

typedef void HjRatesFn(void *context, double time, const double state[], double rates[]);

/// Fill in the first two members, and call HjOdeSetUp(). It must not move afterwards.
typedef struct {
  HjRatesFn *get_rates;
  void *context;
  TS ts;
  Vec solution;
} HjOde;

/// Create the TS, with a `prefix` for the options that it has yet to read. `method` is an explicit one, or NULL if the
/// caller sets another type. The solution borrows `state[length]`, or if that is NULL what VecPlaceArray() gives it.
/// Release with HjOdeDestroy().
PetscErrorCode HjOdeSetUp(HjOde *ode, const char *prefix, TSRKType method, int length, double state[]);
PetscErrorCode HjOdeDestroy(HjOde *ode);

/// The right-hand side as the TS calls it, with the HjOde as its context.
PetscErrorCode HjOdeFormRates(TS ts, PetscReal time, Vec state, Vec rates, void *ode);

/// Set the clock and the length of the next step.
PetscErrorCode HjOdeStart(HjOde *ode, double time, double step);

PetscErrorCode HjOdeLimitSteps(HjOde *ode, double shortest, double longest);
