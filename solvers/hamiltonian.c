#include "solvers/hamiltonian.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "formula/interval.h"

enum { NUM_SAMPLES = 2048, NUM_INNER_SLOPES = 7, POINT_SIZE = 2 * HJ_MAX_COORDINATES + 2 };

// How H varies with the slope along one axis.
typedef struct {
  HjFormula speed; // dH/dg
  HjFormula sonic; // Where the speed vanishes, if H is symmetric about a slope.
  int bend;        // If H is symmetric: 1 if it rises away from `sonic`, -1 if it falls. Otherwise 0.
  bool has_monotone_speed;
} Shape;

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
static Shape FindShape(HjProblem problem, HjFormula hamiltonian, int axis) {
  HjGraph graph = problem->graph;
  const int n = problem->num_coordinates;
  const HjFormula *gradient = problem->scalar.gradient, slope = gradient[axis];
  Shape shape = {.speed = HjDerivative(graph, hamiltonian, slope)};
  const HjFormula curvature = HjDerivative(graph, shape.speed, slope), zeros[HJ_MAX_COORDINATES] = {HJ_ZERO};
  if (curvature != HJ_ZERO && !HjDependsOn(graph, curvature, n, gradient))
    shape.sonic =
        HjNegate(graph, HjBinary(graph, HJ_OP_RATIO, HjSubstitute(graph, shape.speed, n, gradient, zeros), curvature));

  enum { SPEED, MIRRORED_SPEED, DISTANCE, FARTHER_SPEED, NUM_TESTS };
  const HjFormula distance = HjSub(graph, slope, shape.sonic);
  const HjFormula farther = HjAdd(graph, slope, HjMul(graph, HjNumber(graph, 0.25), HjUnary(graph, HJ_OP_ABS, slope)));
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
  shape.has_monotone_speed = !(speed_rises && speed_falls);
  return shape;
}

bool HjHamiltonianHasInflection(HjProblem problem) {
  enum { NUM_STEPS = 16 };
  const int n = problem->num_coordinates;
  HjEvaluator evaluator = CreateEvaluator(problem, 1, &problem->scalar.hamiltonian);
  unsigned short seed[3] = {1, 2, 3};
  bool bends_up = false, bends_down = false;
  for (int k = 0; k < NUM_SAMPLES && !(bends_up && bends_down); k++) {
    double point[POINT_SIZE] = {0}, end[POINT_SIZE] = {0}, values[NUM_STEPS] = {0};
    const double size = DrawSize(seed);
    DrawPoint(problem, seed, size, point);
    DrawPoint(problem, seed, size, end);
    bends_up = bends_down = false;
    for (int j = 0; j < NUM_STEPS; j++) {
      HjEvaluatorRunAt(evaluator, point, &values[j]);
      for (int i = n + 2; i < 2 * n + 2; i++) point[i] += (end[i] - point[i]) / (NUM_STEPS - j);
      if (j < 2) continue;
      const double bend = values[j] - 2 * values[j - 1] + values[j - 2],
                   noise = 1e-8 * (fabs(values[0]) + fabs(values[j]));
      bends_up |= bend > noise;
      bends_down |= bend < -noise;
    }
  }
  HjEvaluatorDestroy(&evaluator);
  return bends_up && bends_down;
}

static HjFormula Max(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_MAX, a, b); }
static HjFormula Min(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_MIN, a, b); }

// Godunov's choice where H is symmetric: of the slopes whose flow comes toward the node, the farthest from sonic.
static HjFormula GodunovSlope(HjGraph graph, const Shape *shape, const HjFormula slopes[2]) {
  const HjFormula bend = HjNumber(graph, shape->bend);
  const HjFormula lower = HjMul(graph, bend, HjSub(graph, slopes[HJ_LOWER], shape->sonic));
  const HjFormula upper = HjMul(graph, bend, HjSub(graph, shape->sonic, slopes[HJ_UPPER]));
  const HjFormula upwind = HjIf(graph, HjBinary(graph, HJ_OP_LESS, lower, upper), slopes[HJ_UPPER], slopes[HJ_LOWER]);
  return HjIf(graph, HjBinary(graph, HJ_OP_LESS, HJ_ZERO, Max(graph, lower, upper)), upwind, shape->sonic);
}

// For a speed that intervals cannot bound: add up its variations along each axis, sampled from end to end.
static HjInterval SampleSpeed(HjProblem problem, const Shape shapes[], int axis, const HjInterval ranges[]) {
  HjGraph graph = problem->graph;
  const int n = problem->num_coordinates;
  HjFormula point[HJ_MAX_COORDINATES];
  for (int b = 0; b < n; b++) point[b] = ranges[b].centre;
  const HjFormula middle = HjSubstitute(graph, shapes[axis].speed, n, problem->scalar.gradient, point);
  HjInterval speed = {middle, HJ_ZERO};
  for (int b = 0; b < n; b++) {
    const int num_steps = shapes[b].has_monotone_speed ? 1 : NUM_INNER_SLOPES + 1;
    HjFormula above = HJ_ZERO, below = HJ_ZERO;
    for (int k = 0; k <= num_steps; k++) {
      point[b] =
          HjAdd(graph, ranges[b].centre, HjMul(graph, HjNumber(graph, 2.0 * k / num_steps - 1), ranges[b].radius));
      const HjFormula value = HjSubstitute(graph, shapes[axis].speed, n, problem->scalar.gradient, point);
      const HjFormula half_change = HjMul(graph, HjNumber(graph, 0.5), HjSub(graph, value, middle));
      above = Max(graph, above, half_change);
      below = Min(graph, below, half_change);
    }
    point[b] = ranges[b].centre;
    speed.centre = HjAdd(graph, speed.centre, HjAdd(graph, above, below));
    speed.radius = HjAdd(graph, speed.radius, HjSub(graph, above, below));
  }
  return speed;
}

