#include "solvers/sources/chart.h"

#include "domain/poles.h"
#include "formula/calculus.h"

// H is taken this far beside a pole, where it and its derivatives are finite and keep half of their digits.
#define BESIDE 1e-8

static HjFormula Scale(HjGraph graph, double factor, HjFormula formula) {
  return HjMul(graph, HjNumber(graph, factor), formula);
}

static bool IsTwisted(const HjPoleChartSphere *sphere, int coordinate) {
  return coordinate != sphere->azimuth && sphere->twists[coordinate] != 0;
}

// The sine and cosine of the polar angle, by those of r. From the angle itself, they would lose r to round-off.
static HjFormula ExpandSines(HjProblem problem, const HjPoleChartSphere *sphere, HjFormula r, HjFormula formula) {
  HjGraph graph = problem->graph;
  const double sine = round(sin(sphere->pole)), cosine = round(cos(sphere->pole));
  if (hypot(sine - sin(sphere->pole), cosine - cos(sphere->pole)) > 1e-9) return formula;
  const HjFormula angle = problem->coordinates[sphere->polar].variable;
  const HjFormula along = Scale(graph, sphere->inward, HjUnary(graph, HJ_OP_SIN, r)),
                  across = HjUnary(graph, HJ_OP_COS, r);
  const HjFormula functions[] = {HjUnary(graph, HJ_OP_SIN, angle), HjUnary(graph, HJ_OP_COS, angle),
                                 HjUnary(graph, HJ_OP_TAN, angle)};
  HjFormula meanings[] = {HjAdd(graph, Scale(graph, sine, across), Scale(graph, cosine, along)),
                          HjSub(graph, Scale(graph, cosine, across), Scale(graph, sine, along)), HJ_ZERO};
  meanings[2] = HjDiv(graph, meanings[0], meanings[1]);
  return HjSubstitute(graph, formula, 3, functions, meanings);
}

// The variables keep their places and change their meaning.
static HjFormula Transform(HjProblem problem, const HjPoleChartSphere *sphere, HjFormula hamiltonian) {
  HjGraph graph = problem->graph;
  const int n = problem->num_coordinates;
  HjFormula variables[2 * HJ_MAX_COORDINATES] = {HJ_ZERO}, meanings[2 * HJ_MAX_COORDINATES] = {HJ_ZERO};
  for (int i = 0; i < n; i++) {
    meanings[i] = variables[i] = problem->coordinates[i].variable;
    meanings[n + i] = variables[n + i] = problem->scalar.gradient[i];
  }
  const HjFormula y = variables[sphere->azimuth], px = variables[n + sphere->polar],
                  py = variables[n + sphere->azimuth];
  const HjFormula is_on_pole = HjBinary(graph, HJ_OP_LESS, HjBinary(graph, HJ_OP_HYPOT, variables[sphere->polar], y),
                                        HjNumber(graph, BESIDE / 2));
  const HjFormula x = HjAdd(graph, variables[sphere->polar], Scale(graph, BESIDE, is_on_pole));
  const HjFormula r = HjBinary(graph, HJ_OP_HYPOT, x, y), angle = HjBinary(graph, HJ_OP_ATAN2, y, x);
  meanings[sphere->polar] = HjAdd(graph, HjNumber(graph, sphere->pole), Scale(graph, sphere->inward, r));
  meanings[sphere->azimuth] = angle;
  meanings[n + sphere->polar] =
      Scale(graph, sphere->inward, HjDiv(graph, HjAdd(graph, HjMul(graph, x, px), HjMul(graph, y, py)), r));
  HjFormula *turning = &meanings[n + sphere->azimuth];
  *turning = HjSub(graph, HjMul(graph, x, py), HjMul(graph, y, px));
  for (int i = 0; i < n; i++) {
    if (!IsTwisted(sphere, i)) continue;
    meanings[i] = HjAdd(graph, variables[i], Scale(graph, sphere->twists[i], angle));
    *turning = HjSub(graph, *turning, Scale(graph, sphere->twists[i], variables[n + i]));
  }
  const HjFormula distance = HjVariable(graph);
  hamiltonian = HjSubstitute(graph, ExpandSines(problem, sphere, distance, hamiltonian), 2 * n, variables, meanings);
  return HjSubstitute(graph, hamiltonian, 1, &distance, &r);
}

