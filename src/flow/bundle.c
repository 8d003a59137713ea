#include "flow/bundle.h"

#include <float.h>

#include "flow/ode.h"

// A rate that is not finite becomes WILD_RATE, which gets the step rejected: PETSc's norms would raise an error.
#define WILD_RATE 1e150
#define LARGEST_STATE 1e100

// Steps have collapsed if this many cover less than this share of the duration.
enum { STALL_STEPS = 5000 };
#define STALL_SHARE 1e-5

// A TS for the paths from `first` on. Its clock runs from 0 to the longest duration, and each path has its own pace.
typedef struct {
  HjBundle bundle;
  int first, count;
  HjOde ode;
  Vec accepted, tolerances;
  double *values, **rows; // The solution's array, and its rows.
  const double **stage;   // The rows of a stage, and of its rates.
  double **rates;
  double tolerance, first_step;
  HjStepLimits given;  // By PETSc's options.
  PetscInt most_steps; // The same, for each path.
  bool is_changed;     // Since the last step.
} Engine;

struct HjBundle_ {
  HjBundleRecipe recipe;
  Engine all, lone; // The second locates stops, and finds out which path fails.
  double *const *state;
  const double *const *scales;
  double clock, longest;
  double *paces, *margins, *column;
  PetscInt *steps;
  HjStepLimits *limits;
  HjPathStatus *statuses;
};

static void ApplyPaces(size_t count, const double *restrict paces, double *restrict rates) {
  for (size_t i = 0; i < count; i++) rates[i] = paces[i] * (fabs(rates[i]) < WILD_RATE ? rates[i] : WILD_RATE);
}

static void GetRates(void *context, double clock, const double state[], double rates[]) {
  (void)clock;
  Engine *engine = context;
  const HjBundleRecipe *recipe = &engine->bundle->recipe;
  const double *paces = engine->bundle->paces + engine->first;
  const size_t count = (size_t)engine->count;
  for (int k = 0; k < recipe->size; k++) {
    engine->stage[k] = state + k * count;
    engine->rates[k] = rates + k * count;
  }
  recipe->get_rates(recipe->context, engine->first, engine->count, engine->stage, engine->rates);
  for (int k = 0; k < recipe->size; k++) ApplyPaces(count, paces, engine->rates[k]);
}

