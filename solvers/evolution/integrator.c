#include "solvers/evolution/integrator.h"

#include "base/options.h"
#include "formula/calculus.h"
#include "solvers/boundary.h"
#include "solvers/evolution/implicit.h"

// Step times frequency for integrators other than ours: safe for any of order three or more.
#define COURANT 0.75

// A problem whose formulas vary in time gets at least this many steps, so that they cannot vary unseen. It is prime, to
// keep out of step with them.
enum { MIN_STEPS = 37 };

struct HjIntegrator_ {
  HjPace pace; // First, so that the TS's application context is both.
  TS ts;
  HjImplicit implicit;
  bool is_fused, is_adaptive, has_own_step;
  Vec previous; // Of a tube under PETSc's integrators, which may overshoot.
  bool has_seen_inflow[HJ_MAX_AXES][2];
};

static bool VariesInTime(HjProblem problem, HjGrid grid) {
  HjFormula sum = HJ_ZERO;
  if (problem->equation == HJ_EQUATION_SCALAR) sum = problem->scalar.hamiltonian;
  for (int side = 0; side < 2; side++)
    if (problem->scalar.bounds[side].values)
      sum = HjBinary(problem->graph, HJ_OP_HYPOT, sum, problem->scalar.bounds[side].values[0]);
  for (int c = 0; c < problem->num_unknowns; c++) {
    if (problem->equation == HJ_EQUATION_SECTION)
      sum = HjBinary(problem->graph, HJ_OP_HYPOT, sum, problem->section.force[c]);
    for (int a = 0; a < grid->dim; a++) {
      if (problem->equation == HJ_EQUATION_SECTION)
        sum = HjBinary(problem->graph, HJ_OP_HYPOT, sum, problem->section.flow[a]);
      for (int side = 0; side < 2; side++) {
        const HjData *data = HjFaceGetData(problem, grid, a, side);
        if (data) sum = HjBinary(problem->graph, HJ_OP_HYPOT, sum, data->values[c]);
      }
    }
  }
  return HjDependsOn(problem->graph, sum, 1, &problem->time.variable);
}

static PetscErrorCode FormRate(TS ts, PetscReal progress, Vec state, Vec change, void *context) {
  (void)ts;
  return HjRateEvaluate(context, progress, state, change);
}

