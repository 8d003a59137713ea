#include "flow/stepper.h"

#include "flow/ode.h"

#define HUGE_VALUE 1e100 // Beyond it, PETSc's error norms could overflow.

struct HjStepper_ {
  int size;
  const HjRiccati *riccati;
  HjOde ode;
  Vec tolerances;
  Mat jacobian;
  HjLanes *state;
  const bool *is_moving;
  HjLanes *work[3]; // For the Jacobian: a shifted state, and the rates with and without the shift.
};

// Tracers move at different paces, so that they do not all step over the same narrow feature. One whose formulas are
// undefined, as they may be outside the box, stands still.
static void GetRates(HjStepper self, const HjLanes state[], HjLanes rates[]) {
  const HjLanes *values = HjBatchMapApply(self->riccati->rates, state);
  HjLanes paces, sizes = {0};
  for (int k = 0; k < self->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) sizes[i] += fabs(values[k][i]);
  for (int i = 0; i < HJ_TRACERS; i++) paces[i] = self->is_moving[i] && sizes[i] < HUGE_VALUE ? 1 - 0.03 * (i % 11) : 0;
  for (int k = 0; k < self->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) rates[k][i] = paces[i] > 0 ? paces[i] * values[k][i] : 0;
}

static void GetFlatRates(void *context, double parameter, const double state[], double rates[]) {
  (void)parameter;
  GetRates(context, (const HjLanes *)state, (HjLanes *)rates);
}

