#include "flow/ode.h"

PetscErrorCode HjOdeFormRates(TS ts, PetscReal time, Vec state, Vec rates, void *ode) {
  PetscFunctionBeginUser;
  (void)ts;
  const HjOde *self = ode;
  const double *input;
  double *output;
  PetscCall(VecGetArrayRead(state, &input));
  PetscCall(VecGetArrayWrite(rates, &output));
  self->get_rates(self->context, time, input, output);
  PetscCall(VecRestoreArrayWrite(rates, &output));
  PetscCall(VecRestoreArrayRead(state, &input));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjOdeSetUp(HjOde *ode, const char *prefix, TSRKType method, int length, double state[]) {
  PetscFunctionBeginUser;
  PetscCall(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, length, state, &ode->solution));
  PetscCall(TSCreate(PETSC_COMM_SELF, &ode->ts));
  PetscCall(TSSetOptionsPrefix(ode->ts, prefix));
  if (method) {
    PetscCall(TSSetType(ode->ts, TSRK));
    PetscCall(TSRKSetType(ode->ts, method));
    PetscCall(TSSetRHSFunction(ode->ts, NULL, HjOdeFormRates, ode));
  }
  PetscCall(TSSetSolution(ode->ts, ode->solution));
  PetscCall(TSSetMaxTime(ode->ts, PETSC_MAX_REAL / 2));
  PetscCall(TSSetExactFinalTime(ode->ts, TS_EXACTFINALTIME_STEPOVER));
  PetscCall(TSSetErrorIfStepFails(ode->ts, PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjOdeDestroy(HjOde *ode) {
  PetscFunctionBeginUser;
  PetscCall(TSDestroy(&ode->ts));
  PetscCall(VecDestroy(&ode->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjOdeStart(HjOde *ode, double time, double step) {
  PetscFunctionBeginUser;
  PetscCall(TSSetTime(ode->ts, time));
  PetscCall(TSSetTimeStep(ode->ts, step));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjOdeLimitSteps(HjOde *ode, double shortest, double longest) {
  PetscFunctionBeginUser;
  TSAdapt adapt;
  PetscCall(TSGetAdapt(ode->ts, &adapt));
  PetscCall(TSAdaptSetStepLimits(adapt, shortest, longest));
  PetscFunctionReturn(PETSC_SUCCESS);
}
