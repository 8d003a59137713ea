#include "analysis/study/rays.h"

#include "flow/bundle.h"
#include "flow/sources.h"

#define TOLERANCE 2e-14

// In a steady problem paths are followed by their length in the unit box, up to this.
#define LONGEST_PATH 4.0
// They slow down with their speed once that falls below this share of the start's, since they may come to rest.
#define SLOW_SHARE 0.1
// Of the polar angle's range. The formulas are singular at a pole.
#define POLAR_CAP 0.02

enum {
  STEADY_STOPS = 48,
  SPACETIME_STOPS = 6,
  ENOUGH_POINTS = 128, // From one source.
  MAX_BUNDLES = 6,     // The same.
  MAX_STEPS = 2000,    // Of a path. Stiff ones would take longer than the study.
  MAX_SIZE = HJ_MAX_AXES + HJ_MAX_RANK,
};

typedef struct {
  HjFlow flow;
  HjSources sources;
  HjBatchMap motion;
  HjBundle bundle;
  int size, num_stops;

  // Of the paths under way.
  HjLanes starts[HJ_MAX_AXES], state[MAX_SIZE], scales[MAX_SIZE], stage[MAX_SIZE], slow_speeds, durations;
  int steps[HJ_TRACERS];
  bool is_lost[HJ_TRACERS], has_arrived[HJ_TRACERS];
} Tracer;

static double GetSpeed(const HjFlow *flow, const HjLanes velocity[], int lane) {
  double square = 0;
  for (int a = 1; a < flow->dim; a++) square += velocity[a][lane] * velocity[a][lane];
  return sqrt(square);
}

// A lost path stands still, which is far cheaper than finding where it left.
static void GetRates(void *context, int first, int count, const double *const state[], double *const rates[]) {
  Tracer *self = context;
  for (int k = 0; k < self->size; k++) memcpy(self->stage[k], state[k], (size_t)count * sizeof(double));
  const HjLanes *motion = HjBatchMapApply(self->motion, (const HjLanes *)self->stage);
  for (int i = 0; i < count; i++) {
    const double pace =
        self->flow.problem->has_time ? 1 : 1 / hypot(GetSpeed(&self->flow, motion, i), self->slow_speeds[first + i]);
    for (int k = 0; k < self->size; k++) rates[k][i] = self->is_lost[first + i] ? 0 : pace * motion[k][i];
  }
}

static void Review(void *context, int path, double state[], HjStepLimits *limits) {
  (void)limits;
  Tracer *self = context;
  if (++self->steps[path] > MAX_STEPS) self->is_lost[path] = true;
  for (int a = 1; a < self->flow.dim; a++) {
    const double margin = self->flow.problem->coordinates[a - 1].has_poles ? POLAR_CAP : 0;
    if (!self->flow.is_periodic[a] && (state[a] < margin || state[a] > 1 - margin)) self->is_lost[path] = true;
  }
}

// Returns whether any path enters.
static bool Launch(Tracer *self, const HjSourceWindow *window, int first) {
  const HjFlow *flow = &self->flow;
  HjSourceWindowGetPoints(flow, window, first, self->starts);
  const HjLanes *velocity = HjBatchMapApply(window->source->velocity, (const HjLanes *)self->starts);
  const HjLanes *state = HjBatchMapApply(window->source->state, (const HjLanes *)self->starts);
  bool enters = false;
  double size = PETSC_SQRT_MACHINE_EPSILON;
  for (int i = 0; i < HJ_TRACERS; i++) {
    self->is_lost[i] = !HjSourceEnters(flow, window->source, velocity, i);
    self->has_arrived[i] = false;
    self->steps[i] = 0;
    self->slow_speeds[i] = SLOW_SHARE * GetSpeed(flow, velocity, i);
    self->durations[i] = flow->problem->has_time ? 1 - state[0][i] : LONGEST_PATH;
    for (int k = 0; k < self->size; k++) self->state[k][i] = self->is_lost[i] ? 0 : state[k][i];
    for (int k = flow->dim; k < self->size; k++) size = fmax(size, fabs(self->state[k][i]));
    enters |= !self->is_lost[i];
  }
  for (int k = 0; k < self->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) self->scales[k][i] = k < flow->dim ? 1 : size;
  return enters;
}

