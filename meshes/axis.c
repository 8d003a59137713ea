#include "meshes/axis.h"

#include <math.h>

#include "formula/evaluate.h"

// The place of the lower end, in nodes.
static double GetStart(const HjAxis *axis) { return HjAxisHasPoles(axis) ? -0.5 : 0; }

HjAxis HjAxisWithCells(const HjAxis *axis, int num_cells) {
  HjAxis other = *axis;
  other.num_nodes = num_cells + HjAxisHasFaces(axis);
  other.nodes = NULL;
  return other;
}

double HjAxisGetSpacing(const HjAxis *axis) { return (axis->upper - axis->lower) / HjAxisCountCells(axis); }

static HjEvaluator CreateEvaluator(const HjStretch *stretch) {
  return stretch->graph ? HjEvaluatorCreate(stretch->graph, 1, &stretch->s, 1, &stretch->formula) : NULL;
}

static double GetS(const HjAxis *axis, double place) {
  const double *range = axis->stretch.s_range;
  return range[0] + (range[1] - range[0]) * ((place - GetStart(axis)) / HjAxisCountCells(axis));
}

// The position of a place between the ends, in nodes. `stretch` is NULL on a uniform axis.
static double Map(const HjAxis *axis, HjEvaluator stretch, double place) {
  const int num_cells = HjAxisCountCells(axis);
  const double cells = place - GetStart(axis), length = axis->upper - axis->lower;
  if (stretch && cells > 0 && cells < num_cells) {
    double share;
    HjEvaluatorRunAt(stretch, (double[]){GetS(axis, place)}, &share);
    return axis->stretch.origin + axis->stretch.length * share;
  }
  // Measured from the nearer end, so that both ends are exact and a symmetric range gives symmetric nodes.
  if (2 * cells <= num_cells) return axis->lower + length * (cells / num_cells);
  return axis->upper - length * ((num_cells - cells) / num_cells);
}

static double MapOnce(const HjAxis *axis, double place) {
  HjEvaluator stretch = CreateEvaluator(&axis->stretch);
  const double position = Map(axis, stretch, place);
  HjEvaluatorDestroy(&stretch);
  return position;
}

HjAxis HjAxisGetPart(const HjAxis *axis, double first, double last, int num_nodes) {
  HjAxis part = HjAxisWithCells(axis, num_nodes - 1);
  part.lower = MapOnce(axis, first);
  part.upper = MapOnce(axis, last);
  part.stretch.s_range[0] = GetS(axis, first);
  part.stretch.s_range[1] = GetS(axis, last);
  return part;
}

double HjAxisGetCoordinate(const HjAxis *axis, int node) {
  const int n = axis->num_nodes;
  if (!HjAxisIsStretched(axis)) return Map(axis, NULL, node);
  if (node >= 0 && node < n) return axis->nodes ? axis->nodes[node] : MapOnce(axis, node);
  if (axis->is_periodic) {
    const int inside = HjAxisWrap(axis, node), periods = (node - inside) / n;
    return HjAxisGetCoordinate(axis, inside) + periods * (axis->upper - axis->lower);
  }
  const double end = node < 0 ? axis->lower : axis->upper;
  if (HjAxisHasPoles(axis)) return 2 * end - HjAxisGetCoordinate(axis, (node < 0 ? -1 : 2 * n - 1) - node);
  return end + (node < 0 ? -node : node - (n - 1)) * (end - HjAxisGetCoordinate(axis, node < 0 ? 1 : n - 2));
}

void HjAxisGetCoordinates(const HjAxis *axis, double positions[]) {
  HjEvaluator stretch = CreateEvaluator(&axis->stretch);
  for (int i = 0; i < axis->num_nodes; i++)
    positions[i] = axis->nodes && !stretch ? axis->nodes[i] : Map(axis, stretch, i);
  HjEvaluatorDestroy(&stretch);
}

