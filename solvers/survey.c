#include "solvers/survey.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"

enum { NUM_SAMPLES = 2048, POINT_SIZE = 2 * HJ_MAX_COORDINATES + 2 };

// For formulas in a point (q, t, S, gradient).
static HjEvaluator CreateEvaluator(HjProblem problem, int count, const HjFormula formulas[]) {
  const int n = problem->num_coordinates;
  HjFormula variables[POINT_SIZE];
  for (int i = 0; i < n; i++) {
    variables[i] = problem->coordinates[i].variable;
    variables[n + 2 + i] = problem->scalar.gradient[i];
  }
  variables[n] = problem->time.variable;
  variables[n + 1] = problem->unknowns[0].formula;
  return HjEvaluatorCreate(problem->graph, 2 * n + 2, variables, count, formulas);
}

// Half near 1, and half as any units might make them.
static double DrawSize(unsigned short seed[3]) {
  const double decades = erand48(seed) < 0.5 ? 2.5 : 40;
  return pow(10, decades * (2 * erand48(seed) - 1));
}

// The same points on every rank: (t, q) in the box, and S and slopes up to a size.
static void DrawPoint(HjProblem problem, unsigned short seed[3], double size, double point[]) {
  const int n = problem->num_coordinates;
  for (int i = 0; i <= n; i++) {
    const HjCoordinate *coordinate = i < n ? &problem->coordinates[i] : &problem->time;
    point[i] = coordinate->lower + erand48(seed) * (coordinate->upper - coordinate->lower);
  }

  for (int i = n + 1; i < 2 * n + 2; i++) point[i] = size * (2 * erand48(seed) - 1);
}

static HjFormula Replace(HjGraph graph, HjFormula formula, HjFormula variable, HjFormula replacement) {
  return HjSubstitute(graph, formula, 1, &variable, &replacement);
}

// The formulas suggest the sonic slope, and samples decide the rest. A wrong verdict could cost the scheme its
// monotonicity somewhere, but never its consistency.
HjSlopeShape HjHamiltonianFindShape(HjProblem problem, HjFormula hamiltonian, int axis) {
  HjGraph graph = problem->graph;
  const int n = problem->num_coordinates;
  const HjFormula *gradient = problem->scalar.gradient, slope = gradient[axis];
  HjSlopeShape shape = {.speed = HjDerivative(graph, hamiltonian, slope)};
  const HjFormula curvature = HjDerivative(graph, shape.speed, slope), zeros[HJ_MAX_COORDINATES] = {HJ_ZERO};
  if (curvature != HJ_ZERO && !HjDependsOn(graph, curvature, n, gradient))
    shape.sonic =
        HjNegate(graph, HjBinary(graph, HJ_OP_RATIO, HjSubstitute(graph, shape.speed, n, gradient, zeros), curvature));

  enum { SPEED, MIRRORED_SPEED, DISTANCE, FARTHER_SPEED, NUM_TESTS };
  const HjFormula distance = HjSub(graph, slope, shape.sonic);
  const HjFormula farther = HjAdd(graph, slope, HjMul(graph, HjNumber(graph, 0.25), HjAbs(graph, slope)));
  const HjFormula tests[NUM_TESTS] = {shape.speed,
                                      Replace(graph, shape.speed, slope, HjSub(graph, shape.sonic, distance)), distance,
                                      Replace(graph, shape.speed, slope, farther)};
  HjEvaluator evaluator = CreateEvaluator(problem, NUM_TESTS, tests);
  unsigned short seed[3] = {1, 2, 3};
  bool is_symmetric = true, rises = false, falls = false, speed_rises = false, speed_falls = false;
  for (int k = 0; k < NUM_SAMPLES; k++) {
    double point[POINT_SIZE], values[NUM_TESTS];
    DrawPoint(problem, seed, DrawSize(seed), point);
    HjEvaluatorRunAt(evaluator, point, values);
    const double noise = 1e-8 * fabs(values[SPEED]);
    if (fabs(values[SPEED] + values[MIRRORED_SPEED]) > noise) is_symmetric = false;
    rises |= values[SPEED] * copysign(1, values[DISTANCE]) > 0;
    falls |= values[SPEED] * copysign(1, values[DISTANCE]) < 0;
    speed_rises |= values[FARTHER_SPEED] > values[SPEED] + noise;
    speed_falls |= values[FARTHER_SPEED] < values[SPEED] - noise;
  }
  HjEvaluatorDestroy(&evaluator);
  shape.bend = is_symmetric ? rises - falls : 0;
  shape.is_linear = !HjDependsOn(graph, shape.speed, n, gradient);
  shape.has_monotone_speed = !(speed_rises && speed_falls);
  return shape;
}