// Keep the points where the paths stand, while there are fewer than `limit`. Returns whether any path goes on.
static bool Collect(Tracer *self, int limit, HjRayPoints *rays) {
  const HjFlow *flow = &self->flow;
  bool goes_on = false;
  for (int i = 0; i < HJ_TRACERS && rays->count < limit; i++) {
    if (self->is_lost[i] || HjBundleGetStatus(self->bundle, i) != HJ_PATH_MOVING) continue;
    goes_on = self->has_arrived[i] = true;
    for (int a = 0; a < flow->dim; a++)
      rays->places[rays->count][a] = a < flow->first_axis ? 0 : HjFlowUnscale(flow, a, self->state[a][i]);
    for (int c = 0; c < flow->num_momenta; c++) rays->momenta[rays->count][c] = self->state[flow->dim + c][i];
    rays->count++;
  }
  return goes_on;
}

static PetscErrorCode Follow(Tracer *self, int limit, HjRayPoints *rays) {
  PetscFunctionBeginUser;
  double *state[MAX_SIZE];
  const double *scales[MAX_SIZE];
  for (int k = 0; k < self->size; k++) state[k] = self->state[k], scales[k] = self->scales[k];
  PetscCall(HjBundleStart(self->bundle, HJ_TRACERS, state, scales, self->durations));
  for (int stop = 1; stop <= self->num_stops; stop++) {
    PetscCall(HjBundleAdvance(self->bundle, (double)stop / self->num_stops));
    if (!Collect(self, limit, rays)) break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Flow that spreads loses most paths through the faces, so the next ones start around those that arrived.
static void Narrow(const Tracer *self, HjSourceWindow *window) {
  for (int f = 0; f < window->num_free; f++) {
    const int a = window->free_axes[f];
    double lower = INFINITY, upper = -INFINITY;
    for (int i = 0; i < HJ_TRACERS; i++)
      if (self->has_arrived[i]) lower = fmin(lower, self->starts[a][i]), upper = fmax(upper, self->starts[a][i]);
    if (lower > upper) return;
    const double gap = (window->upper[a] - window->lower[a]) * pow(HJ_TRACERS, -1.0 / window->num_free);
    window->lower[a] = fmax(window->lower[a], lower - gap);
    window->upper[a] = fmin(window->upper[a], upper + gap);
  }
}

static PetscErrorCode TraceSource(Tracer *self, const HjSource *source, int limit, HjRayPoints *rays) {
  PetscFunctionBeginUser;
  HjSourceWindow window = HjSourceGetWhole(&self->flow, source);
  const int enough = PetscMin(limit, rays->count + ENOUGH_POINTS);
  for (int n = 0; n < (window.num_free ? MAX_BUNDLES : 1) && rays->count < enough; n++) {
    if (!Launch(self, &window, n * HJ_TRACERS)) break;
    PetscCall(Follow(self, limit, rays));
    Narrow(self, &window);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRayPointsTrace(HjProblem problem, bool is_final, HjRayPoints *rays) {
  PetscFunctionBeginUser;
  Tracer *self;
  PetscCall(PetscNew(&self));
  PetscCall(HjFlowCreate(problem, &self->flow));
  self->size = self->flow.dim + self->flow.num_momenta;
  self->num_stops = !problem->has_time ? STEADY_STOPS : is_final ? 1 : SPACETIME_STOPS;
  PetscCall(HjSourcesCreate(&self->flow, &self->sources));
  PetscCall(HjBatchMapCreate(&self->flow, self->size, self->size, self->flow.motion, &self->motion));
  const HjBundleRecipe recipe = {.size = self->size,
                                 .tolerance = TOLERANCE,
                                 .prefix = "characteristic_",
                                 .context = self,
                                 .get_rates = GetRates,
                                 .review = Review};
  PetscCall(HjBundleCreate(&recipe, &self->bundle));
  rays->count = 0;
  for (int s = 0; s < self->sources.count; s++) {
    const int room = (HJ_MAX_RAY_POINTS - rays->count) / (self->sources.count - s);
    PetscCall(TraceSource(self, &self->sources.list[s], rays->count + room, rays));
  }
  PetscCall(HjBundleDestroy(&self->bundle));
  PetscCall(HjBatchMapDestroy(&self->motion));
  PetscCall(HjSourcesDestroy(&self->sources));
  PetscCall(HjFlowDestroy(&self->flow));
  PetscCall(PetscFree(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}
