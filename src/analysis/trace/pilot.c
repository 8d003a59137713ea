#include "analysis/trace/pilot.h"

#include "analysis/trace/footing.h"

#define HOMING_CELLS 3.0   // From a source; interpolation is sound beyond.
#define LONGEST_STEP 2.0   // In cells.
#define SHORTEST_STEP 0.05 // Where the slopes of S jump, no step meets the tolerance.
#define GRAZING 1e-6       // A path that starts on a face may run along it, with an error of this share of the box.

enum { MAX_PLACE_ROWS = 2 * HJ_MAX_COORDINATES };

typedef struct {
  double action;      // At its start.
  double cells, fall; // Covered since, and how far S should have fallen.
} Stretch;

typedef struct {
  double duration, remaining;
  double rates[MAX_PLACE_ROWS];
  double ceiling; // S at the node walked to last.
} Walk;

typedef struct {
  HjFortune *fortune;
  double start_time, duration;
  bool is_on_face[HJ_MAX_AXES]; // Ever since its start.
  bool is_returning;            // Toward the sources of a steady scalar problem.
  int target;                   // The landmark that it homes in on, or -1.
  HjEventKind verdict;          // If set, the path ends where it is.
  bool may_rise;                // S need not fall all the way.
  Stretch stretch;
  Walk walk;

  // At the latest point.
  double place[HJ_MAX_AXES], phase[HJ_MAX_AXES + HJ_MAX_RANK + 1];
  double speed;                       // In cells per time.
  double descent;                     // Of S, per cell.
  double action_rate, last_fall_rate; // Of S; and the last such that was positive.
  HjEvent nearest_end;

  // At the accepted ones.
  double time, momenta[HJ_MAX_RANK];
  double first_action, least_action, time_of_least;
  int steps, steps_since_least;
} Course;

struct HjPilot_ {
  const HjDynamics *dynamics;
  HjGuide guide;
  HjLandmarks landmarks;                          // Of a steady scalar problem.
  int patience;                                   // Steps in which S must fall.
  int num_place_rows, place_rows[MAX_PLACE_ROWS]; // The rows of a state that hold its place.
  double *goal;                                   // A state.
  Course courses[HJ_GUIDED_PATHS];
};

