#include "analysis/trace/paths.h"

#include "analysis/trace/history.h"
#include "analysis/trace/pilot.h"
#include "solvers/batch.h"

enum { COMPILED_FROM = 256 }; // For fewer paths, the compiler would take longer than it saves.

// Per step. A result is seldom more accurate than its tolerance.
static double ChooseTolerance(HjGuide guide, HjEquation equation) {
  if (!guide) return 1e-12;
  return HjGuideIsCrude(guide) ? 1e-6 : equation == HJ_EQUATION_SCALAR ? 1e-9 : 1e-11;
}

struct HjPathTracer_ {
  HjTracerRecipe recipe;
  const HjDynamics *dynamics;
  HjPilot pilot;
  HjBatch rates;
  HjEvaluator columns, integrals; // The second gives their starts.
  HjBundle bundle;

  int count;
  HjPath *paths;
  double first_times[HJ_FREE_PATHS], last_times[HJ_FREE_PATHS];
  bool is_finished[HJ_FREE_PATHS];
  HjHistory histories[HJ_FREE_PATHS];                    // Of open paths.
  PetscErrorCode failure;                                // To extend one.
  double *values, **state, **scales, **carried, **cells; // Rows of `values`.
  double **lone_rows;                                    // Those of a state and its rates, for one path.
  double **phase;                                        // The inputs of `rates`.
  double *column, *other_column;                         // Of one path.
};

static void Gather(const double *const rows[], int num_rows, int path, double column[]) {
  for (int k = 0; k < num_rows; k++) column[k] = rows[k][path];
}

static bool IsMoving(HjPathTracer self, int path) { return HjBundleGetStatus(self->bundle, path) == HJ_PATH_MOVING; }

static void LiftMoving(HjPathTracer self, int first, int count, bool is_accepted) {
  bool is_free[HJ_GUIDED_PATHS];
  for (int i = 0; i < count; i++) is_free[i] = !IsMoving(self, first + i) || HjPilotIsHoming(self->pilot, first + i);
  HjGuideLift(self->recipe.guide, count, is_free, is_accepted, self->phase);
}

static void GetRates(void *context, int first, int count, const double *const state[], double *const rates[]) {
  HjPathTracer self = context;
  if (self->pilot) {
    HjDynamicsUnpack(self->dynamics, count, state, self->phase);
    LiftMoving(self, first, count, false);
  } else
    for (int k = 0; k < self->dynamics->size; k++) memcpy(self->phase[k], state[k], (size_t)count * sizeof(double));
  const double *values = HjBatchRun(self->rates, 0, 0, count);
  for (int k = 0; k < self->dynamics->size; k++, values += HJ_BATCH)
    memcpy(rates[k], values, (size_t)count * sizeof *values);
  if (!self->pilot) return;
  HjGuideUnfold(self->recipe.guide, count, rates);
  for (int i = 0; i < count; i++) HjPilotSteer(self->pilot, first + i, i, rates);
}

static void GetMargins(void *context, int first, int count, const double *const state[], double margins[]) {
  HjPathTracer self = context;
  const HjDynamics *dynamics = self->dynamics;
  const double *const *phase = (const double *const *)self->phase;
  double places[HJ_GUIDED_PATHS][HJ_MAX_AXES];
  HjDynamicsUnpack(dynamics, count, state, self->phase);
  for (int i = 0; i < count; i++) Gather(phase, dynamics->momenta, i, places[i]);
  LiftMoving(self, first, count, true);
  const double *rates = HjBatchRun(self->rates, 0, 0, count);
  for (int i = 0; i < count; i++) {
    if (!IsMoving(self, first + i)) continue;
    Gather(phase, dynamics->num_variables, i, self->column);
    for (int k = 0; k < dynamics->size; k++) self->other_column[k] = rates[k * HJ_BATCH + i];
    margins[i] = HjPilotGetMargin(self->pilot, first + i, places[i], self->column, self->other_column);
  }
}

static void Remember(HjPathTracer self, int path, double state[]) {
  const int size = self->dynamics->size;
  for (int k = 0; k < size; k++) {
    self->lone_rows[k] = &state[k];
    self->lone_rows[size + k] = &self->other_column[k];
  }
  GetRates(self, path, 1, (const double *const *)self->lone_rows, self->lone_rows + size);
  if (!self->failure) self->failure = HjHistoryAppend(&self->histories[path], state, self->other_column);
}

