#include "solvers/evolution/fused.h"

#include <petsc/private/tsimpl.h>

#include "base/memory.h"

// Steps aim at this share of the stable one, which leaves room for the speeds to grow.
#define SAFETY 0.9

// The error allowed in a step, relative to the solution's size: always, and besides that in a step at the stability
// limit, which then suits any wave of more than about 25 nodes. A scalar's error is a mean, and its kinks need room.
#define TOLERANCE 1e-6
#define SECTION_WAVE_TOLERANCE 1e-3
#define SCALAR_WAVE_TOLERANCE 1e-2

// A solution that is all round-off has errors of its own size, so the estimate may shorten a step only this much.
#define SHORTEST_SHARE (1. / 256)

// An implicit method pays once it saves this factor in steps.
#define IMPLICIT_COST 20

enum { MAX_ATTEMPTS = 24 };

typedef struct {
  double *stages[2];
} Fused;

// The limit on step times frequency: of monotonicity at first order, and of linear stability above.
static double GetCourantLimit(HjRate rate) { return rate->scheme.order == 1 ? 2 : 1.72; }

double HjFusedGetStableStep(const HjPace *pace) {
  return fmin(HjRateGetDuration(pace->rate), pace->slack * SAFETY * GetCourantLimit(pace->rate) / pace->frequency);
}