PetscErrorCode HjPilotCreate(const HjDynamics *dynamics, HjGuide guide, HjPilot *pilot) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(pilot));
  HjPilot self = *pilot;
  self->dynamics = dynamics;
  self->guide = guide;
  PetscCall(PetscMalloc1(dynamics->size, &self->goal));
  for (int i = 0; i < dynamics->dim; i++) self->place_rows[self->num_place_rows++] = HJ_ROW_COORDINATES + i;
  for (int n = 0; n < dynamics->num_spheres; n++)
    if (dynamics->spheres[n].height) self->place_rows[self->num_place_rows++] = dynamics->spheres[n].height;
  for (int i = 0; i < dynamics->dim; i++)
    self->patience += 8 * HjGuideGetAxis(guide, HJ_ROW_COORDINATES + i)->num_nodes;
  if (dynamics->problem->equation == HJ_EQUATION_SCALAR && !dynamics->problem->has_time)
    PetscCall(HjLandmarksCreate(dynamics, guide, &self->landmarks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPilotDestroy(HjPilot *pilot) {
  PetscFunctionBeginUser;
  if (!*pilot) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjLandmarksDestroy(&(*pilot)->landmarks));
  PetscCall(PetscFree((*pilot)->goal));
  PetscCall(PetscFree(*pilot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HjPilotBegin(HjPilot pilot, int path, double start[], double duration, HjFortune *fortune) {
  Course *course = &pilot->courses[path];
  const bool is_inside = HjGuideGetDepth(pilot->guide, start, &fortune->end) >= -1e-9;
  fortune->end.kind = is_inside ? HJ_EVENT_NONE : HJ_EVENT_OUTSIDE;
  *course = (Course){.fortune = fortune,
                     .start_time = start[HJ_ROW_TIME],
                     .duration = duration,
                     .target = -1,
                     .walk.ceiling = INFINITY};
  course->is_returning = pilot->landmarks && duration < 0 && HjProblemHasOrigin(pilot->dynamics->problem);
  // A smooth flow from the faces has no traps, and may run almost along the levels of S.
  HjProblem problem = pilot->dynamics->problem;
  course->may_rise = !problem->scalar.num_sources && !problem->scalar.num_obstacles && !problem->num_fields;
  if (!is_inside) return false;
  HjGuideConfine(pilot->guide, start);
  for (int row = HJ_ROW_COORDINATES; row < pilot->dynamics->momenta; row++) course->is_on_face[row] = true;
  return true;
}

static const HjLandmark *Survey(HjPilot self, const double point[], int *count) {
  *count = 0;
  return self->landmarks ? HjLandmarksSurvey(self->landmarks, point, count) : NULL;
}

bool HjPilotIsUnreached(HjPilot pilot, const double start[], double action) {
  return !isfinite(action) || (pilot->landmarks && HjLandmarksGetClearance(pilot->landmarks, start) < -1e-6);
}

bool HjPilotIsHoming(HjPilot pilot, int path) { return pilot->courses[path].target >= 0; }

// Cells per time, with the snapshots as one more axis.
static double MeasureSpeed(HjPilot self, const double phase[], const double rates[]) {
  const HjDynamics *dynamics = self->dynamics;
  double spacings[HJ_MAX_AXES], sum = 0;
  HjGuideGetSpacings(self->guide, phase, spacings);
  for (const HjSphere *sphere = dynamics->spheres; sphere < dynamics->spheres + dynamics->num_spheres; sphere++) {
    if (!sphere->height) continue;
    spacings[sphere->azimuth] = spacings[sphere->polar];
    sum += PetscSqr(rates[sphere->height] / spacings[sphere->polar]);
  }
  for (int row = 0; row < dynamics->momenta; row++) sum += PetscSqr(rates[row] / spacings[row]);
  return sqrt(sum);
}

// How far S lies above a landmark's value, in cells of the path.
static double GetHeight(HjPilot self, const Course *course, const HjLandmark *mark) {
  const double action = course->phase[self->dynamics->action];
  return (action - mark->value) / (course->descent + 1e-12 * fabs(action) + 1e-100);
}

// Data counts only where it binds, that is, where no other path has arrived earlier.
static double GetLandmarkMargin(HjPilot self, const Course *course, const HjLandmark *mark, bool is_target) {
  const bool is_obstacle = mark->event.kind == HJ_EVENT_OBSTACLE;
  if (!course->is_returning) return is_obstacle ? mark->distance + 1e-6 : INFINITY;
  if (is_obstacle) return INFINITY;
  const double height = GetHeight(self, course, mark);
  if (is_target) return mark->point ? height : fmin(mark->distance, height);
  if (mark->point) return mark->distance < 1e-9 && height > -2 ? -1 : INFINITY;
  return fmax(mark->distance, -height - 2);
}

static bool IsGrazing(HjPilot self, const Course *course, int row, double rate) {
  return course->is_on_face[row] &&
         fabs(rate) < 1e-3 * course->speed * HjAxisGetSpacing(HjGuideGetAxis(self->guide, row));
}

double HjPilotGetMargin(HjPilot pilot, int path, const double place[], const double phase[], const double rates[]) {
  const HjDynamics *dynamics = pilot->dynamics;
  Course *course = &pilot->courses[path];
  memcpy(course->place, place, (size_t)dynamics->momenta * sizeof *place);
  memcpy(course->phase, phase, (size_t)(dynamics->action + 1) * sizeof *phase);
  course->speed = MeasureSpeed(pilot, phase, rates);
  course->action_rate = rates[dynamics->action];
  if (course->speed > 0 && course->action_rate > 0 && isfinite(course->speed + course->action_rate) &&
      course->target < 0) {
    course->last_fall_rate = course->action_rate;
    course->descent = course->action_rate / course->speed;
  }

  HjEvent end = {.kind = course->verdict};
  double margin = course->verdict ? -1e9 : 1e3;
  if (!course->is_returning) { // The way back slides along faces, since no path has come through them.
    margin = HjGuideGetDepth(pilot->guide, place, &end);
    margin += IsGrazing(pilot, course, end.row, rates[end.row]) ? GRAZING : 1e-12;
  }
  int count;
  const HjLandmark *marks = Survey(pilot, place, &count);
  for (int n = 0; n < count; n++) {
    const double other = GetLandmarkMargin(pilot, course, &marks[n], course->target == n);
    if (other < margin) margin = other, end = marks[n].event;
  }
  if (margin < 0) course->nearest_end = end;
  return margin;
}

// S is a cone around a source, so it is there that a path has come from if S falls to its value at the present rate.
static void TryHoming(HjPilot self, Course *course, double state[]) {
  int count;
  const HjLandmark *marks = Survey(self, course->place, &count);
  for (int n = 0; n < count && course->target < 0; n++) {
    if (marks[n].event.kind != HJ_EVENT_SOURCE || marks[n].distance > HOMING_CELLS) continue;
    const double height = GetHeight(self, course, &marks[n]);
    if (!(height > -0.5 && height < 2 * marks[n].distance + 0.5)) continue;
    course->target = n;
    course->fortune->drift = fabs(state[self->dynamics->action] - course->phase[self->dynamics->action]);
    HjDynamicsLaunch(self->dynamics, course->phase, state);
  }
}

static void Shift(HjPilot self, const HjLandmark *mark, double place[]) {
  for (int i = 0; i < self->dynamics->dim; i++) place[HJ_ROW_COORDINATES + i] += mark->shift[i];
}

bool HjPilotKeepClear(HjPilot pilot, double place[]) {
  bool is_changed = HjGuideGetDepth(pilot->guide, place, NULL) < 0;
  for (int round = 0, count = 0, is_moved = 1; round < 4 && is_moved; round++) {
    HjGuideConfine(pilot->guide, place);
    const HjLandmark *marks = Survey(pilot, place, &count);
    is_moved = 0;
    for (const HjLandmark *mark = marks; mark < marks + count && !is_moved; mark++) {
      is_moved = mark->event.kind == HJ_EVENT_OBSTACLE && mark->distance < -1e-12 && mark->distance > -LONGEST_STEP;
      if (is_moved) Shift(pilot, mark, place);
    }
    is_changed |= is_moved;
  }
  return is_changed;
}

// A path rests for good if S has long reached no new low.
static void WatchDescent(HjPilot self, Course *course) {
  const double action = course->phase[self->dynamics->action];
  if (course->steps == 1) course->first_action = action;
  if (course->steps == 1 || course->least_action - action > 1e-7 * (course->first_action - action)) {
    course->least_action = action;
    course->time_of_least = course->place[HJ_ROW_TIME];
    course->steps_since_least = 0;
  }
  if (course->duration == -HJ_OPEN_DURATION && ++course->steps_since_least > self->patience)
    course->verdict = HJ_EVENT_REST;
}

// Whether S has fallen by much less than it should over the last stretch of about a cell. Where it is meant to rise, as
// it may under a magnetic force, it cannot tell.
static bool IsTrapped(HjPilot self, Course *course, double step) {
  const double action = course->phase[self->dynamics->action];
  Stretch *stretch = &course->stretch;
  if (!(course->speed > 0 && isfinite(course->speed + action))) return true;
  stretch->cells += step * course->speed;
  stretch->fall += step * course->action_rate;
  course->may_rise |= !(course->action_rate > 0);
  const bool is_falling = !course->may_rise, is_over = stretch->cells > 1.5;
  const bool is_trapped = course->steps > 1 && is_falling && is_over && stretch->action - action < 0.3 * stretch->fall;
  if (!is_falling) course->walk.ceiling = INFINITY;
  if (!is_falling || is_over || course->steps == 1) *stretch = (Stretch){.action = action};
  return is_trapped;
}

// No node is lower, which is as it should be beside a source.
static void Halt(HjPilot self, Course *course) {
  int count;
  const HjLandmark *marks = Survey(self, course->place, &count);
  course->verdict = HJ_EVENT_REST;
  course->time_of_least = course->place[HJ_ROW_TIME];
  for (int n = 0; n < count; n++) {
    if (marks[n].event.kind != HJ_EVENT_SOURCE || marks[n].distance > HOMING_CELLS) continue;
    course->verdict = HJ_EVENT_SOURCE;
    course->target = n;
  }
}

// Walk straight to a lower node, in the time that the fall of S stands for. Each such node is lower than the last.
static void TryWalking(HjPilot self, Course *course, double step, const double state[]) {
  const HjDynamics *dynamics = self->dynamics;
  const HjFooting footing = {dynamics, self->guide, self->landmarks, course->place, course->descent};
  const double before = course->steps > 1 ? course->stretch.action : INFINITY;
  const bool is_trapped = IsTrapped(self, course, step), is_divided = HjFootingIsDivided(&footing);
  if (!is_trapped && !is_divided) return;
  Walk *walk = &course->walk;
  double action = course->phase[dynamics->action], node[HJ_MAX_COORDINATES];
  if (is_divided || !isfinite(action)) action = HjFootingEstimate(&footing);
  walk->ceiling = HjFootingFindNext(&footing, action, walk->ceiling, node);
  // A path that has strayed up a cliff of S has not gained that height.
  const double fall = fmax((is_divided ? action : fmin(action, before)) - walk->ceiling, course->descent / 2);
  const double duration = fall / course->last_fall_rate;
  if (!(isfinite(walk->ceiling) && duration > 0 && isfinite(duration))) {
    Halt(self, course);
    return;
  }
  memcpy(self->goal, state, (size_t)dynamics->size * sizeof *state);
  HjDynamicsPlace(dynamics, node, self->goal);
  for (int n = 0; n < self->num_place_rows; n++)
    walk->rates[n] = (state[self->place_rows[n]] - self->goal[self->place_rows[n]]) / duration;
  walk->duration = walk->remaining = duration;
  course->stretch = (Stretch){.action = walk->ceiling};
}

void HjPilotSteer(HjPilot pilot, int path, int lane, double *const rates[]) {
  const Course *course = &pilot->courses[path];
  if (!course->is_returning) return;
  for (int k = 0; k < pilot->dynamics->size; k++)
    if (!isfinite(rates[k][lane])) rates[k][lane] = 0;
  for (int n = 0; n < pilot->num_place_rows && course->walk.remaining > 0; n++)
    rates[pilot->place_rows[n]][lane] = course->walk.rates[n];
}

static void LeadBack(HjPilot self, Course *course, double step, double state[], HjStepLimits *limits) {
  Walk *walk = &course->walk;
  const bool was_walking = walk->remaining > 0;
  walk->remaining = walk->remaining - step > 1e-3 * walk->duration ? walk->remaining - step : 0;
  if (walk->remaining == 0) {
    WatchDescent(self, course);
    TryHoming(self, course, state);
    if (HjPilotKeepClear(self, course->place))
      HjDynamicsPlace(self->dynamics, course->place + HJ_ROW_COORDINATES, state);
    if (course->target < 0) TryWalking(self, course, was_walking ? 0 : step, state);
  }
  const double clearance = HjLandmarksGetClearance(self->landmarks, course->place);
  limits->longest = fmin(limits->longest, fmax(clearance, 0.25) / course->speed);
  if (walk->remaining > 0) *limits = (HjStepLimits){.shortest = walk->remaining / 4, .longest = walk->remaining};
  else if (course->verdict) *limits = (HjStepLimits){.longest = step > 0 ? step : INFINITY};
  limits->starts_afresh = was_walking || walk->remaining > 0;
}

// Paths run into kinks of S only in the direction in which it was solved. The momenta then jump within a short step.
static void WatchForKink(HjPilot self, Course *course, double step) {
  const HjDynamics *dynamics = self->dynamics;
  const HjAxis *times = HjGuideGetAxis(self->guide, HJ_ROW_TIME);
  const double *momenta = course->phase + dynamics->momenta;
  double jump = 0, size = 0;
  for (int a = 0; a < dynamics->num_momenta; a++) {
    jump = fmax(jump, fabs(momenta[a] - course->momenta[a]));
    size = fmax(size, fmax(fabs(momenta[a]), fabs(course->momenta[a])));
    course->momenta[a] = momenta[a];
  }
  const bool is_downstream = course->duration * (times ? times->upper - times->lower : 1) > 0;
  const bool is_short = step * course->speed < 4 * SHORTEST_STEP;
  if (is_downstream && is_short && jump > 0.2 * size && course->steps > 8 && !course->fortune->kink.kind)
    course->fortune->kink = (HjEvent){.kind = HJ_EVENT_KINK, .time = course->time};
}

void HjPilotReview(HjPilot pilot, int path, double state[], HjStepLimits *limits) {
  Course *course = &pilot->courses[path];
  limits->longest = course->speed > 0 ? LONGEST_STEP / course->speed : INFINITY;
  for (int row = HJ_ROW_COORDINATES; row < pilot->dynamics->momenta; row++) {
    const HjAxis *axis = HjGuideGetAxis(pilot->guide, row);
    const double depth = fmin(course->place[row] - axis->lower, axis->upper - course->place[row]);
    course->is_on_face[row] &= depth < GRAZING * (axis->upper - axis->lower);
  }
  if (pilot->dynamics->problem->equation == HJ_EQUATION_SECTION) return;

  // The second bound is for a path that has hardly begun to move.
  const double elapsed = fabs(course->place[HJ_ROW_TIME] - course->start_time);
  const double span = course->duration == -HJ_OPEN_DURATION ? elapsed : fabs(course->duration);
  limits->shortest = fmin(SHORTEST_STEP / course->speed, fmax(elapsed / 100, span / 2000));
  const double step = course->steps++ > 0 ? fabs(course->place[HJ_ROW_TIME] - course->time) : 0;
  course->time = course->place[HJ_ROW_TIME];
  if (course->is_returning) LeadBack(pilot, course, step, state, limits);
  else WatchForKink(pilot, course, step);
}

void HjPilotLand(HjPilot pilot, int path, bool has_stopped, double place[]) {
  Course *course = &pilot->courses[path];
  HjEvent *end = &course->fortune->end;
  *end = has_stopped ? course->nearest_end : (HjEvent){.kind = HJ_EVENT_REST};
  if (end->kind == HJ_EVENT_REST) place[HJ_ROW_TIME] = course->time_of_least;
  if (end->kind == HJ_EVENT_SOURCE && course->target >= 0) {
    int count;
    Shift(pilot, &Survey(pilot, place, &count)[course->target], place);
  } else if (end->kind != HJ_EVENT_SOURCE && (end->row != HJ_ROW_TIME || end->kind == HJ_EVENT_LAST_TIME)) {
    const HjAxis *axis = HjGuideGetAxis(pilot->guide, end->row);
    place[end->row] = end->side == HJ_LOWER ? axis->lower : axis->upper;
  }
  HjGuideConfine(pilot->guide, place);
}