// The fastest flow from each side along `axis`, as the slopes range between their one-sided values.
static void BoundSpeed(HjProblem problem, const Shape shapes[], int axis, const HjInterval ranges[],
                       HjFormula fastest[2]) {
  HjGraph graph = problem->graph;
  HjInterval speed;
  if (!HjEnclose(graph, shapes[axis].speed, problem->num_coordinates, problem->scalar.gradient, ranges, &speed))
    speed = SampleSpeed(problem, shapes, axis, ranges);
  fastest[HJ_LOWER] = Max(graph, HJ_ZERO, HjAdd(graph, speed.radius, speed.centre));
  fastest[HJ_UPPER] = Max(graph, HJ_ZERO, HjSub(graph, speed.radius, speed.centre));
}

// At an equilibrium whose H is exactly zero, any S below its neighbours' solves the steady equation, and acts as a
// source. This term, negative there, lifts it to the first arrival.
static HjFormula LiftEquilibria(HjProblem problem, const Shape shapes[], const HjFormula slopes[][2],
                                HjFormula residual) {
  HjGraph graph = problem->graph;
  if (problem->has_time || HjDependsOn(graph, residual, 1, &problem->unknowns[0].formula)) return residual;
  HjFormula rise = HjNumber(graph, -INFINITY);
  for (int a = 0; a < problem->num_coordinates; a++) {
    if (shapes[a].bend <= 0) return residual;
    rise = Max(graph, rise,
               Max(graph, HjSub(graph, slopes[a][HJ_LOWER], shapes[a].sonic),
                   HjSub(graph, shapes[a].sonic, slopes[a][HJ_UPPER])));
  }
  const HjFormula is_idle =
      HjMul(graph, HjBinary(graph, HJ_OP_EQUAL, residual, HJ_ZERO), HjBinary(graph, HJ_OP_LESS_EQUAL, rise, HJ_ZERO));
  return HjIf(graph, is_idle, rise, residual);
}

HjFormula HjNumericalHamiltonian(HjProblem problem, HjFormula hamiltonian, const HjFormula slopes[][2],
                                 HjFormula speeds[][2]) {
  HjGraph graph = problem->graph;
  const int n = problem->num_coordinates;
  Shape shapes[HJ_MAX_COORDINATES] = {0};
  HjInterval ranges[HJ_MAX_COORDINATES] = {0};
  HjFormula chosen[HJ_MAX_COORDINATES], dissipation = HJ_ZERO;
  for (int a = 0; a < n; a++) {
    shapes[a] = FindShape(problem, hamiltonian, a);
    const HjFormula half_jump =
        HjMul(graph, HjNumber(graph, 0.5), HjSub(graph, slopes[a][HJ_UPPER], slopes[a][HJ_LOWER]));
    if (shapes[a].bend) ranges[a] = (HjInterval){GodunovSlope(graph, &shapes[a], slopes[a]), HJ_ZERO};
    else ranges[a] = (HjInterval){HjAdd(graph, slopes[a][HJ_LOWER], half_jump), HjUnary(graph, HJ_OP_ABS, half_jump)};
    chosen[a] = ranges[a].centre;
  }

  // Elsewhere, Lax-Friedrichs with a speed for each side (Harten, Lax and van Leer). It is plain upwinding wherever the
  // flow has one direction, which is what lets one sweep solve the Jacobian.
  for (int a = 0; a < n; a++) {
    HjFormula *fastest = speeds[a];
    BoundSpeed(problem, shapes, a, ranges, fastest);
    if (shapes[a].bend) continue;
    // Where the speed does not depend on the slopes, one side has it all, and no division is needed.
    const bool is_linear = !HjDependsOn(graph, shapes[a].speed, n, problem->scalar.gradient);
    const HjFormula share =
        is_linear ? HjBinary(graph, HJ_OP_LESS, shapes[a].speed, HJ_ZERO)
                  : HjBinary(graph, HJ_OP_RATIO, fastest[HJ_UPPER], HjAdd(graph, fastest[HJ_LOWER], fastest[HJ_UPPER]));
    const HjFormula jump = HjSub(graph, slopes[a][HJ_UPPER], slopes[a][HJ_LOWER]);
    chosen[a] = HjAdd(graph, slopes[a][HJ_LOWER], HjMul(graph, share, jump));
    if (is_linear) continue;
    dissipation = HjAdd(graph, dissipation, HjMul(graph, fastest[HJ_LOWER], HjMul(graph, share, jump)));
  }
  const HjFormula residual =
      HjSub(graph, HjSubstitute(graph, hamiltonian, n, problem->scalar.gradient, chosen), dissipation);
  return LiftEquilibria(problem, shapes, slopes, residual);
}