static void Review(void *context, int path, double state[], HjStepLimits *limits) {
  HjPathTracer self = context;
  const HjSphere *sphere = HjDynamicsWind(self->dynamics, state);
  HjEvent *pole = &self->paths[path].fortune.pole;
  if (sphere && !pole->kind) *pole = (HjEvent){.kind = HJ_EVENT_POLE, .row = sphere->polar, .time = state[HJ_ROW_TIME]};
  if (self->pilot) HjPilotReview(self->pilot, path, state, limits);
  if (self->recipe.starts->is_open) Remember(self, path, state);
}

static PetscErrorCode AllocateRows(HjPathTracer self) {
  PetscFunctionBeginUser;
  const int size = self->dynamics->size, num_rows = 3 * size + self->recipe.columns->count;
  PetscCall(PetscCalloc6(2 * size, &self->lone_rows, (size_t)num_rows * HJ_FREE_PATHS, &self->values, num_rows,
                         &self->state, size, &self->phase, size, &self->column, size, &self->other_column));
  for (size_t k = 0; k < (size_t)num_rows; k++) self->state[k] = self->values + k * HJ_FREE_PATHS;
  self->scales = self->state + size;
  self->carried = self->scales + size;
  self->cells = self->carried + size;
  for (int k = 0; k < (self->recipe.guide ? self->dynamics->num_variables : size); k++)
    self->phase[k] = HjBatchGetInput(self->rates, k);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Compiling only saves time, so a machine without a compiler does without.
static PetscErrorCode CreateRates(MPI_Comm comm, HjProblem problem, HjBatchRecipe recipe, HjBatch *rates) {
  PetscFunctionBeginUser;
  if (recipe.is_stepped) {
    PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
    const PetscErrorCode status = HjBatchCreate(comm, problem, &recipe, rates);
    PetscCall(PetscPopErrorHandler());
    if (status != HJ_ERROR_FILE) PetscFunctionReturn(status);
    PetscCall(HjBatchDestroy(rates));
    recipe.is_stepped = false;
  }
  PetscCall(HjBatchCreate(comm, problem, &recipe, rates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareFormulas(MPI_Comm comm, HjPathTracer self) {
  PetscFunctionBeginUser;
  const HjDynamics *dynamics = self->dynamics;
  const HjColumns *columns = self->recipe.columns;
  HjProblem problem = dynamics->problem;
  const bool is_free = !self->recipe.guide;
  const HjBatchRecipe recipe = {.num_inputs = is_free ? dynamics->size : dynamics->num_variables,
                                .num_outputs = dynamics->size,
                                .num_sets = 1,
                                .inputs = is_free ? dynamics->state : dynamics->variables,
                                .outputs = is_free ? dynamics->free_rates : dynamics->rates,
                                .is_stepped = is_free && self->recipe.starts->count >= COMPILED_FROM};
  PetscCall(CreateRates(comm, problem, recipe, &self->rates));
  self->columns = HjEvaluatorCreate(problem->graph, dynamics->num_variables, dynamics->variables, columns->count,
                                    columns->formulas);
  HjFormula *starts;
  PetscCall(PetscMalloc1(problem->along.num_integrals, &starts));
  for (int i = 0; i < problem->along.num_integrals; i++) starts[i] = problem->along.integrals[i].start;
  self->integrals = HjEvaluatorCreate(problem->graph, dynamics->action + 1, dynamics->variables,
                                      problem->along.num_integrals, starts);
  PetscCall(PetscFree(starts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPathTracerCreate(MPI_Comm comm, const HjTracerRecipe *recipe, HjPathTracer *tracer) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(tracer));
  HjPathTracer self = *tracer;
  const HjDynamics *dynamics = self->dynamics = recipe->starts->dynamics;
  self->recipe = *recipe;
  PetscCall(PrepareFormulas(comm, self));
  PetscCall(AllocateRows(self));
  if (recipe->guide) PetscCall(HjPilotCreate(dynamics, recipe->guide, &self->pilot));
  const HjBundleRecipe ode = {.size = dynamics->size,
                              .tolerance = ChooseTolerance(recipe->guide, dynamics->problem->equation),
                              .is_rough = self->pilot,
                              .context = self,
                              .get_rates = GetRates,
                              .get_margins = self->pilot ? GetMargins : NULL,
                              .review = self->pilot || dynamics->num_spheres ? Review : NULL};
  PetscCall(HjBundleCreate(&ode, &self->bundle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPathTracerDestroy(HjPathTracer *tracer) {
  PetscFunctionBeginUser;
  HjPathTracer self = *tracer;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjBundleDestroy(&self->bundle));
  for (int path = 0; path < HJ_FREE_PATHS; path++) PetscCall(HjHistoryDestroy(&self->histories[path]));
  PetscCall(HjPilotDestroy(&self->pilot));
  PetscCall(HjBatchDestroy(&self->rates));
  HjEvaluatorDestroy(&self->columns);
  HjEvaluatorDestroy(&self->integrals);
  PetscCall(PetscFree6(self->lone_rows, self->values, self->state, self->phase, self->column, self->other_column));
  PetscCall(PetscFree(*tracer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double GetLargest(const double values[], int count) {
  double largest = 0;
  for (int k = 0; k < count; k++) largest = fmax(largest, fabs(values[k]));
  return largest;
}

// Errors count as absolute below the size of a component's kind, so that the units do not matter. Small momenta show in
// the coordinates. What a result supplies is carried only to be compared, and has no say in the steps.
static void SetScales(HjPathTracer self, int path, const double start[]) {
  const HjDynamics *dynamics = self->dynamics;
  const double reach = GetLargest(start + HJ_ROW_COORDINATES, dynamics->dim);
  const double momentum = GetLargest(start + dynamics->momenta, dynamics->num_momenta);
  for (int k = 0; k < dynamics->size; k++) self->scales[k][path] = 1;
  for (int i = 0; i < dynamics->dim; i++) {
    const HjCoordinate *coordinate = &dynamics->problem->coordinates[i];
    const double range = coordinate->upper - coordinate->lower;
    self->scales[HJ_ROW_COORDINATES + i][path] = 0.1 * (coordinate->has_range ? range : reach > 0 ? reach : 1);
  }
  for (int k = dynamics->momenta; k < dynamics->action; k++)
    self->scales[k][path] = self->pilot ? INFINITY : 0.1 * fmax(momentum, dynamics->dim > 0 || momentum == 0);
  for (int n = 0; n < dynamics->num_spheres; n++) {
    const int *momenta = dynamics->spheres[n].momenta;
    if (momenta[0]) self->scales[momenta[2]][path] = self->scales[momenta[0]][path];
  }
  self->scales[HJ_ROW_TIME][path] = self->scales[dynamics->work][path] = INFINITY;
  self->scales[dynamics->action][path] = self->pilot ? INFINITY : fmax(1, momentum * reach);
}

// Put the momenta and S of the result into a start, unless it has none there.
static void LiftStart(HjPathTracer self, int path, double duration, double start[]) {
  const HjDynamics *dynamics = self->dynamics;
  HjFortune *fortune = &self->paths[path].fortune;
  if (!HjPilotBegin(self->pilot, path, start, duration, fortune)) return;
  for (int k = 0; k <= dynamics->action; k++) self->phase[k][0] = start[k];
  HjGuideLift(self->recipe.guide, 1, NULL, true, self->phase);
  for (int k = dynamics->momenta; k <= dynamics->action; k++)
    start[k] = isnan(self->phase[k][0]) ? 0 : self->phase[k][0];
  if (HjPilotIsUnreached(self->pilot, start, self->phase[dynamics->action][0])) fortune->end.kind = HJ_EVENT_UNREACHED;
}

static PetscErrorCode Start(HjPathTracer self) {
  PetscFunctionBeginUser;
  const HjDynamics *dynamics = self->dynamics;
  double durations[HJ_FREE_PATHS], *start = self->column, *state = self->other_column;
  for (int path = 0; path < self->count; path++) {
    PetscCall(PetscArrayzero(start, dynamics->size));
    self->last_times[path] = HjStartsGet(self->recipe.starts, self->paths[path].index, start);
    self->histories[path].dynamics = dynamics;
    self->histories[path].count = 0;
    self->paths[path].fortune = (HjFortune){0};
    self->paths[path].num_rows = 0;
    self->is_finished[path] = false;
    durations[path] = fmax(self->last_times[path] - start[HJ_ROW_TIME], -HJ_OPEN_DURATION);
    if (self->pilot) LiftStart(self, path, durations[path], start);
    self->first_times[path] = start[HJ_ROW_TIME];
    HjEvaluatorRunAt(self->integrals, start, start + dynamics->integrals);
    SetScales(self, path, start);
    PetscCall(PetscArraycpy(state, start, dynamics->size));
    HjDynamicsPlace(dynamics, start + HJ_ROW_COORDINATES, state);
    HjDynamicsLaunch(dynamics, start, state);
    if (self->paths[path].fortune.end.kind) state[dynamics->work] = NAN; // The bundle then leaves it alone.
    for (int k = 0; k < dynamics->size; k++) self->state[k][path] = state[k];
  }
  PetscCall(HjBundleStart(self->bundle, self->count, self->state, (const double *const *)self->scales, durations));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double *GetRow(HjPathTracer self, int path, int row) {
  return self->paths[path].rows + (size_t)row * (size_t)self->recipe.columns->count;
}

static double GetSampleTime(HjPathTracer self, int path, int sample) {
  const double first = self->first_times[path], last = self->last_times[path];
  return sample == self->recipe.samples ? last : first + (last - first) * sample / self->recipe.samples;
}

// The momenta of a sphere's angles depend on the place, the more so if that is a pole.
static void MoveOnSphere(HjPathTracer self, int path) {
  const HjDynamics *dynamics = self->dynamics;
  double *state = self->other_column, *place = self->column;
  Gather((const double *const *)self->state, dynamics->size, path, state);
  HjDynamicsPlace(dynamics, place + HJ_ROW_COORDINATES, state);
  state[HJ_ROW_TIME] = place[HJ_ROW_TIME];
  for (int k = 0; k < dynamics->size; k++) self->lone_rows[k] = &state[k];
  for (int k = 0; k < dynamics->num_variables; k++) self->lone_rows[dynamics->size + k] = &self->phase[k][path];
  HjDynamicsUnpack(dynamics, 1, (const double *const *)self->lone_rows, self->lone_rows + dynamics->size);
}

// Give the phase point of a path its exact time, or its ending. That takes the place of a row at the same time.
static void Settle(HjPathTracer self, int path, int sample) {
  const HjPathStatus status = HjBundleGetStatus(self->bundle, path);
  HjEvent *end = &self->paths[path].fortune.end;
  double *place = self->column;
  Gather((const double *const *)self->phase, self->dynamics->momenta, path, place);
  if (status == HJ_PATH_FAILED) end->kind = end->kind ? end->kind : HJ_EVENT_FAILURE;
  else if (status == HJ_PATH_SPENT) end->kind = HJ_EVENT_STEP_LIMIT;
  else if (status == HJ_PATH_STOPPED || self->recipe.starts->is_open)
    HjPilotLand(self->pilot, path, status == HJ_PATH_STOPPED, place);
  else place[HJ_ROW_TIME] = GetSampleTime(self, path, sample);
  end->time = place[HJ_ROW_TIME];
  for (int k = 0; k < self->dynamics->momenta; k++) self->phase[k][path] = place[k];
  if (end->kind == HJ_EVENT_SOURCE && self->dynamics->num_spheres) MoveOnSphere(self, path);

  int *num_rows = &self->paths[path].num_rows;
  const double resolution = 1e-9 * fabs(end->time - self->first_times[path]);
  if (end->kind && *num_rows > 0 && fabs(end->time - *GetRow(self, path, *num_rows - 1)) <= resolution) --*num_rows;
}

// What Hamilton's equations make of the momenta, or of S, along the path, against what the result has there.
static double MeasureDrift(HjPathTracer self, int path) {
  const HjDynamics *dynamics = self->dynamics;
  const bool is_scalar = dynamics->problem->equation == HJ_EQUATION_SCALAR;
  double drift = 0;
  for (int k = is_scalar ? dynamics->action : dynamics->momenta; k < dynamics->action + is_scalar; k++)
    drift = fmax(drift, fabs(self->carried[k][path] - self->phase[k][path]));
  return drift;
}

// Add a row from its phase point to each path that is not finished. The place is taken before a result wraps it.
static void AddRows(HjPathTracer self, const bool is_free[]) {
  const HjColumns *columns = self->recipe.columns;
  const double *const *phase = (const double *const *)self->phase;
  for (int path = 0; path < self->count; path++)
    if (!self->is_finished[path])
      Gather(phase, self->dynamics->momenta, path, GetRow(self, path, self->paths[path].num_rows));
  if (self->pilot) {
    HjDynamicsUnpack(self->dynamics, self->count, (const double *const *)self->state, self->carried);
    HjGuideLift(self->recipe.guide, self->count, is_free, false, self->phase);
  }
  HjEvaluatorRun(self->columns, (size_t)self->count, phase, self->cells);
  for (int path = 0; path < self->count; path++) {
    if (self->is_finished[path]) continue;
    const HjEventKind end = self->paths[path].fortune.end.kind;
    const bool has_values = end != HJ_EVENT_OUTSIDE && end != HJ_EVENT_UNREACHED;
    double *row = GetRow(self, path, self->paths[path].num_rows++);
    if (self->pilot)
      self->cells[columns->drift][path] = is_free[path] ? self->paths[path].fortune.drift : MeasureDrift(self, path);
    for (int c = self->dynamics->momenta; c < columns->count; c++) row[c] = has_values ? self->cells[c][path] : NAN;
  }
}

static PetscErrorCode AdvanceTo(HjPathTracer self, int sample) {
  PetscFunctionBeginUser;
  bool is_free[HJ_FREE_PATHS];
  PetscCall(HjBundleAdvance(self->bundle, (double)sample / self->recipe.samples));
  HjDynamicsUnpack(self->dynamics, self->count, (const double *const *)self->state, self->phase);
  for (int path = 0; path < self->count; path++) {
    if (!self->is_finished[path]) Settle(self, path, sample);
    is_free[path] = !self->pilot || self->is_finished[path] || HjPilotIsHoming(self->pilot, path);
  }
  AddRows(self, is_free);
  for (int path = 0; path < self->count; path++) self->is_finished[path] = self->paths[path].fortune.end.kind;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A path at rest has gone on for a while, so its last row too comes from its history.
static void Recall(HjPathTracer self, int sample) {
  for (int path = 0; path < self->count; path++) {
    const bool is_last = sample == self->recipe.samples;
    self->is_finished[path] |= is_last && self->paths[path].fortune.end.kind != HJ_EVENT_REST;
    if (self->is_finished[path]) continue;
    HjHistoryInterpolate(&self->histories[path], GetSampleTime(self, path, sample), self->column);
    for (int k = 0; k < self->dynamics->size; k++) self->state[k][path] = self->column[k];
    self->paths[path].num_rows = sample;
  }
  HjDynamicsUnpack(self->dynamics, self->count, (const double *const *)self->state, self->phase);
  for (int path = 0; path < self->count; path++) {
    Gather((const double *const *)self->phase, self->dynamics->momenta, path, self->column);
    HjPilotKeepClear(self->pilot, self->column);
    for (int k = 0; k < self->dynamics->momenta; k++) self->phase[k][path] = self->column[k];
  }
  AddRows(self, self->is_finished);
}

// Only its end gives an open path the times of its rows. A second run could take another way, past a kink.
static PetscErrorCode SampleOpenPaths(HjPathTracer self) {
  PetscFunctionBeginUser;
  const int samples = self->recipe.samples;
  PetscCall(AdvanceTo(self, samples));
  for (int path = 0; path < self->count; path++) {
    self->last_times[path] = self->paths[path].fortune.end.time;
    self->is_finished[path] = self->last_times[path] == self->first_times[path];
    if (self->is_finished[path]) continue;
    PetscCall(PetscArraycpy(GetRow(self, path, samples), GetRow(self, path, 0), self->recipe.columns->count));
    Gather((const double *const *)self->state, self->dynamics->size, path, self->column);
    Remember(self, path, self->column);
  }
  PetscCall(self->failure);
  for (int sample = 0; sample <= samples; sample++) Recall(self, sample);
  for (int path = 0; path < self->count; path++)
    if (self->last_times[path] != self->first_times[path]) self->paths[path].num_rows = samples + 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPathTracerRun(HjPathTracer tracer, int count, HjPath paths[]) {
  PetscFunctionBeginUser;
  tracer->count = count;
  tracer->paths = paths;
  PetscCall(Start(tracer));
  if (tracer->recipe.starts->is_open) PetscFunctionReturn(SampleOpenPaths(tracer));
  for (int sample = 0; sample <= tracer->recipe.samples; sample++) PetscCall(AdvanceTo(tracer, sample));
  PetscFunctionReturn(PETSC_SUCCESS);
}