HjBends HjHamiltonianFindBends(HjProblem problem, HjFormula hamiltonian, unsigned axes) {
  enum { NUM_STEPS = 16 };
  const int n = problem->num_coordinates;
  HjEvaluator evaluator = CreateEvaluator(problem, 1, &hamiltonian);
  unsigned short seed[3] = {1, 2, 3};
  HjBends bends = {.is_convex = true};
  for (int k = 0; k < NUM_SAMPLES && !bends.has_inflection; k++) {
    double point[POINT_SIZE] = {0}, end[POINT_SIZE] = {0}, values[NUM_STEPS] = {0};
    const double size = DrawSize(seed);
    DrawPoint(problem, seed, size, point);
    DrawPoint(problem, seed, size, end);
    bool bends_up = false, bends_down = false;
    for (int j = 0; j < NUM_STEPS; j++) {
      HjEvaluatorRunAt(evaluator, point, &values[j]);
      for (int a = 0; a < n; a++)
        if (axes >> a & 1) point[n + 2 + a] += (end[n + 2 + a] - point[n + 2 + a]) / (NUM_STEPS - j);
      if (j < 2) continue;
      const double bend = values[j] - 2 * values[j - 1] + values[j - 2],
                   noise = 1e-8 * (fabs(values[0]) + fabs(values[j]));
      bends_up |= bend > noise;
      bends_down |= bend < -noise;
    }
    bends = (HjBends){bends_up && bends_down, bends.is_convex && !bends_down};
  }
  HjEvaluatorDestroy(&evaluator);
  return bends;
}

HjBends HjHamiltonianGetBends(HjProblem problem) {
  return HjHamiltonianFindBends(problem, problem->scalar.hamiltonian, ~0U);
}

// H at S = 0 and the slopes of `point`, taken as changes across the box in units of 10^decades.
static double EvaluateAlong(HjProblem problem, HjEvaluator evaluator, const double point[], double decades) {
  const int n = problem->num_coordinates;
  double scaled[POINT_SIZE] = {0}, value;
  for (int a = 0; a < n; a++) {
    scaled[a] = point[a];
    scaled[n + 2 + a] =
        point[n + 2 + a] * pow(10, decades) / (problem->coordinates[a].upper - problem->coordinates[a].lower);
  }
  HjEvaluatorRunAt(evaluator, scaled, &value);
  return value;
}

bool HjHamiltonianRewardsRest(HjProblem problem) {
  HjEvaluator evaluator = CreateEvaluator(problem, 1, &problem->scalar.hamiltonian);
  unsigned short seed[3] = {1, 2, 3};
  double point[POINT_SIZE] = {0}, value = 0;
  for (int k = 0; k < NUM_SAMPLES && !(value > 0); k++) {
    DrawPoint(problem, seed, 0, point);
    HjEvaluatorRunAt(evaluator, point, &value);
  }
  HjEvaluatorDestroy(&evaluator);
  return value > 0;
}

HjScales HjHamiltonianGetScales(HjProblem problem) {
  enum { NUM_RAYS = 64, NUM_BISECTIONS = 12, MOST_DECADES = 40 };
  HjEvaluator evaluator = CreateEvaluator(problem, 1, &problem->scalar.hamiltonian);
  unsigned short seed[3] = {1, 2, 3};
  double rise = 0, cost = 0, count = 0;
  for (int k = 0; k < NUM_RAYS; k++) {
    double point[POINT_SIZE] = {0}, ends[] = {-MOST_DECADES, MOST_DECADES};
    DrawPoint(problem, seed, 1, point);
    const double at_rest = EvaluateAlong(problem, evaluator, point, ends[0]);
    const bool rises = EvaluateAlong(problem, evaluator, point, ends[1]) > 0;
    if (rises == (at_rest > 0) || !isnormal(at_rest)) continue;
    for (int j = 0; j < NUM_BISECTIONS; j++) {
      const double middle = (ends[0] + ends[1]) / 2;
      ends[(EvaluateAlong(problem, evaluator, point, middle) > 0) == rises] = middle;
    }
    rise += ends[0];
    // Where drift is free, as for a quasi-potential, H is zero at rest, and only its dip tells its size.
    cost += log10(fmax(fabs(at_rest), fabs(EvaluateAlong(problem, evaluator, point, ends[0] - log10(2)))));
    count++;
  }
  HjEvaluatorDestroy(&evaluator);
  return count > 0 ? (HjScales){pow(10, rise / count), pow(10, cost / count)} : (HjScales){0};
}