double HjAxisLocate(const HjAxis *axis, double x) {
  if (!HjAxisIsStretched(axis)) return (x - axis->lower) / HjAxisGetSpacing(axis) + GetStart(axis);
  const double length = axis->upper - axis->lower;
  const double periods = axis->is_periodic ? floor((x - axis->lower) / length) : 0;
  x -= periods * length;
  int below = HjAxisHasPoles(axis) ? -1 : 0, above = HjAxisCountCells(axis);
  while (above - below > 1) {
    const int middle = below + (above - below) / 2;
    *(HjAxisGetCoordinate(axis, middle) <= x ? &below : &above) = middle;
  }
  const double from = HjAxisGetCoordinate(axis, below), to = HjAxisGetCoordinate(axis, above);
  return periods * axis->num_nodes + below + (x - from) / (to - from);
}

double HjAxisGetGap(const HjAxis *axis, int node, HjSide side) {
  if (!HjAxisIsStretched(axis)) return HjAxisGetSpacing(axis);
  return HjAxisGetCoordinate(axis, node + (side == HJ_UPPER)) - HjAxisGetCoordinate(axis, node - (side == HJ_LOWER));
}

double HjAxisGetWidth(const HjAxis *axis, int node) {
  const bool is_on_face = HjAxisHasFaces(axis) && (node == 0 || node == axis->num_nodes - 1);
  return fabs(HjAxisGetCoordinate(axis, node + 1) - HjAxisGetCoordinate(axis, node - 1)) / (is_on_face ? 4 : 2);
}

double HjAxisGetRadius(const HjAxis *axis, int node) { return sin(HjAxisGetCoordinate(axis, node) - axis->lower); }

double HjAxisGetSecondDifference(const HjAxis *axis, int node, int like, const double values[]) {
  if (!HjAxisIsStretched(axis)) return values[0] - 2 * values[1] + values[2];
  const double lower = HjAxisGetGap(axis, node, HJ_LOWER), upper = HjAxisGetGap(axis, node, HJ_UPPER);
  const double unit = (HjAxisGetGap(axis, like, HJ_LOWER) + HjAxisGetGap(axis, like, HJ_UPPER)) / 2;
  return ((values[2] - values[1]) / upper - (values[1] - values[0]) / lower) * 2 / (lower + upper) * unit * unit;
}

int HjAxisWrap(const HjAxis *axis, int node) { return (node % axis->num_nodes + axis->num_nodes) % axis->num_nodes; }

unsigned HjAxesFold(int dim, const HjAxis axes[], double point[]) {
  unsigned reversed = 0;
  for (int d = 0; d < dim; d++) {
    const HjAxis *axis = &axes[d];
    if (!HjAxisHasPoles(axis) || (point[d] >= axis->lower && point[d] <= axis->upper)) continue;
    const double length = axis->upper - axis->lower, crossings = floor((point[d] - axis->lower) / length);
    const double rest = fmin(fmax(point[d] - axis->lower - crossings * length, 0), length);
    const bool is_reversed = fmod(crossings, 2) != 0;
    point[d] = is_reversed ? axis->upper - rest : axis->lower + rest;
    if (!is_reversed) continue;
    reversed |= HJ_AXIS_BIT(dim, d);
    for (int a = 0; a < dim; a++)
      if (axis->turned & HJ_AXIS_BIT(dim, a)) point[a] += (axes[a].upper - axes[a].lower) / 2;
  }
  return reversed;
}

void HjAxesWrapNode(int dim, const HjAxis axes[], int axis, int index[]) {
  index[axis] = HjAxisWrap(&axes[axis], axes[axis].is_periodic ? index[axis] : -1 - index[axis]);
  for (int a = 0; a < dim; a++)
    if (axes[axis].turned & HJ_AXIS_BIT(dim, a)) index[a] = HjAxisWrap(&axes[a], index[a] + axes[a].num_nodes / 2);
}

int HjAxesFindPolar(int dim, const HjAxis axes[], int axis) {
  for (int d = 0; d < dim; d++)
    if (axes[d].turned & HJ_AXIS_BIT(dim, axis)) return d;
  return -1;
}