// TSRK takes back a rejected step by subtracting it, which loses the state's digits if that step was wild.
static PetscErrorCode RestoreState(TS ts, PetscReal stage_time) {
  PetscFunctionBeginUser;
  Engine *engine;
  PetscReal clock;
  PetscCall(TSGetApplicationContext(ts, &engine));
  PetscCall(TSGetTime(ts, &clock));
  if (stage_time == clock) PetscCall(VecCopy(engine->accepted, engine->ode.solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The maximum norm is the default, since in a mean one path's error would hide. Only an option sets it.
static PetscErrorCode ReadOptions(TS ts, const char *prefix) {
  PetscFunctionBeginUser;
  char norm[PETSC_MAX_OPTION_NAME];
  PetscBool is_given;
  PetscCall(PetscSNPrintf(norm, sizeof norm, "-%sts_adapt_wnormtype", prefix ? prefix : ""));
  PetscCall(PetscOptionsHasName(NULL, NULL, norm, &is_given));
  if (!is_given) PetscCall(PetscOptionsSetValue(NULL, norm, "infinity"));
  PetscCall(TSSetFromOptions(ts));
  if (!is_given) PetscCall(PetscOptionsClearValue(NULL, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ConfigureTS(Engine *engine) {
  PetscFunctionBeginUser;
  const HjBundleRecipe *recipe = &engine->bundle->recipe;
  TS ts = engine->ode.ts;
  TSAdapt adapt;
  PetscCall(TSSetApplicationContext(ts, engine));
  PetscCall(TSSetPreStage(ts, RestoreState));
  PetscCall(TSSetTimeStep(ts, PETSC_MAX_REAL));
  PetscCall(TSSetMaxStepRejections(ts, 60));
  PetscCall(TSSetMaxSNESFailures(ts, -1));
  PetscCall(TSSetTolerances(ts, 0, NULL, recipe->tolerance, NULL));
  PetscCall(TSGetAdapt(ts, &adapt));
  PetscCall(TSAdaptSetStepLimits(adapt, 0, PETSC_MAX_REAL));
  PetscCall(ReadOptions(ts, recipe->prefix));
  PetscCall(TSAdaptGetStepLimits(adapt, &engine->given.shortest, &engine->given.longest));
  PetscCall(TSGetTimeStep(ts, &engine->first_step));
  PetscCall(TSGetMaxSteps(ts, &engine->most_steps));
  if (engine->most_steps < 0) engine->most_steps = INT_MAX;
  PetscCall(TSSetMaxSteps(ts, INT_MAX)); // The TS serves many bundles.
  double absolute;
  PetscCall(TSGetTolerances(ts, &absolute, NULL, &engine->tolerance, NULL));
  PetscCall(TSSetTolerances(ts, absolute, absolute > 0 ? NULL : engine->tolerances, engine->tolerance, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EngineDestroy(Engine *engine) {
  PetscFunctionBeginUser;
  PetscCall(HjOdeDestroy(&engine->ode));
  PetscCall(VecDestroy(&engine->accepted));
  PetscCall(VecDestroy(&engine->tolerances));
  PetscCall(PetscFree4(engine->values, engine->rows, engine->stage, engine->rates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EngineResize(HjBundle bundle, int count, Engine *engine) {
  PetscFunctionBeginUser;
  if (engine->count == count) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(EngineDestroy(engine));
  *engine = (Engine){.bundle = bundle, .count = count, .ode = {.get_rates = GetRates, .context = engine}};
  const int size = bundle->recipe.size, length = size * count;
  PetscCall(PetscCalloc4(length, &engine->values, size, &engine->rows, size, &engine->stage, size, &engine->rates));
  for (int k = 0; k < size; k++) engine->rows[k] = engine->values + (size_t)k * (size_t)count;
  PetscCall(HjOdeSetUp(&engine->ode, bundle->recipe.prefix, bundle->recipe.is_rough ? TSRK5DP : TSRK8VR, length,
                       engine->values));
  PetscCall(VecDuplicate(engine->ode.solution, &engine->tolerances));
  PetscCall(VecDuplicate(engine->ode.solution, &engine->accepted));
  PetscCall(ConfigureTS(engine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Take up the bundle's state at a reading of the clock. A path that has ended stands at zero, which is finite.
static PetscErrorCode EngineLoad(Engine *engine, int first, double clock, double step) {
  PetscFunctionBeginUser;
  HjBundle bundle = engine->bundle;
  double *tolerances;
  engine->first = first;
  engine->is_changed = true;
  PetscCall(VecGetArrayWrite(engine->tolerances, &tolerances));
  for (int k = 0, n = 0; k < bundle->recipe.size; k++)
    for (int path = first; path < first + engine->count; path++, n++) {
      engine->values[n] = bundle->statuses[path] == HJ_PATH_MOVING ? bundle->state[k][path] : 0;
      tolerances[n] = engine->tolerance * (bundle->scales ? fmin(bundle->scales[k][path], LARGEST_STATE) : 1);
    }
  PetscCall(VecRestoreArrayWrite(engine->tolerances, &tolerances));
  PetscCall(HjOdeStart(&engine->ode, clock, fmin(step, engine->first_step)));
  PetscCall(TSSetConvergedReason(engine->ode.ts, TS_CONVERGED_ITERATING));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The strictest limits of the moving paths. Returns whether there are any such paths.
static bool CombineLimits(const Engine *engine, HjStepLimits *limits) {
  HjBundle bundle = engine->bundle;
  bool is_moving = false;
  *limits = (HjStepLimits){.shortest = INFINITY, .longest = engine->given.longest};
  for (int path = engine->first; path < engine->first + engine->count; path++) {
    const double pace = fabs(bundle->paces[path]);
    if (pace == 0) continue;
    is_moving = true;
    limits->shortest = PetscMin(limits->shortest, bundle->limits[path].shortest / pace);
    limits->longest = PetscMin(limits->longest, bundle->limits[path].longest / pace);
  }
  limits->shortest = fmin(fmax(limits->shortest, engine->given.shortest), limits->longest / 2);
  return is_moving;
}

static bool HasReached(double clock, double target) { return target - clock <= 4 * DBL_EPSILON * target; }

// One of the equal steps that end at `target`. The clock stays as it is if the step fails.
static PetscErrorCode EngineStep(Engine *engine, HjStepLimits limits, double target, double *clock) {
  PetscFunctionBeginUser;
  TSConvergedReason reason;
  double step;
  PetscCall(HjOdeLimitSteps(&engine->ode, limits.shortest, limits.longest));
  PetscCall(TSGetTimeStep(engine->ode.ts, &step));
  const double num_steps = ceil((target - *clock) / fmin(step, limits.longest) - 1e-9);
  PetscCall(TSSetTimeStep(engine->ode.ts, (target - *clock) / fmax(num_steps, 1)));
  if (engine->is_changed) PetscCall(TSRestartStep(engine->ode.ts));
  engine->is_changed = false;
  PetscCall(VecCopy(engine->ode.solution, engine->accepted));
  PetscCall(TSStep(engine->ode.ts));
  PetscCall(TSGetConvergedReason(engine->ode.ts, &reason));
  if (reason < 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(TSGetTime(engine->ode.ts, clock));
  PetscInt num_taken;
  PetscCall(TSGetStepNumber(engine->ode.ts, &num_taken));
  if (engine == &engine->bundle->all) PetscCall(TSMonitor(engine->ode.ts, num_taken, *clock, engine->ode.solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void GetMargins(const Engine *engine, double margins[]) {
  const HjBundleRecipe *recipe = &engine->bundle->recipe;
  if (recipe->get_margins)
    recipe->get_margins(recipe->context, engine->first, engine->count, (const double *const *)engine->rows, margins);
}

// Copy a path from an engine into the bundle's column. Returns whether it is sound.
static bool ReadColumn(const Engine *engine, int path) {
  bool is_sound = true;
  for (int k = 0; k < engine->bundle->recipe.size; k++) {
    engine->bundle->column[k] = engine->rows[k][path - engine->first];
    is_sound &= fabs(engine->bundle->column[k]) < LARGEST_STATE;
  }
  return is_sound;
}

static void End(HjBundle self, int path, HjPathStatus status) {
  self->statuses[path] = status;
  self->paces[path] = 0;
  for (int k = 0; k < self->recipe.size; k++) self->all.rows[k][path] = 0;
  self->all.is_changed = true;
}

// The margin of a path, `length` after its accepted state. The lone engine is left there.
static PetscErrorCode LookAhead(HjBundle self, int path, double length, double *margin) {
  PetscFunctionBeginUser;
  HjStepLimits limits;
  PetscCall(EngineLoad(&self->lone, path, 0, self->longest));
  CombineLimits(&self->lone, &limits);
  for (double clock = 0, before = -1; clock > before && !HasReached(clock, length);) {
    before = clock;
    PetscCall(EngineStep(&self->lone, limits, length, &clock));
  }
  GetMargins(&self->lone, margin);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Find the zero of the margin within a step, by the Illinois method. TSEvent would cut the step of every path short.
static PetscErrorCode Stop(HjBundle self, int path, double length, double final_margin) {
  PetscFunctionBeginUser;
  PetscCall(EngineResize(self, 1, &self->lone));
  double kept = 0, kept_margin, latest = length, margin = final_margin;
  PetscCall(LookAhead(self, path, 0, &kept_margin));
  const double enough = 1e-10 * (kept_margin - margin);
  for (int n = 0; n < 30 && kept_margin * margin < 0 && (n == 0 || fabs(margin) > enough); n++) {
    const double trial = latest - margin * (latest - kept) / (margin - kept_margin), previous = margin;
    PetscCall(LookAhead(self, path, trial, &margin));
    if (margin * previous < 0) kept = latest;
    kept_margin = margin * previous < 0 ? previous : kept_margin / 2;
    latest = trial;
  }
  const bool is_sound = ReadColumn(&self->lone, path);
  for (int k = 0; k < self->recipe.size && is_sound; k++) self->state[k][path] = self->column[k];
  End(self, path, is_sound ? HJ_PATH_STOPPED : HJ_PATH_FAILED);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Make the column a path's state, after its review.
static void Accept(Engine *engine, int path) {
  HjBundle self = engine->bundle;
  const HjBundleRecipe *recipe = &self->recipe;
  if (recipe->review) recipe->review(recipe->context, path, self->column, &self->limits[path]);
  engine->is_changed |= self->limits[path].starts_afresh;
  for (int k = 0; k < recipe->size; k++) {
    double *value = &engine->rows[k][path - engine->first];
    engine->is_changed |= *value != self->column[k];
    *value = self->state[k][path] = self->column[k];
  }
}

static PetscErrorCode ConcludeStep(Engine *engine, double length) {
  PetscFunctionBeginUser;
  HjBundle self = engine->bundle;
  GetMargins(engine, self->margins + engine->first);
  for (int path = engine->first; path < engine->first + engine->count; path++) {
    if (self->paces[path] == 0) continue;
    if (self->steps[path]++ >= engine->most_steps) End(self, path, HJ_PATH_SPENT);
    else if (!ReadColumn(engine, path)) End(self, path, HJ_PATH_FAILED);
    else if (self->margins[path] < 0) PetscCall(Stop(self, path, length, self->margins[path]));
    else Accept(engine, path);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The clock falls short of the target if the steps fail or collapse.
static PetscErrorCode EngineRun(Engine *engine, double target, double *clock) {
  PetscFunctionBeginUser;
  HjStepLimits limits;
  double mark = *clock;
  for (size_t steps = 1; !HasReached(*clock, target) && CombineLimits(engine, &limits); steps++) {
    const double before = *clock;
    PetscCall(EngineStep(engine, limits, target, clock));
    if (*clock == before) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(ConcludeStep(engine, *clock - before));
    if (steps % STALL_STEPS != 0 || limits.shortest > 0) continue;
    if (*clock - mark < STALL_SHARE * engine->bundle->longest) PetscFunctionReturn(PETSC_SUCCESS);
    mark = *clock;
  }
  *clock = target;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjBundleAdvance(HjBundle bundle, double share) {
  PetscFunctionBeginUser;
  const double target = share * bundle->longest;
  PetscCall(EngineRun(&bundle->all, target, &bundle->clock));
  if (bundle->clock == target) PetscFunctionReturn(PETSC_SUCCESS);

  // Some path holds up the others, so each goes on by itself.
  PetscCall(EngineResize(bundle, 1, &bundle->lone));
  for (int path = 0; path < bundle->all.count; path++) {
    double clock = bundle->clock;
    PetscCall(EngineLoad(&bundle->lone, path, clock, target - clock));
    PetscCall(EngineRun(&bundle->lone, target, &clock));
    if (clock < target && bundle->statuses[path] == HJ_PATH_MOVING) End(bundle, path, HJ_PATH_FAILED);
  }
  PetscCall(EngineLoad(&bundle->all, 0, target, target - bundle->clock));
  bundle->clock = target;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FreePaths(HjBundle self) {
  return PetscFree6(self->paces, self->margins, self->limits, self->statuses, self->steps, self->column);
}

PetscErrorCode HjBundleStart(HjBundle bundle, int count, double *const state[], const double *const scales[],
                             const double durations[]) {
  PetscFunctionBeginUser;
  PetscCall(FreePaths(bundle));
  PetscCall(PetscCalloc6(count, &bundle->paces, count, &bundle->margins, count, &bundle->limits, count,
                         &bundle->statuses, count, &bundle->steps, bundle->recipe.size, &bundle->column));
  bundle->state = state;
  bundle->scales = scales;
  bundle->clock = bundle->longest = 0;
  for (int path = 0; path < count; path++) bundle->longest = fmax(bundle->longest, fabs(durations[path]));
  PetscCall(EngineResize(bundle, count, &bundle->all));
  PetscCall(EngineLoad(&bundle->all, 0, 0, bundle->longest > 0 ? bundle->longest / 16 : 1));
  GetMargins(&bundle->all, bundle->margins);
  for (int path = 0; path < count; path++) {
    bundle->paces[path] = durations[path] == 0 ? 0 : durations[path] / bundle->longest;
    bundle->limits[path] = (HjStepLimits){.longest = INFINITY};
    if (!ReadColumn(&bundle->all, path)) End(bundle, path, HJ_PATH_FAILED);
    else if (bundle->margins[path] < 0) End(bundle, path, HJ_PATH_STOPPED);
    else Accept(&bundle->all, path);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjPathStatus HjBundleGetStatus(HjBundle bundle, int path) { return bundle->statuses[path]; }

PetscErrorCode HjBundleCreate(const HjBundleRecipe *recipe, HjBundle *bundle) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(bundle));
  (*bundle)->recipe = *recipe;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjBundleDestroy(HjBundle *bundle) {
  PetscFunctionBeginUser;
  if (!*bundle) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(EngineDestroy(&(*bundle)->all));
  PetscCall(EngineDestroy(&(*bundle)->lone));
  PetscCall(FreePaths(*bundle));
  PetscCall(PetscFree(*bundle));
  PetscFunctionReturn(PETSC_SUCCESS);
}
