#include "flow/jumps.h"

#define LEAST_JUMP 1e-3 // In the direction of motion, in radians. Less may come from data typed with few digits.
#define PROBE_DISTANCE 1e-6
#define STANDSTILL 1e3  // The drift in time of data that barely enters, or does not.
enum { MAX_ZOOMS = 6 }; // They leave an interval far shorter than PROBE_DISTANCE.

// How far characteristics from `points` move along each axis per unit of depth, or NaN where the data does not enter.
static void GetDrifts(const HjFlow *flow, const HjSource *source, const HjLanes points[], HjLanes drifts[]) {
  const HjLanes *velocity = HjBatchMapApply(source->velocity, points);
  for (int i = 0; i < HJ_TRACERS; i++) {
    const bool enters = HjSourceEnters(flow, source, velocity, i);
    const double factor = enters ? 1 / fabs(velocity[source->axis][i]) : NAN;
    for (int a = 0; a < flow->dim; a++) drifts[a][i] = a < flow->first_axis ? 0 : factor * velocity[a][i];
  }
}

static double GetDistance(int dim, const HjLanes values[], int lane, int other) {
  double sum = 0;
  for (int a = 0; a < dim; a++) sum += fabs(values[a][lane] - values[a][other]);
  return sum;
}

// Lanes 0 and 1 of `points` lie on either side of a jump. The flows converge if each, moving relative to the other,
// comes upon the other's data. Along a shear layer neither does, and along a curved one only one.
static bool Converges(const HjFlow *flow, const HjSource *source, int axis, HjLanes points[]) {
  HjLanes drifts[HJ_MAX_AXES];
  GetDrifts(flow, source, points, drifts);
  // Inflow that sets in abruptly runs into whatever stood at the face.
  if (axis == 0 && isnan(drifts[0][0])) return drifts[0][1] < STANDSTILL / 2;
  const double jump = GetDistance(flow->dim, drifts, 0, 1);
  double size = 0;
  for (int a = 0; a < flow->dim; a++) {
    const double shift = PROBE_DISTANCE * (drifts[a][0] - drifts[a][1]) / jump;
    points[a][2] = points[a][0] + shift;
    points[a][3] = points[a][1] - shift;
    size += fabs(drifts[a][0]);
  }
  if (!(jump > LEAST_JUMP * size)) return false;
  GetDrifts(flow, source, points, drifts);
  return GetDistance(flow->dim, drifts, 2, 1) < jump / 2 && GetDistance(flow->dim, drifts, 3, 0) < jump / 2;
}

bool HjFindFront(const HjFlow *flow, const HjSourceWindow *window, int axis, double point[]) {
  HjLanes points[HJ_MAX_AXES], drifts[HJ_MAX_AXES];
  for (int a = 0; a < flow->dim; a++)
    for (int i = 0; i < HJ_TRACERS; i++) points[a][i] = point[a];
  double lower = window->lower[axis], upper = window->upper[axis], last_drop = 0;
  for (int zoom = 0; zoom < MAX_ZOOMS; zoom++) {
    for (int i = 0; i < HJ_TRACERS; i++) points[axis][i] = lower + (upper - lower) * i / (HJ_TRACERS - 1);
    points[axis][HJ_TRACERS - 1] = upper;
    GetDrifts(flow, window->source, points, drifts);
    for (int i = 0; i < HJ_TRACERS; i++) drifts[0][i] = fmin(drifts[0][i], STANDSTILL);
    double drop = 0;
    for (int i = 0; i + 1 < HJ_TRACERS; i++) {
      if (!(drifts[axis][i] - drifts[axis][i + 1] > drop)) continue;
      drop = drifts[axis][i] - drifts[axis][i + 1];
      lower = points[axis][i];
      upper = points[axis][i + 1];
      point[axis] = (lower + upper) / 2;
    }
    if (drop <= 2 * last_drop / HJ_TRACERS) return false; // It shrinks with the interval, so the data is smooth.
    last_drop = drop;
  }
  // Twice as wide, since the data may take a third value on the jump itself, as sign() does.
  points[axis][0] = fmax(lower - (upper - lower), window->lower[axis]);
  points[axis][1] = upper + (upper - lower);
  return Converges(flow, window->source, axis, points);
}

void HjInspectEdge(const HjFlow *flow, const HjSource *source, const HjSource *other, const HjLanes points[],
                   HjFinding *finding) {
  HjLanes edge[HJ_MAX_AXES];
  memcpy(edge, points, (size_t)flow->dim * sizeof *edge);
  for (int i = 0; i < HJ_TRACERS; i++) edge[other->axis][i] = HjDepth(other->side, 0);
  const HjLanes *own = HjBatchMapApply(source->velocity, edge), *others = HjBatchMapApply(other->velocity, edge);
  for (int i = 0; i < HJ_TRACERS; i++) {
    if (!HjSourceEnters(flow, source, own, i) || !HjSourceEnters(flow, other, others, i)) continue;
    // In the plane across the edge, each stream is turned further towards the other's face than the other is.
    const double overlap = HjFlowGetInflow(flow, own, i, source->axis, source->side) *
                               HjFlowGetInflow(flow, others, i, other->axis, other->side) -
                           HjFlowGetInflow(flow, own, i, other->axis, other->side) *
                               HjFlowGetInflow(flow, others, i, source->axis, source->side);
    HjFate fate = {.crosses = overlap > LEAST_JUMP};
    for (int a = 0; a < flow->dim; a++) fate.start[a] = fate.end[a] = edge[a][i];
    HjFindingAdd(flow, source, fate, finding);
  }
}
