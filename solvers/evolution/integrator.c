#include "solvers/evolution/integrator.h"

#include "base/options.h"
#include "problem/traits.h"
#include "solvers/evolution/trail.h"

// Step times frequency for integrators other than ours: safe for any of order three or more.
#define COURANT 0.75
#define FEHLBERG_COURANT 1.0

// A coarser grid sees slightly other speeds, which should not cost it a further step.
#define FOLLOWER_SLACK 1.1

struct HjIntegrator_ {
  HjPace pace; // First, so that the TS's application context is both.
  HjChoice choice;
  Vec state;
  Vec previous; // Of a tube under PETSc's integrators, which may overshoot.

  HjPosition position;
  PetscInt nonlinear_counted, linear_counted; // How many of the TS's iterations the position has dealt with.
  HjTrail trail;                              // Of an implicit method that is polled.
  HjPollFn *poll;
  void *poll_context;
  bool is_stopped;
  PetscOptions own_options; // Of a follower.
};

static PetscErrorCode MeasureSize(HjRate rate, Vec state) {
  PetscFunctionBeginUser;
  double least, greatest;
  PetscCall(VecMin(state, NULL, &least));
  PetscCall(VecMax(state, NULL, &greatest));
  HjRateSetSize(rate, HjRateGetSize(rate, least, greatest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The size of the smallest unknown that is not zero, since they may differ in their units.
static PetscErrorCode MeasureLeastUnknown(HjRate rate, Vec state, double *least) {
  PetscFunctionBeginUser;
  const int m = rate->problem->num_unknowns;
  const double *values;
  double sizes[HJ_MAX_RANK] = {0};
  PetscCall(VecGetArrayRead(state, &values));
  for (int c = 0; c < m; c++)
    for (size_t node = 0; node < rate->grid->num_local; node++)
      sizes[c] = fmax(sizes[c], fabs(values[(size_t)c * rate->grid->num_local + node]));
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sizes, m, MPI_DOUBLE, MPI_MAX, rate->grid->comm));
  *least = rate->size;
  for (int c = 0; c < m; c++)
    if (sizes[c] > HJ_LEAST_UNKNOWN * rate->size) *least = fmin(*least, sizes[c]);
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

static PetscErrorCode BeginOtherStep(TS ts) {
  PetscFunctionBeginUser;
  HjIntegrator self;
  PetscCall(TSGetApplicationContext(ts, &self));
  const HjChoice *choice = &self->choice;
  double step = choice->longest;
  if (!choice->implicit || (!choice->is_adaptive && !choice->has_own_step))
    step = fmin(step, self->pace.slack * COURANT / self->pace.frequency);
  if (choice->is_adaptive) step = fmin(step, self->position.step);
  PetscCall(HjLandStep(ts, &step));
  PetscCall(TSSetTimeStep(ts, step));
  // Some Runge-Kutta methods would reuse their last stage, which saw the previous `size` and is in no checkpoint.
  PetscCall(choice->implicit ? HjImplicitBeginStep(choice->implicit, ts) : TSRestartStep(ts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// What the fused step does by itself. Touching the state restarts a multistep method, so that is done only at need.
static PetscErrorCode EndOtherStep(HjIntegrator self, double progress, Vec state, bool *is_touched) {
  PetscFunctionBeginUser;
  HjRate rate = self->pace.rate;
  const double *values;
  PetscCall(MeasureSize(rate, state));
  if (self->previous) PetscCall(VecPointwiseMin(state, state, self->previous));
  PetscCall(VecGetArrayRead(state, &values));
  HjInflowUpdate(rate->inflow, values, rate->direction * progress, rate->size);
  int is_off = HjInflowGetMismatch(rate->inflow, values) > 1e-2 * rate->size / HjGridGetLongestAxis(rate->grid);
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_off, 1, MPI_INT, MPI_LOR, rate->grid->comm));
  const bool must_constrain = is_off || HjProblemHasBounds(rate->problem);
  if (must_constrain) PetscCall(Constrain(rate, progress, state));
  *is_touched = must_constrain || self->previous;
  if (self->previous) PetscCall(VecCopy(state, self->previous));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Inspect(HjPace *pace, double progress, Vec state) {
  PetscFunctionBeginUser;
  PetscCall(HjRateInspect(pace->rate, progress, state, &pace->report));
  pace->frequency = pace->report.frequency;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Round-off can leave the last step short of its goal. One more, that tiny, would ruin a multistep method.
static PetscErrorCode CloseInterval(TS ts, double began) {
  PetscFunctionBeginUser;
  PetscReal now, end;
  PetscCall(TSGetTime(ts, &now));
  PetscCall(TSGetMaxTime(ts, &end));
  if (now >= end || end - now > 1e-10 * (now - began)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSSetTime(ts, end));
  PetscCall(TSSetConvergedReason(ts, TS_CONVERGED_TIME));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Note where the next step starts. It owes nothing to earlier ones if it `is_fresh`.
static PetscErrorCode Mark(HjIntegrator self, bool is_fresh) {
  PetscFunctionBeginUser;
  TS ts = self->choice.ts;
  HjPosition *position = &self->position;
  PetscInt steps, nonlinear, linear;
  PetscCall(TSGetTime(ts, &position->progress));
  PetscCall(TSGetTimeStep(ts, &position->step));
  PetscCall(TSGetStepNumber(ts, &steps));
  PetscCall(TSGetSNESIterations(ts, &nonlinear));
  PetscCall(TSGetKSPIterations(ts, &linear));
  position->steps = (int)steps;
  position->nonlinear_iterations += (int)(nonlinear - self->nonlinear_counted);
  position->linear_iterations += (int)(linear - self->linear_counted);
  self->nonlinear_counted = nonlinear;
  self->linear_counted = linear;
  if (self->trail) PetscCall(HjTrailExtend(self->trail, position->progress, self->state, is_fresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Poll(HjIntegrator self, bool has_stepped) {
  PetscFunctionBeginUser;
  if (!self->poll || self->is_stopped) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(self->poll(self->poll_context, has_stepped, &self->is_stopped));
  if (!self->is_stopped) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSSetConvergedReason(self->choice.ts, TS_CONVERGED_USER));
  if (self->choice.implicit) PetscCall(HjImplicitAbandon(self->choice.implicit, self->choice.ts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PollWithinStep(KSP ksp, PetscInt iteration, PetscReal norm, void *context) {
  (void)ksp, (void)iteration, (void)norm;
  return Poll(context, false);
}

static PetscErrorCode EndStep(TS ts) {
  PetscFunctionBeginUser;
  HjIntegrator self;
  PetscCall(TSGetApplicationContext(ts, &self));
  if (self->is_stopped) PetscFunctionReturn(PETSC_SUCCESS);
  HjPace *pace = &self->pace;
  PetscReal progress;
  bool is_touched = false;
  PetscCall(CloseInterval(ts, self->position.progress));
  PetscCall(TSGetTime(ts, &progress));
  if (!self->choice.is_fused) {
    PetscCall(EndOtherStep(self, progress, self->state, &is_touched));
    PetscCall(Inspect(pace, progress, self->state));
  }
  PetscCall(Mark(self, is_touched));
  // Speeds without bound would take steps without end.
  if (pace->report.is_not_finite != 0 ||
      (!self->choice.implicit && pace->frequency * HjRateGetDuration(pace->rate) > HJ_MOST_CROSSINGS))
    PetscFunctionReturn(TSSetConvergedReason(ts, TS_DIVERGED_STEP_REJECTED));
  if (!self->own_options) PetscCall(HjRateCheckInflow(pace->rate, progress, &pace->report));
  for (int a = 0; a < pace->rate->grid->dim; a++)
    for (int side = 0; side < 2; side++)
      if (pace->report.inflow[a][side] > 1e-4 * pace->frequency) self->position.inflow_faces |= HJ_FACE_BIT(a, side);

  TSConvergedReason reason;
  PetscCall(TSGetConvergedReason(ts, &reason));
  if (reason == TS_CONVERGED_ITERATING) PetscCall(Poll(self, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Choose(HjRate rate, HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(integrator));
  HjIntegrator self = *integrator;
  self->pace = (HjPace){.rate = rate, .slack = 1, .accurate = INFINITY};
  PetscCall(HjChoiceCreate(rate, &self->choice));
  if (self->choice.is_fused) PetscCall(PetscOptionsGetReal(NULL, NULL, "-ts_rtol", &self->pace.tolerance, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Attach(HjIntegrator self, Vec state) {
  PetscFunctionBeginUser;
  self->pace.longest = self->choice.longest;
  self->state = state;
  PetscCall(TSSetSolution(self->choice.ts, state));
  PetscCall(TSSetApplicationContext(self->choice.ts, self));
  PetscCall(TSSetPostStep(self->choice.ts, EndStep));
  if (self->choice.is_fused) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSSetPreStep(self->choice.ts, BeginOtherStep));
  if (self->pace.rate->problem->scalar.is_tube) PetscCall(VecDuplicate(state, &self->previous));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorCreate(HjRate rate, Vec state, HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  PetscCall(Choose(rate, integrator));
  PetscCall(Attach(*integrator, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From now on only stability shortens a step.
static PetscErrorCode FixStep(HjIntegrator self, double longest) {
  PetscFunctionBeginUser;
  TSAdapt adapt;
  PetscCall(TSGetAdapt(self->choice.ts, &adapt));
  PetscCall(TSAdaptSetType(adapt, TSADAPTNONE));
  self->choice.is_adaptive = false;
  self->choice.has_own_step = true;
  self->choice.longest = longest;
  self->pace.tolerance = INFINITY;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The fused method would need steps that fall as h^(5/3). It stays where the solution relies on its monotone stages.
static PetscErrorCode RaiseOrder(HjIntegrator self) {
  PetscFunctionBeginUser;
  HjRate rate = self->pace.rate;
  bool has_type;
  PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_type", NULL}, &has_type));
  if (has_type || rate->scheme.order < 5 || rate->scheme.has_inflection || rate->problem->scalar.is_tube ||
      HjProblemHasBounds(rate->problem))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSSetType(self->choice.ts, TSRK));
  PetscCall(TSRKSetType(self->choice.ts, TSRK5F));
  self->choice.is_fused = false;
  self->pace.slack = FEHLBERG_COURANT / COURANT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorCreateForStudy(HjRate rate, Vec state, double longest, HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  PetscCall(Choose(rate, integrator));
  HjIntegrator self = *integrator;
  PetscCall(RaiseOrder(self));
  if (self->choice.implicit) {
    // What Newton's method leaves adds up over the steps, and halving them does not show it.
    SNES snes;
    PetscCall(TSGetSNES(self->choice.ts, &snes));
    PetscCall(SNESSetTolerances(snes, PETSC_CURRENT, 1e-11, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT));
  }
  // Flow that starts from rest would otherwise be left in one step.
  const double crossing = HjRateGetDuration(rate) / (0.25 * HjGridGetLongestAxis(rate->grid));
  PetscCall(FixStep(self, fmin(longest, fmin(crossing, self->choice.longest))));
  PetscCall(Attach(self, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A database with only those options that name the leader's method.
static PetscErrorCode CopyMethodOptions(PetscOptions *options) {
  PetscFunctionBeginUser;
  static const char *const names[] = {"-ts_type",         "-ts_rk_type",     "-ts_ssp_type",  "-ts_ssp_nstages",
                                      "-ts_arkimex_type", "-ts_rosw_type",   "-ts_bdf_order", "-ts_theta_endpoint",
                                      "-ts_theta_theta",  "-ts_alpha_radius"};
  PetscCall(PetscOptionsCreate(options));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(names); k++) {
    const char *value;
    PetscBool is_given;
    PetscCall(PetscOptionsFindPair(NULL, NULL, names[k], &value, &is_given));
    if (is_given) PetscCall(PetscOptionsSetValue(*options, names[k], value));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorCreateFollower(HjIntegrator leader, HjRate rate, Vec state, HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  PetscOptions options;
  PetscCall(CopyMethodOptions(&options));
  PetscCall(PetscOptionsPush(options));
  const PetscErrorCode status = Choose(rate, integrator);
  PetscCall(PetscOptionsPop());
  HjIntegrator self = *integrator;
  self->own_options = options;
  PetscCall(status);
  self->pace.slack = FOLLOWER_SLACK;
  PetscCall(FixStep(self, HjRateGetDuration(rate)));
  PetscCall(Attach(self, state));
  int order;
  PetscCall(HjIntegratorGetOrder(leader, &order));
  PetscCall(TSBDFSetOrder(self->choice.ts, order)); // If it is that type at all.
  if (leader->trail) PetscCall(HjTrailCreate(&self->choice, state, &self->trail));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorDestroy(HjIntegrator *integrator) {
  PetscFunctionBeginUser;
  if (!*integrator) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjTrailDestroy(&(*integrator)->trail));
  PetscCall(HjChoiceDestroy(&(*integrator)->choice));
  PetscCall(VecDestroy(&(*integrator)->previous));
  PetscCall(PetscOptionsDestroy(&(*integrator)->own_options));
  PetscCall(PetscFree(*integrator));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorSetPoll(HjIntegrator integrator, HjPollFn *poll, void *context) {
  PetscFunctionBeginUser;
  PetscCall(HjChoiceRequireResumable(&integrator->choice));
  integrator->poll = poll;
  integrator->poll_context = context;
  if (!integrator->choice.implicit) PetscFunctionReturn(PETSC_SUCCESS);
  SNES snes;
  KSP ksp;
  PetscCall(TSGetSNES(integrator->choice.ts, &snes));
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPMonitorSet(ksp, PollWithinStep, integrator, NULL));
  PetscCall(HjTrailCreate(&integrator->choice, integrator->state, &integrator->trail));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorStart(HjIntegrator integrator, double progress, bool *is_finite) {
  PetscFunctionBeginUser;
  HjPace *pace = &integrator->pace;
  const HjChoice *choice = &integrator->choice;
  PetscCall(MeasureSize(pace->rate, integrator->state));
  PetscCall(Constrain(pace->rate, progress, integrator->state));
  PetscCall(Inspect(pace, progress, integrator->state));
  *is_finite = pace->report.is_not_finite == 0;
  if (!integrator->own_options) PetscCall(HjRateCheckInflow(pace->rate, progress, &pace->report));
  PetscCall(TSSetTime(choice->ts, progress));
  // An adaptive method trusts its first step, which must therefore be short.
  PetscCall(
      TSSetTimeStep(choice->ts, fmin(pace->longest, COURANT / pace->frequency) * (choice->is_adaptive ? 1e-2 : 1)));
  if (choice->is_adaptive) {
    bool has_floor;
    PetscReal floor, tolerance;
    PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_atol", NULL}, &has_floor));
    PetscCall(TSGetTolerances(choice->ts, &floor, NULL, &tolerance, NULL));
    double size;
    PetscCall(MeasureLeastUnknown(pace->rate, integrator->state, &size));
    if (!has_floor && size > 0) PetscCall(TSSetTolerances(choice->ts, tolerance * size, NULL, tolerance, NULL));
  }
  if (integrator->previous) PetscCall(VecCopy(integrator->state, integrator->previous));
  PetscCall(Mark(integrator, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorAdvise(HjIntegrator integrator, PetscViewer viewer) {
  PetscFunctionBeginUser;
  if (integrator->choice.is_fused)
    PetscCall(HjFusedAdvise(&integrator->pace, integrator->position.progress, integrator->state, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorArchive(HjIntegrator integrator, HjArchive archive) {
  PetscFunctionBeginUser;
  HjPosition *position = &integrator->position;
  HjPace *pace = &integrator->pace;
  PetscCall(HjArchiveNumbers(archive, "progress", 1, &position->progress));
  PetscCall(HjArchiveNumbers(archive, "proposed_step", 1, &position->step));
  PetscCall(HjArchiveInteger(archive, "steps", &position->steps));
  PetscCall(HjArchiveInteger(archive, "nonlinear_iterations", &position->nonlinear_iterations));
  PetscCall(HjArchiveInteger(archive, "linear_iterations", &position->linear_iterations));
  PetscCall(HjArchiveInteger(archive, "inflow_faces", &position->inflow_faces));
  PetscCall(HjArchiveNumbers(archive, "frequency", 1, &pace->frequency));
  PetscCall(HjArchiveNumbers(archive, "accurate_step", 1, &pace->accurate));
  PetscCall(HjArchiveNumbers(archive, "size", 1, &pace->rate->size));

  PetscReal floor, tolerance;
  PetscCall(TSGetTolerances(integrator->choice.ts, &floor, NULL, &tolerance, NULL));
  PetscCall(HjArchiveNumbers(archive, "absolute_tolerance", 1, &floor));
  PetscCall(TSSetTolerances(integrator->choice.ts, floor, NULL, tolerance, NULL));
  if (integrator->trail) PetscCall(HjTrailArchive(integrator->trail, pace->rate->grid, archive));
  else PetscCall(HjArchiveVector(archive, "state", pace->rate->grid, integrator->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorResume(HjIntegrator integrator) {
  PetscFunctionBeginUser;
  TS ts = integrator->choice.ts;
  HjRateSetSize(integrator->pace.rate, integrator->pace.rate->size);
  if (integrator->own_options) PetscCall(PetscOptionsPush(integrator->own_options));
  if (integrator->trail) PetscCall(HjTrailRetrace(integrator->trail, integrator->state));
  if (integrator->own_options) PetscCall(PetscOptionsPop());
  if (integrator->previous) PetscCall(VecCopy(integrator->state, integrator->previous));
  PetscCall(TSSetTime(ts, integrator->position.progress));
  PetscCall(TSSetTimeStep(ts, integrator->position.step));
  PetscCall(TSSetStepNumber(ts, integrator->position.steps));
  PetscCall(TSGetSNESIterations(ts, &integrator->nonlinear_counted));
  PetscCall(TSGetKSPIterations(ts, &integrator->linear_counted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjIntegratorAdvance(HjIntegrator integrator, double progress) {
  PetscFunctionBeginUser;
  PetscCall(TSSetMaxTime(integrator->choice.ts, HjLiteralTime(progress)));
  if (integrator->own_options) PetscCall(PetscOptionsPush(integrator->own_options));
  const PetscErrorCode status = TSSolve(integrator->choice.ts, integrator->state);
  if (integrator->own_options) PetscCall(PetscOptionsPop());
  PetscFunctionReturn(status);
}

PetscErrorCode HjIntegratorRest(HjIntegrator integrator) {
  return integrator->choice.is_fused ? HjFusedRelease(integrator->choice.ts) : PETSC_SUCCESS;
}

double HjIntegratorForecastSteps(HjIntegrator integrator) {
  const HjPace *pace = &integrator->pace;
  const double stable = integrator->choice.is_fused ? HjFusedGetStableStep(pace) : COURANT / pace->frequency;
  return ceil(HjRateGetDuration(pace->rate) / fmin(stable, pace->longest));
}

PetscErrorCode HjIntegratorGetOrder(HjIntegrator integrator, int *order) {
  PetscFunctionBeginUser;
  TS ts = integrator->choice.ts;
  PetscBool is_rk, is_bdf, is_first, is_second;
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSRK, &is_rk));
  PetscCall(PetscObjectTypeCompare((PetscObject)ts, TSBDF, &is_bdf));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ts, &is_first, TSEULER, TSBEULER, ""));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ts, &is_second, TSCN, TSTHETA, TSALPHA, ""));
  PetscInt found = is_first ? 1 : is_second ? 2 : 3; // The defaults of the other types have at least that.
  if (is_rk) PetscCall(TSRKGetOrder(ts, &found));
  if (is_bdf) PetscCall(TSBDFGetOrder(ts, &found));
  *order = (int)found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

TS HjIntegratorGetTS(HjIntegrator integrator) { return integrator->choice.ts; }

const HjPosition *HjIntegratorGetPosition(HjIntegrator integrator) { return &integrator->position; }
