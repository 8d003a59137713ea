#include "solvers/evolution/implicit.h"

#include "solvers/jacobian/preconditioner.h"

struct HjImplicit_ {
  HjRate rate;
  HjScheme scheme;
  HjLevel level;
  HjPreconditioner preconditioner;
  bool uses_sweep, is_idle;
  bool is_before_stages; // Of a step of TSARKIMEX, which until then passes the time of its last stage, or 0.

  // Where the Jacobian is taken.
  double progress;
  Vec base;
  Mat differences;
  Mat jacobian; // A shell around it. Newer PETSc scales the Jacobian, and only a plain shell forgets that on assembly.
};

static PetscErrorCode FormResidual(TS ts, PetscReal progress, Vec state, Vec derivative, Vec residual, void *context) {
  PetscFunctionBeginUser;
  HjImplicit implicit = context;
  if (implicit->is_before_stages) PetscCall(TSGetTime(ts, &progress));
  if (implicit->is_idle) PetscFunctionReturn(VecZeroEntries(residual));
  PetscCall(HjRateEvaluate(implicit->rate, progress, state, residual));
  PetscCall(VecAYPX(residual, -1, derivative));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The function whose differences give the Jacobian's action.
static PetscErrorCode FormShifted(void *context, Vec state, Vec value) {
  PetscFunctionBeginUser;
  HjImplicit implicit = context;
  PetscCall(HjRateEvaluate(implicit->rate, implicit->progress, state, value));
  PetscCall(VecAXPBY(value, implicit->level->block.shift, -1, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ApplyJacobian(Mat jacobian, Vec direction, Vec change) {
  PetscFunctionBeginUser;
  HjImplicit implicit;
  PetscCall(MatShellGetContext(jacobian, &implicit));
  PetscCall(MatMult(implicit->differences, direction, change));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FormJacobian(TS ts, PetscReal progress, Vec state, Vec derivative, PetscReal shift, Mat jacobian,
                                   Mat first_order, void *context) {
  PetscFunctionBeginUser;
  (void)derivative;
  HjImplicit implicit = context;
  if (implicit->is_before_stages) PetscCall(TSGetTime(ts, &progress));
  HjLevel level = implicit->level;
  implicit->progress = progress;
  level->block.shift = shift;
  // A node that follows data has no equation but the shift's. This weight only keeps pivots from vanishing.
  level->block.data_weight = 1e-6 * shift;
  HjTablesSetTime(&level->block.tables, implicit->rate->direction * progress);
  PetscCall(HjLevelLinearise(level, state, 0));
  PetscCall(HjPreconditionerUpdate(implicit->preconditioner));
  if (!implicit->uses_sweep) PetscCall(HjLevelAssemble(level, first_order));

  PetscCall(VecCopy(state, implicit->base));
  // PETSc's difference step is this times sqrt(1 + |state|), which suits only states of about size one.
  const double norm = implicit->rate->size * sqrt((double)level->grid->num_global);
  PetscCall(MatMFFDSetFunctionError(implicit->differences,
                                    PETSC_SQRT_MACHINE_EPSILON * (norm > 0 ? norm / sqrt(1 + norm) : 1)));
  PetscCall(MatMFFDSetBase(implicit->differences, implicit->base, NULL));
  PetscCall(MatAssemblyBegin(implicit->differences, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(implicit->differences, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyBegin(jacobian, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(jacobian, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetDefaults(HjImplicit implicit, TS ts) {
  PetscFunctionBeginUser;
  SNES snes;
  KSP ksp;
  PC pc;
  PetscCall(TSSetMaxSNESFailures(ts, INT_MAX)); // The step is shortened instead.
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(SNESSetTolerances(snes, PETSC_CURRENT, 1e-7, 1e-10, 20, PETSC_CURRENT));
  PetscCall(SNESGetKSP(snes, &ksp));
  // A Rosenbrock method has no Newton iteration to make up for a rough linear solve.
  PetscBool is_rosenbrock;
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSROSW, &is_rosenbrock));
  PetscCall(KSPSetTolerances(ksp, is_rosenbrock ? 1e-7 : 1e-4, PETSC_CURRENT, PETSC_CURRENT, 300));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(HjPreconditionerAttach(pc, &implicit->preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjImplicitCreate(HjRate rate, TS ts, HjImplicit *implicit) {
  PetscFunctionBeginUser;
  HjImplicit self;
  PetscCall(PetscNew(&self));
  self->rate = rate;
  *implicit = self;
  PetscCall(HjSchemeCreateSteady(rate->problem, rate->grid, 1, &self->scheme));
  PetscCall(HjLevelCreate(&self->scheme, rate->grid, &self->level));
  memcpy(self->level->block.faces, rate->block.faces, sizeof rate->block.faces);
  PetscCall(HjPreconditionerCreate(self->level, &self->preconditioner));

  PetscInt size;
  PetscCall(HjGridCreateVector(rate->grid, rate->problem->num_unknowns, &self->base));
  PetscCall(VecGetLocalSize(self->base, &size));
  PetscCall(MatCreateMFFD(rate->grid->comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, &self->differences));
  PetscCall(MatMFFDSetFunction(self->differences, FormShifted, self));
  PetscCall(MatCreateShell(rate->grid->comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, self, &self->jacobian));
  PetscCall(MatShellSetOperation(self->jacobian, MATOP_MULT, HJ_OPERATION(ApplyJacobian)));
  PetscCall(TSSetIFunction(ts, NULL, FormResidual, self));
  PetscCall(TSSetIJacobian(ts, self->jacobian, self->jacobian, FormJacobian, self));
  PetscCall(SetDefaults(self, ts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A Rosenbrock method freezes the Jacobian over its stages. If one of them fails, PETSc leaves it so for good.
static PetscErrorCode ThawJacobian(TS ts, PetscReal progress, PetscInt stage, Vec *results) {
  PetscFunctionBeginUser;
  (void)progress, (void)stage, (void)results;
  SNES snes;
  SNESConvergedReason reason;
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(SNESGetConvergedReason(snes, &reason));
  if (reason < 0) PetscCall(SNESSetLagJacobian(snes, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjImplicitSetUp(HjImplicit implicit, TS ts) {
  PetscFunctionBeginUser;
  SNES snes;
  Mat first_order;
  PetscInt lag;
  PetscBool is_rosenbrock;
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(SNESGetLagJacobian(snes, &lag));
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSROSW, &is_rosenbrock));
  if (is_rosenbrock && lag == 1) PetscCall(TSSetPostStage(ts, ThawJacobian));
  PetscCall(HjPreconditionerIsAttached(snes, &implicit->uses_sweep));
  if (implicit->uses_sweep) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjLevelCreateMatrix(implicit->level, &first_order));
  PetscCall(TSSetIJacobian(ts, implicit->jacobian, first_order, FormJacobian, implicit));
  PetscCall(MatDestroy(&first_order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginStage(TS ts, PetscReal progress) {
  PetscFunctionBeginUser;
  (void)progress;
  HjImplicit implicit;
  PetscCall(TSGetIFunction(ts, NULL, NULL, (void **)&implicit));
  implicit->is_before_stages = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForgetSlope(SNES snes, Vec guess, void *implicit) {
  (void)snes;
  return ((HjImplicit)implicit)->is_before_stages ? VecZeroEntries(guess) : PETSC_SUCCESS;
}

// Newer PETSc takes the first slope of TSARKIMEX from the last step, or after a restart solves for it from there.
PetscErrorCode HjImplicitBeginStep(HjImplicit implicit, TS ts) {
  PetscFunctionBeginUser;
  SNES snes;
  PetscBool is_additive;
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSARKIMEX, &is_additive));
  if (!is_additive || PETSC_VERSION_LT(3, 19, 0)) PetscFunctionReturn(PETSC_SUCCESS);
  implicit->is_before_stages = true;
  PetscCall(TSRestartStep(ts));
  PetscCall(TSSetPreStage(ts, BeginStage));
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(SNESSetComputeInitialGuess(snes, ForgetSlope, implicit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjImplicitSetIdle(HjImplicit implicit, bool is_idle) { implicit->is_idle = is_idle; }

PetscErrorCode HjImplicitAbandon(HjImplicit implicit, TS ts) {
  PetscFunctionBeginUser;
  SNES snes;
  KSP ksp;
  implicit->is_idle = true;
  PetscCall(TSMonitorCancel(ts)); // They would report the step as taken.
  PetscCall(TSGetSNES(ts, &snes));
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPSetTolerances(ksp, PETSC_CURRENT, PETSC_MAX_REAL, PETSC_CURRENT, PETSC_CURRENT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjImplicitDestroy(HjImplicit *implicit) {
  PetscFunctionBeginUser;
  HjImplicit self = *implicit;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatDestroy(&self->jacobian));
  PetscCall(MatDestroy(&self->differences));
  PetscCall(VecDestroy(&self->base));
  PetscCall(HjPreconditionerDestroy(&self->preconditioner));
  PetscCall(HjLevelDestroy(&self->level));
  PetscCall(HjSchemeDestroy(&self->scheme));
  PetscCall(PetscFree(*implicit));
  PetscFunctionReturn(PETSC_SUCCESS);
}