static void AddSphere(HjPoleChart *chart, int polar, double angle) {
  HjProblem problem = chart->original;
  const HjCoordinate *coordinate = &problem->coordinates[polar];
  const HjSide side = 2 * angle <= coordinate->lower + coordinate->upper ? HJ_LOWER : HJ_UPPER;
  HjPoleChartSphere *sphere = &chart->spheres[chart->num_spheres++];
  *sphere = (HjPoleChartSphere){.polar = polar,
                                .azimuth = coordinate->azimuth,
                                .pole = side == HJ_LOWER ? coordinate->lower : coordinate->upper,
                                .inward = side == HJ_LOWER ? 1 : -1};
  HjPoleFindTwists(problem, polar, side, sphere->twists);
  for (int i = 0; i < problem->num_coordinates; i++) {
    sphere->twists[i] = round(sphere->twists[i]);
    if (i == polar || i == sphere->azimuth)
      chart->coordinates[i] =
          (HjCoordinate){.variable = problem->coordinates[i].variable, .lower = -M_PI, .upper = M_PI};
  }
  chart->problem.scalar.hamiltonian = Transform(problem, sphere, chart->problem.scalar.hamiltonian);
}

bool HjPoleChartOpen(HjProblem problem, const double point[], HjPoleChart *chart) {
  *chart = (HjPoleChart){.original = problem, .problem = *problem};
  chart->problem.coordinates = chart->coordinates;
  for (int i = 0; i < problem->num_coordinates; i++) {
    chart->coordinates[i] = problem->coordinates[i];
    chart->centre[i] = point[i];
  }
  for (int i = 0; i < problem->num_coordinates; i++)
    if (problem->coordinates[i].has_poles) AddSphere(chart, i, point[i]);
  HjPoleChartEnter(chart, chart->centre);
  return chart->num_spheres;
}

static double TurnToward(double goal, double angle) { return goal + remainder(angle - goal, 2 * M_PI); }

void HjPoleChartEnter(const HjPoleChart *chart, double point[]) {
  for (const HjPoleChartSphere *sphere = chart->spheres; sphere < chart->spheres + chart->num_spheres; sphere++) {
    const double r = fabs(point[sphere->polar] - sphere->pole), angle = point[sphere->azimuth];
    point[sphere->polar] = r * cos(angle);
    point[sphere->azimuth] = r * sin(angle);
    for (int i = 0; i < chart->problem.num_coordinates; i++)
      if (IsTwisted(sphere, i)) point[i] = TurnToward(chart->centre[i], point[i] - sphere->twists[i] * angle);
  }
}

void HjPoleChartLeave(const HjPoleChart *chart, double first[], double second[]) {
  for (const HjPoleChartSphere *sphere = chart->spheres; sphere < chart->spheres + chart->num_spheres; sphere++)
    for (int end = 0; end < 2; end++) {
      double *point = end ? second : first;
      const double x = point[sphere->polar], y = point[sphere->azimuth];
      point[sphere->polar] = sphere->pole + sphere->inward * fmin(hypot(x, y), M_PI);
      point[sphere->azimuth] = end ? TurnToward(first[sphere->azimuth], atan2(y, x)) : atan2(y, x);
      for (int i = 0; i < chart->problem.num_coordinates; i++)
        if (IsTwisted(sphere, i)) point[i] += sphere->twists[i] * point[sphere->azimuth];
    }
}

void HjPoleChartAdjustSpacings(const HjPoleChart *chart, double spacings[]) {
  for (const HjPoleChartSphere *sphere = chart->spheres; sphere < chart->spheres + chart->num_spheres; sphere++)
    spacings[sphere->polar] = spacings[sphere->azimuth] = sqrt(spacings[sphere->polar] * spacings[sphere->azimuth]);
}

void HjPoleChartEnclose(const HjPoleChart *chart, HjGrid grid, const double spacings[], double reach,
                        double ends[][2]) {
  for (const HjPoleChartSphere *sphere = chart->spheres; sphere < chart->spheres + chart->num_spheres; sphere++) {
    const double r = hypot(chart->centre[sphere->polar], chart->centre[sphere->azimuth]);
    for (int side = 0; side < 2; side++) {
      const double angle = sphere->pole + sphere->inward * r + (2 * side - 1) * reach * spacings[sphere->polar];
      ends[sphere->polar][side] = HjAxisLocate(&grid->axes[sphere->polar], angle);
      for (int a = 0; a < grid->dim; a++)
        if (sphere->twists[a] != 0) ends[a][side] = side == HJ_LOWER ? 0 : grid->axes[a].num_nodes - 1;
    }
  }
}