static PetscErrorCode MeasureSize(HjRate rate, Vec state) {
  PetscFunctionBeginUser;
  double least, greatest;
  PetscCall(VecMin(state, NULL, &least));
  PetscCall(VecMax(state, NULL, &greatest));
  HjRateSetSize(rate, HjRateGetSize(rate, least, greatest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Constrain(HjRate rate, double progress, Vec state) {
  PetscFunctionBeginUser;
  double *values;
  PetscCall(VecGetArray(state, &values));
  HjRateConstrain(rate, progress, values, values);
  PetscCall(VecRestoreArray(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ChooseStep(TS ts) {
  PetscFunctionBeginUser;
  HjIntegrator self;
  PetscCall(TSGetApplicationContext(ts, &self));
  double step = self->pace.longest;
  if (!self->implicit || (!self->is_adaptive && !self->has_own_step)) step = fmin(step, COURANT / self->pace.frequency);
  if (self->is_adaptive) {
    PetscReal proposed;
    PetscCall(TSGetTimeStep(ts, &proposed));
    step = fmin(step, proposed);
  }
  PetscCall(HjLandStep(ts, &step));
  PetscCall(TSSetTimeStep(ts, step));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// What the fused step does by itself. Touching the state restarts a multistep method, so that is done only at need.
static PetscErrorCode EndOtherStep(HjIntegrator self, double progress, Vec state) {
  PetscFunctionBeginUser;
  HjRate rate = self->pace.rate;
  const HjData *bounds = rate->problem->scalar.bounds;
  const double *values;
  PetscCall(MeasureSize(rate, state));
  if (self->previous) PetscCall(VecPointwiseMin(state, state, self->previous));
  PetscCall(VecGetArrayRead(state, &values));
  HjInflowUpdate(rate->inflow, values, rate->direction * progress, rate->size);
  int is_off = HjInflowGetMismatch(rate->inflow, values) > 1e-2 * rate->size / HjGridGetLongestAxis(rate->grid);
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_off, 1, MPI_INT, MPI_LOR, rate->grid->comm));
  if (is_off || bounds[HJ_LOWER].values || bounds[HJ_UPPER].values) PetscCall(Constrain(rate, progress, state));
  if (self->previous) PetscCall(VecCopy(state, self->previous));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The report at a state, without those of the trial states before it.
static PetscErrorCode Inspect(HjPace *pace, double progress, Vec state) {
  PetscFunctionBeginUser;
  Vec change;
  PetscCall(HjRateTakeReport(pace->rate, &pace->report));
  PetscCall(VecDuplicate(state, &change));
  PetscCall(HjRateEvaluate(pace->rate, progress, state, change));
  PetscCall(VecDestroy(&change));
  PetscCall(HjRateTakeReport(pace->rate, &pace->report));
  pace->frequency = pace->report.frequency;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndStep(TS ts) {
  PetscFunctionBeginUser;
  HjIntegrator self;
  PetscReal progress;
  Vec state;
  PetscCall(TSGetApplicationContext(ts, &self));
  PetscCall(TSGetTime(ts, &progress));
  PetscCall(TSGetSolution(ts, &state));
  HjPace *pace = &self->pace;
  if (!self->is_fused) {
    PetscCall(EndOtherStep(self, progress, state));
    PetscCall(Inspect(pace, progress, state));
  }
  // Speeds without bound would take steps without end.
  const double duration = fabs(pace->rate->problem->time.upper - pace->rate->problem->time.lower);
  if (pace->report.is_not_finite != 0 || (!self->implicit && pace->frequency * duration > 1e11))
    PetscFunctionReturn(TSSetConvergedReason(ts, TS_DIVERGED_STEP_REJECTED));
  PetscCall(HjRateCheckInflow(pace->rate, progress, &pace->report));
  for (int a = 0; a < pace->rate->grid->dim; a++)
    for (int side = 0; side < 2; side++)
      self->has_seen_inflow[a][side] |= pace->report.inflow[a][side] > 1e-4 * pace->frequency;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Without a step from the user, an implicit method chooses its own. Each family's estimate means something else, and
// its tolerance here leaves an error of a few millionths after a unit of time.
static PetscErrorCode SetImplicitControl(HjIntegrator self) {
  PetscFunctionBeginUser;
  TSAdapt adapt;
  PetscBool has_estimate, has_low_estimate, is_bdf;
  bool has_tolerance;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)self->ts, &has_estimate, TSARKIMEX, TSROSW, TSBDF, ""));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)self->ts, &has_low_estimate, TSBEULER, TSCN, TSTHETA, TSALPHA, ""));
  PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_rtol", "-ts_atol", NULL}, &has_tolerance));
  PetscCall(TSGetAdapt(self->ts, &adapt));
  const bool adapts = (has_estimate || has_low_estimate) && (has_tolerance || !self->has_own_step);
  PetscCall(TSAdaptSetType(adapt, adapts ? TSADAPTBASIC : TSADAPTNONE));
  PetscCall(PetscObjectTypeCompare((PetscObject)self->ts, TSBDF, &is_bdf));
  const double tolerance = has_low_estimate ? 1e-6 : is_bdf ? 2e-9 : 2e-8;
  PetscCall(TSSetTolerances(self->ts, tolerance, NULL, tolerance, NULL));
  PetscCall(TSSetMaxStepRejections(self->ts, 40));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetType(HjIntegrator self) {
  PetscFunctionBeginUser;
  HjRate rate = self->pace.rate;
  TS ts = self->ts;
  char type[64] = HJ_TS_FUSED;
  PetscBool is_fused, is_explicit, is_euler;
  PetscCall(HjFusedRegister());
  PetscCall(PetscOptionsGetString(NULL, NULL, "-ts_type", type, sizeof type, NULL));
  PetscCall(TSSetType(ts, type));
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, HJ_TS_FUSED, &is_fused));
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSEULER, &is_euler));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ts, &is_explicit, HJ_TS_FUSED, TSEULER, TSRK, TSSSP, TSGLEE, ""));
  PetscCheck(!is_euler || rate->scheme.order == 1, rate->grid->comm, HJ_ERROR_INPUT,
             "-ts_type euler is unstable at order %d; use -order 1, or another type", rate->scheme.order);
  self->is_fused = is_fused;
  if (!is_fused) PetscCall(TSSetPreStep(ts, ChooseStep));
  if (is_explicit) {
    TSAdapt adapt;
    PetscCall(TSSetRHSFunction(ts, NULL, FormRate, rate));
    PetscCall(TSSSPSetType(ts, TSSSPRK104)); // If it is that type at all, whose default is of second order.
    PetscCall(TSGetAdapt(ts, &adapt));
    PetscCall(TSAdaptSetType(adapt, TSADAPTNONE));
  } else {
    PetscCall(HjImplicitCreate(rate, ts, &self->implicit));
    PetscCall(SetImplicitControl(self));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOwnStep(HjIntegrator self, double *step) {
  PetscFunctionBeginUser;
  PetscBool has_old_name, has_new_name;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ts_dt", step, &has_old_name));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ts_time_step", step, &has_new_name));
  self->has_own_step = has_old_name || has_new_name;
  *step = fabs(*step);
  PetscCheck(*step > 0, self->pace.rate->grid->comm, HJ_ERROR_INPUT,
             "-ts_dt must not be 0; leave it out for an automatic step");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorCreate(HjRate rate, HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  HjIntegrator self;
  PetscCall(PetscNew(&self));
  self->pace = (HjPace){.rate = rate, .longest = INFINITY, .accurate = INFINITY};
  *integrator = self;
  bool has_range;
  PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_max_time", "-ts_init_time", NULL}, &has_range));
  PetscCheck(!has_range, rate->grid->comm, HJ_ERROR_INPUT,
             "-ts_max_time and -ts_init_time do not apply; change the range of time in %s", rate->problem->path);
  PetscCall(ReadOwnStep(self, &self->pace.longest));
  PetscCall(TSCreate(rate->grid->comm, &self->ts));
  PetscCall(TSSetApplicationContext(self->ts, self));
  PetscCall(TSSetPostStep(self->ts, EndStep));
  PetscCall(TSSetErrorIfStepFails(self->ts, PETSC_FALSE));
  PetscCall(TSSetExactFinalTime(self->ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(SetType(self));
  PetscCall(TSSetFromOptions(self->ts));
  if (self->implicit) PetscCall(HjImplicitSetUp(self->implicit, self->ts));

  TSAdapt adapt;
  PetscBool is_fixed;
  PetscCall(TSGetAdapt(self->ts, &adapt));
  PetscCall(PetscObjectTypeCompare((PetscObject)adapt, TSADAPTNONE, &is_fixed));
  self->is_adaptive = !is_fixed;
  // A step without any estimate of its error follows the grid, even where nothing moves.
  const bool is_blind = !self->is_fused && !self->is_adaptive;
  const int fewest = PetscMax(is_blind ? HjGridGetLongestAxis(rate->grid) : 1,
                              VariesInTime(rate->problem, rate->grid) ? MIN_STEPS : 1);
  if (!self->has_own_step) self->pace.longest = fabs(rate->problem->time.upper - rate->problem->time.lower) / fewest;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorDestroy(HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  if (!*integrator) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSDestroy(&(*integrator)->ts));
  PetscCall(HjImplicitDestroy(&(*integrator)->implicit));
  PetscCall(VecDestroy(&(*integrator)->previous));
  PetscCall(PetscFree(*integrator));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorStart(HjIntegrator integrator, double progress, Vec state, bool *is_finite) {
  PetscFunctionBeginUser;
  HjPace *pace = &integrator->pace;
  TS ts = integrator->ts;
  PetscCall(MeasureSize(pace->rate, state));
  PetscCall(Constrain(pace->rate, progress, state));
  PetscCall(Inspect(pace, progress, state));
  *is_finite = pace->report.is_not_finite == 0;
  PetscCall(HjRateCheckInflow(pace->rate, progress, &pace->report));
  PetscCall(TSSetTime(ts, progress));
  // An adaptive method trusts its first step, which must therefore be short.
  PetscCall(TSSetTimeStep(ts, fmin(pace->longest, COURANT / pace->frequency) * (integrator->is_adaptive ? 1e-2 : 1)));
  if (integrator->is_adaptive) {
    bool has_floor;
    PetscReal floor, tolerance;
    PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_atol", NULL}, &has_floor));
    PetscCall(TSGetTolerances(ts, &floor, NULL, &tolerance, NULL));
    if (!has_floor && pace->rate->size > 0)
      PetscCall(TSSetTolerances(ts, tolerance * pace->rate->size, NULL, tolerance, NULL));
  }
  if (pace->rate->problem->scalar.is_tube && !integrator->is_fused) {
    PetscCall(VecDuplicate(state, &integrator->previous));
    PetscCall(VecCopy(state, integrator->previous));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorAdvance(HjIntegrator integrator, double progress, Vec state) {
  PetscFunctionBeginUser;
  PetscCall(TSSetMaxTime(integrator->ts, progress));
  PetscCall(TSSolve(integrator->ts, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

TS HjIntegratorGetTS(HjIntegrator integrator) { return integrator->ts; }

bool HjIntegratorHasSeenInflow(HjIntegrator integrator, int axis, HjSide side) {
  return integrator->has_seen_inflow[axis][side];
}