PetscErrorCode HjLandStep(TS ts, double *step) {
  PetscFunctionBeginUser;
  PetscReal now, end;
  PetscCall(TSGetTime(ts, &now));
  PetscCall(TSGetMaxTime(ts, &end));
  *step = (end - now) / fmax(1, ceil((end - now) / *step * (1 - 1e-9)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFusedAdvise(const HjPace *pace, double progress, Vec state, PetscViewer viewer) {
  PetscFunctionBeginUser;
  HjRate rate = pace->rate;
  const double duration = HjRateGetDuration(rate), steps_per_frequency = duration / (SAFETY * GetCourantLimit(rate));
  const double steps = steps_per_frequency * pace->frequency;
  // Flow that starts from rest is taken to cross the grid once.
  const double fewest = fmax(HjGridGetLongestAxis(rate->grid), duration / pace->longest);
  if (steps < IMPLICIT_COST * fewest || duration * pace->frequency > HJ_MOST_CROSSINGS)
    PetscFunctionReturn(PETSC_SUCCESS);
  double friction;
  PetscCall(HjRateMeasureFriction(rate, progress, state, &friction));
  if (pace->frequency > IMPLICIT_COST * (pace->frequency - friction))
    PetscCall(PetscViewerASCIIPrintf(
        viewer, "  Friction calls for about %.0f steps, far more than the flow; -ts_type arkimex may be much faster\n",
        steps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The new state ends up in the second stage array.
static PetscErrorCode RunStages(HjRate rate, double now, double step, const double state[], double *stages[2]) {
  PetscFunctionBeginUser;
  const double half = step / 2;
  PetscCall(HjRateRunStage(rate, now, state, &(HjStage){0, 1, half, NULL, stages[0], false}));
  PetscCall(HjRateRunStage(rate, now + half, stages[0], &(HjStage){0, 1, half, NULL, stages[1], false}));
  PetscCall(HjRateRunStage(rate, now + step, stages[1], &(HjStage){2. / 3, 1, half / 3, state, stages[0], false}));
  PetscCall(HjRateRunStage(rate, now + half, stages[0], &(HjStage){0, 1, half, state, stages[1], true}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The error of the step in the pace's report, relative to the solution. A section's unknowns may differ in their units.
static double GetRelativeError(const HjPace *pace) {
  HjRate rate = pace->rate;
  const HjStageReport *report = &pace->report;
  const double size = fmax(rate->size, HjRateGetSize(rate, -report->least_negated, report->greatest));
  if (size == 0) return 0;
  if (rate->problem->equation == HJ_EQUATION_SCALAR)
    return report->summed_error / (double)rate->grid->num_global / size;
  double error = 0;
  for (int c = 0; c < rate->problem->num_unknowns; c++)
    error = fmax(error, report->error[c] / fmax(report->size[c], HJ_LEAST_UNKNOWN * size));
  return error;
}

// Whether the step of the pace's report stands. Either way the pace learns from it.
static bool Judge(HjPace *pace, double step, double shortest) {
  HjRate rate = pace->rate;
  const HjStageReport *report = &pace->report;
  if (report->is_not_finite != 0 || !isfinite(report->frequency)) {
    pace->accurate = step / 4;
    return false;
  }
  const bool is_scalar = rate->problem->equation == HJ_EQUATION_SCALAR;
  const double courant = step * report->frequency / GetCourantLimit(rate);
  const double wave_tolerance = fmin(courant, 1) * (is_scalar ? SCALAR_WAVE_TOLERANCE : SECTION_WAVE_TOLERANCE);
  const double allowed = pace->tolerance > 0 ? pace->tolerance : TOLERANCE + wave_tolerance,
               error = GetRelativeError(pace);
  // An unstable step exaggerates the speeds.
  pace->frequency = fmin(report->frequency, 8 * GetCourantLimit(rate) / step + pace->frequency);
  pace->accurate = error > 0 ? fmax(shortest, step * fmax(0.2, SAFETY * cbrt(allowed / error))) : INFINITY;
  return courant <= 1 && (error <= 2 * allowed || step <= shortest);
}

static PetscErrorCode AllocateStages(TS ts) {
  PetscFunctionBeginUser;
  Fused *fused = ts->data;
  PetscInt size;
  PetscCall(VecGetLocalSize(ts->vec_sol, &size));
  for (int k = 0; k < 2; k++) PetscCall(HjLargeAllocate((size_t)size * sizeof(double), &fused->stages[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Step(TS ts) {
  PetscFunctionBeginUser;
  Fused *fused = ts->data;
  HjPace *pace;
  double *state;
  PetscCall(TSGetApplicationContext(ts, &pace));
  HjRate rate = pace->rate;
  const double duration = HjRateGetDuration(rate);
  if (!fused->stages[0]) PetscCall(AllocateStages(ts));
  PetscCall(VecGetArray(ts->vec_sol, &state));
  bool is_accepted = false;
  for (int attempt = 0; attempt < MAX_ATTEMPTS && !is_accepted; attempt++) {
    const double stable = HjFusedGetStableStep(pace);
    ts->time_step = fmin(fmin(stable, pace->accurate), pace->longest);
    PetscCall(HjLandStep(ts, &ts->time_step));
    PetscCall(RunStages(rate, ts->ptime, ts->time_step, state, fused->stages));
    PetscCall(HjRateTakeReport(rate, &pace->report));
    is_accepted = Judge(pace, ts->time_step, SHORTEST_SHARE * fmin(stable, duration / 8));
    if (!is_accepted) ts->reject++;
  }
  if (is_accepted) {
    ts->ptime = ts->max_time - ts->ptime < 1.5 * ts->time_step ? ts->max_time : ts->ptime + ts->time_step;
    HjRateSetSize(rate, HjRateGetSize(rate, -pace->report.least_negated, pace->report.greatest));
    HjRateConstrain(rate, ts->ptime, fused->stages[1], state);
  } else ts->reason = TS_DIVERGED_STEP_REJECTED;
  PetscCall(VecRestoreArray(ts->vec_sol, &state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFusedRelease(TS ts) {
  PetscFunctionBeginUser;
  Fused *fused = ts->data;
  for (int k = 0; k < 2; k++) PetscCall(HjLargeFree(&fused->stages[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(TS ts) {
  PetscFunctionBeginUser;
  PetscCall(HjFusedRelease(ts));
  PetscCall(PetscFree(ts->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Create(TS ts) {
  PetscFunctionBeginUser;
  Fused *fused;
  PetscCall(PetscNew(&fused));
  ts->data = fused;
  ts->default_adapt_type = TSADAPTNONE;
  ts->ops->step = Step;
  ts->ops->reset = HjFusedRelease;
  ts->ops->destroy = Destroy;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFusedRegister(void) { return TSRegister(HJ_TS_FUSED, Create); }