// The implicit form, since PETSc's Rosenbrock methods leave the Jacobian of a right-hand side out.
static PetscErrorCode FormResidual(TS ts, PetscReal parameter, Vec state, Vec derivative, Vec residual, void *ode) {
  PetscFunctionBeginUser;
  PetscCall(HjOdeFormRates(ts, parameter, state, residual, ode));
  PetscCall(VecAYPX(residual, -1, derivative));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Tracers are independent, so one difference gives a column of every tracer's block. Row k * HJ_TRACERS + i stores the
// columns of tracer i in order.
static void FillJacobian(HjStepper self, const HjLanes state[], double diagonal, double entries[]) {
  HjLanes *shifted = self->work[0], *rates = self->work[1], *shifted_rates = self->work[2];
  memcpy(shifted, state, (size_t)self->size * sizeof *state);
  GetRates(self, state, rates);
  const HjLanes *scales = HjBatchMapApply(self->riccati->scales, state);
  for (int j = 0; j < self->size; j++) {
    HjLanes shifts;
    for (int i = 0; i < HJ_TRACERS; i++) {
      const double scale = scales[j][i] > 0 && scales[j][i] < HUGE_VALUE ? scales[j][i] : 1;
      shifts[i] = PETSC_SQRT_MACHINE_EPSILON * (fabs(state[j][i]) + scale);
      shifted[j][i] += shifts[i];
    }
    GetRates(self, shifted, shifted_rates);
    memcpy(shifted[j], state[j], sizeof *state);
    for (int k = 0; k < self->size; k++)
      for (int i = 0; i < HJ_TRACERS; i++)
        entries[(k * HJ_TRACERS + i) * self->size + j] =
            (j == k ? diagonal : 0) - (shifted_rates[k][i] - rates[k][i]) / shifts[i];
  }
}

static PetscErrorCode FormJacobian(TS ts, PetscReal parameter, Vec state, Vec derivative, PetscReal diagonal,
                                   Mat jacobian, Mat same, void *context) {
  PetscFunctionBeginUser;
  (void)ts, (void)parameter, (void)derivative, (void)same;
  const double *input;
  double *entries;
  PetscCall(VecGetArrayRead(state, &input));
  PetscCall(MatSeqAIJGetArray(jacobian, &entries));
  FillJacobian(context, (const HjLanes *)input, diagonal, entries);
  PetscCall(MatSeqAIJRestoreArray(jacobian, &entries));
  PetscCall(VecRestoreArrayRead(state, &input));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakeImplicit(HjStepper self) {
  PetscFunctionBeginUser;
  const int rows = self->size * HJ_TRACERS;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, rows, rows, self->size, NULL, &self->jacobian));
  for (int row = 0; row < rows; row++)
    for (int j = 0; j < self->size; j++)
      PetscCall(MatSetValue(self->jacobian, row, j * HJ_TRACERS + row % HJ_TRACERS, 0, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(self->jacobian, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(self->jacobian, MAT_FINAL_ASSEMBLY));
  PetscCall(PetscMalloc3(self->size, &self->work[0], self->size, &self->work[1], self->size, &self->work[2]));

  KSP ksp;
  SNES snes;
  PC pc;
  PetscCall(TSSetType(self->ode.ts, TSROSW));
  PetscCall(TSSetIFunction(self->ode.ts, NULL, FormResidual, &self->ode));
  PetscCall(TSSetIJacobian(self->ode.ts, self->jacobian, self->jacobian, FormJacobian, self));
  PetscCall(TSSetMaxSNESFailures(self->ode.ts, -1));
  PetscCall(TSGetSNES(self->ode.ts, &snes));
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCILU)); // It is exact, since the blocks are full.
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStepperCreate(const HjFlow *flow, const HjRiccati *riccati, bool is_stiff, HjStepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(stepper));
  HjStepper self = *stepper;
  *self =
      (struct HjStepper_){.size = flow->size, .riccati = riccati, .ode = {.get_rates = GetFlatRates, .context = self}};
  PetscCall(HjOdeSetUp(&self->ode, is_stiff ? "caustic_stiff_" : "caustic_", is_stiff ? NULL : TSRK5DP,
                       self->size * HJ_TRACERS, NULL));
  PetscCall(VecDuplicate(self->ode.solution, &self->tolerances));
  if (is_stiff) PetscCall(MakeImplicit(self));
  PetscCall(TSSetMaxStepRejections(self->ode.ts, 30));
  PetscCall(TSSetFromOptions(self->ode.ts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStepperDestroy(HjStepper *stepper) {
  PetscFunctionBeginUser;
  HjStepper self = *stepper;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjOdeDestroy(&self->ode));
  PetscCall(MatDestroy(&self->jacobian));
  PetscCall(VecDestroy(&self->tolerances));
  PetscCall(PetscFree3(self->work[0], self->work[1], self->work[2]));
  PetscCall(PetscFree(*stepper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetTolerances(HjStepper self, double tolerance) {
  PetscFunctionBeginUser;
  const HjLanes *scales = HjBatchMapApply(self->riccati->scales, self->state);
  double *values;
  PetscCall(VecGetArrayWrite(self->tolerances, &values));
  for (int k = 0; k < self->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) values[k * HJ_TRACERS + i] = tolerance * fmin(scales[k][i], HUGE_VALUE);
  PetscCall(VecRestoreArrayWrite(self->tolerances, &values));
  PetscCall(TSSetTolerances(self->ode.ts, tolerance, self->tolerances, tolerance, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStepperStart(HjStepper stepper, HjAccuracy accuracy, const bool is_moving[], HjLanes state[]) {
  PetscFunctionBeginUser;
  stepper->state = state;
  stepper->is_moving = is_moving;
  PetscCall(SetTolerances(stepper, accuracy.tolerance));
  PetscCall(HjOdeLimitSteps(&stepper->ode, 0, accuracy.longest_step));
  PetscCall(HjOdeStart(&stepper->ode, 0, accuracy.longest_step / 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStepperAdvance(HjStepper stepper, bool is_changed, double *length) {
  PetscFunctionBeginUser;
  double start, end;
  // PETSc's norms refuse what is not finite, even in a tracer that stands still.
  for (int k = 0; k < stepper->size && is_changed; k++)
    for (int i = 0; i < HJ_TRACERS; i++)
      if (!(fabs(stepper->state[k][i]) < HUGE_VALUE)) stepper->state[k][i] = 0;
  if (is_changed) PetscCall(TSRestartStep(stepper->ode.ts));
  PetscCall(TSGetTime(stepper->ode.ts, &start));
  PetscCall(VecPlaceArray(stepper->ode.solution, stepper->state[0]));
  PetscCall(TSStep(stepper->ode.ts));
  PetscCall(VecResetArray(stepper->ode.solution));
  PetscCall(TSGetTime(stepper->ode.ts, &end));
  *length = end - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}
