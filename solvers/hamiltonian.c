#include "solvers/hamiltonian.h"

#include "formula/calculus.h"
#include "formula/interval.h"
#include "problem/traits.h"
#include "solvers/quadric.h"
#include "solvers/survey.h"

enum { NUM_INNER_SLOPES = 7 };

// With more, an upwind scheme as a formula grows too long.
enum { MAX_COUPLED_AXES = 4, MAX_CORNERS = 4 };
// With more, the kernel's search on a quadric is quicker than the formula.
enum { FEW_COUPLED_AXES = 3 };

// Godunov's choice where H is symmetric: of the slopes whose flow comes toward the node, the farthest from sonic.
static HjFormula GodunovSlope(HjGraph graph, const HjSlopeShape *shape, const HjFormula slopes[2]) {
  const HjFormula bend = HjNumber(graph, shape->bend);
  const HjFormula lower = HjMul(graph, bend, HjSub(graph, slopes[HJ_LOWER], shape->sonic));
  const HjFormula upper = HjMul(graph, bend, HjSub(graph, shape->sonic, slopes[HJ_UPPER]));
  const HjFormula upwind = HjIf(graph, HjBinary(graph, HJ_OP_LESS, lower, upper), slopes[HJ_UPPER], slopes[HJ_LOWER]);
  return HjIf(graph, HjBinary(graph, HJ_OP_LESS, HJ_ZERO, HjMax(graph, lower, upper)), upwind, shape->sonic);
}

// For a speed that intervals cannot bound: add up its variations along each axis, sampled from end to end.
static HjInterval SampleSpeed(HjProblem problem, const HjSlopeShape shapes[], int axis, const HjInterval ranges[]) {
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
      above = HjMax(graph, above, half_change);
      below = HjMin(graph, below, half_change);
    }
    point[b] = ranges[b].centre;
    speed.centre = HjAdd(graph, speed.centre, HjAdd(graph, above, below));
    speed.radius = HjAdd(graph, speed.radius, HjSub(graph, above, below));
  }
  return speed;
}

// The fastest flow from each side along `axis`, as the slopes range between their one-sided values.
static void BoundSpeed(HjProblem problem, const HjSlopeShape shapes[], int axis, const HjInterval ranges[],
                       HjFormula fastest[2]) {
  HjGraph graph = problem->graph;
  HjInterval speed;
  if (!HjEnclose(graph, shapes[axis].speed, problem->num_coordinates, problem->scalar.gradient, ranges, &speed))
    speed = SampleSpeed(problem, shapes, axis, ranges);
  fastest[HJ_LOWER] = HjMax(graph, HJ_ZERO, HjAdd(graph, speed.radius, speed.centre));
  fastest[HJ_UPPER] = HjMax(graph, HJ_ZERO, HjSub(graph, speed.radius, speed.centre));
}

// At an equilibrium whose H is exactly zero, any S below its neighbours' solves the steady equation, and acts as a
// source. This term, negative there, lifts it to the first arrival.
static HjFormula LiftEquilibria(HjProblem problem, const HjSlopeShape shapes[], const HjFormula slopes[][2],
                                HjFormula residual) {
  HjGraph graph = problem->graph;
  if (problem->has_time || problem->scalar.solves_energy || HjProblemUsesUnknowns(problem, residual)) return residual;
  HjFormula rise = HjNumber(graph, -INFINITY);
  for (int a = 0; a < problem->num_coordinates; a++) {
    if (shapes[a].bend <= 0) return residual;
    rise = HjMax(graph, rise,
                 HjMax(graph, HjSub(graph, slopes[a][HJ_LOWER], shapes[a].sonic),
                       HjSub(graph, shapes[a].sonic, slopes[a][HJ_UPPER])));
  }
  const HjFormula is_idle =
      HjMul(graph, HjBinary(graph, HJ_OP_EQUAL, residual, HJ_ZERO), HjBinary(graph, HJ_OP_LESS_EQUAL, rise, HJ_ZERO));
  return HjIf(graph, is_idle, rise, residual);
}

// Part of the way to an upwind scheme: the slopes that are `chosen` for all axes but the `coupled` ones.
typedef struct {
  const HjFormula (*slopes)[2];
  unsigned coupled;
  HjFormula chosen[HJ_MAX_COORDINATES];
} Choice;

static int ListCoupled(HjProblem problem, const Choice *choice, HjFormula variables[]) {
  int count = 0;
  for (int a = 0; a < problem->num_coordinates; a++)
    if (choice->coupled >> a & 1) variables[count++] = problem->scalar.gradient[a];
  return count;
}

// For an H that is `sense` times a convex quadric in the coupled slopes.
static bool UpwindQuadric(HjProblem problem, HjFormula hamiltonian, int sense, Choice choice, HjFormula *residual) {
  HjGraph graph = problem->graph;
  HjFormula variables[HJ_MAX_COORDINATES] = {HJ_ZERO}, pairs[HJ_MAX_COORDINATES][2];
  const int count = ListCoupled(problem, &choice, variables);
  for (int a = 0, k = 0; a < problem->num_coordinates; a++) {
    if (!(choice.coupled >> a & 1)) continue;
    choice.chosen[a] = variables[k];
    pairs[k][HJ_LOWER] = choice.slopes[a][sense < 0];
    pairs[k++][HJ_UPPER] = choice.slopes[a][sense > 0];
  }
  const HjFormula convex = HjMul(graph, HjNumber(graph, sense), hamiltonian);
  *residual = HjSubstitute(graph, convex, problem->num_coordinates, problem->scalar.gradient, choice.chosen);
  HjQuadric quadric;
  if (count && (count > MAX_COUPLED_AXES || !HjQuadricFind(graph, *residual, count, variables, &quadric) ||
                !HjHamiltonianFindBends(problem, convex, choice.coupled).is_convex))
    return false;
  if (count) *residual = HjQuadricUpwind(graph, &quadric, (const HjFormula(*)[2])pairs);
  *residual = HjMul(graph, HjNumber(graph, sense), *residual);
  return true;
}

// For an H that is made of quadrics by abs, min and max, as those of games are. Each is upwinded by itself, and the
// least or the greatest of monotone schemes is one too.
// NOLINTNEXTLINE(misc-no-recursion): `num_corners` bounds it.
static bool UpwindPieces(HjProblem problem, HjFormula hamiltonian, Choice choice, int num_corners,
                         HjFormula *residual) {
  HjGraph graph = problem->graph;
  const int n = problem->num_coordinates;
  for (int a = 0; a < n; a++) {
    const HjFormula speed = HjDerivative(graph, hamiltonian, problem->scalar.gradient[a]);
    if (!(choice.coupled >> a & 1) || HjDependsOn(graph, speed, n, problem->scalar.gradient)) continue;
    choice.coupled &= ~(1U << a);
    choice.chosen[a] = HjIf(graph, HjBinary(graph, HJ_OP_LESS, speed, HJ_ZERO), choice.slopes[a][HJ_UPPER],
                            choice.slopes[a][HJ_LOWER]);
  }
  if (UpwindQuadric(problem, hamiltonian, 1, choice, residual)) return true;
  HjFormula variables[HJ_MAX_COORDINATES], branches[2], factor;
  if (!num_corners ||
      !HjSplitAtCorner(graph, hamiltonian, ListCoupled(problem, &choice, variables), variables, branches, &factor))
    return UpwindQuadric(problem, hamiltonian, -1, choice, residual);
  for (int k = 0; k < 2; k++)
    if (!UpwindPieces(problem, branches[k], choice, num_corners - 1, &branches[k])) return false;
  factor = HjSubstitute(graph, factor, n, problem->scalar.gradient, choice.chosen);
  *residual = HjIf(graph, HjBinary(graph, HJ_OP_LESS, HJ_ZERO, factor), HjMax(graph, branches[0], branches[1]),
                   HjMin(graph, branches[0], branches[1]));
  return true;
}

// It samples H thousands of times, so ask only at need.
static bool CanSearch(HjProblem problem, bool may_search, unsigned axes) {
  return may_search && HjHamiltonianFindBends(problem, problem->scalar.hamiltonian, axes).is_convex;
}

// A steady problem gains much by a scheme that is monotone at any jump, and ignores the sides that no path comes from.
static bool UpwindSteady(HjProblem problem, bool may_search, const HjFormula chosen[], const HjFormula slopes[][2],
                         HjAxisRules *rules, HjFormula *residual) {
  const HjFormula hamiltonian = problem->scalar.hamiltonian;
  Choice choice = {.slopes = slopes, .coupled = rules->dissipative};
  memcpy(choice.chosen, chosen, (size_t)problem->num_coordinates * sizeof *chosen);
  if (problem->has_time || !choice.coupled) return false;
  HjFormula variables[HJ_MAX_COORDINATES];
  HjQuadric quadric;
  const int count = ListCoupled(problem, &choice, variables);
  const bool prefers_search = count > FEW_COUPLED_AXES && CanSearch(problem, may_search, choice.coupled) &&
                              HjQuadricFind(problem->graph, hamiltonian, count, variables, &quadric);
  if (prefers_search || !UpwindPieces(problem, hamiltonian, choice, MAX_CORNERS, residual)) {
    if (!prefers_search && !CanSearch(problem, may_search, choice.coupled)) return false;
    for (int a = 0; a < problem->num_coordinates; a++)
      if (choice.coupled >> a & 1) choice.chosen[a] = slopes[a][HJ_LOWER];
    *residual =
        HjSubstitute(problem->graph, hamiltonian, problem->num_coordinates, problem->scalar.gradient, choice.chosen);
    rules->searched = choice.coupled;
  }
  rules->dissipative = 0;
  return true;
}

HjFormula HjNumericalHamiltonian(HjProblem problem, HjFormula hamiltonian, bool may_search, const HjFormula slopes[][2],
                                 HjFormula speeds[][2], HjAxisRules *rules) {
  HjGraph graph = problem->graph;
  *rules = (HjAxisRules){0};
  const int n = problem->num_coordinates;
  HjSlopeShape shapes[HJ_MAX_COORDINATES] = {0};
  HjInterval ranges[HJ_MAX_COORDINATES] = {0};
  HjFormula chosen[HJ_MAX_COORDINATES] = {HJ_ZERO}, dissipation = HJ_ZERO;
  for (int a = 0; a < n; a++) {
    shapes[a] = HjHamiltonianFindShape(problem, hamiltonian, a);
    const HjFormula half_jump =
        HjMul(graph, HjNumber(graph, 0.5), HjSub(graph, slopes[a][HJ_UPPER], slopes[a][HJ_LOWER]));
    if (shapes[a].bend) ranges[a] = (HjInterval){GodunovSlope(graph, &shapes[a], slopes[a]), HJ_ZERO};
    else ranges[a] = (HjInterval){HjAdd(graph, slopes[a][HJ_LOWER], half_jump), HjAbs(graph, half_jump)};
    chosen[a] = ranges[a].centre;
    rules->concave |= (unsigned)(shapes[a].bend < 0) << a;
    rules->dissipative |= (unsigned)(!shapes[a].bend && !shapes[a].is_linear) << a;
  }

  // Elsewhere, Lax-Friedrichs with a speed for each side (Harten, Lax and van Leer). It is plain upwinding wherever the
  // flow has one direction, which is what lets one sweep solve the Jacobian.
  for (int a = 0; a < n; a++) {
    HjFormula *fastest = speeds[a];
    BoundSpeed(problem, shapes, a, ranges, fastest);
    if (shapes[a].bend) continue;
    // Where the speed does not depend on the slopes, one side has it all, and no division is needed.
    const bool is_linear = shapes[a].is_linear;
    const HjFormula share =
        is_linear ? HjBinary(graph, HJ_OP_LESS, shapes[a].speed, HJ_ZERO)
                  : HjBinary(graph, HJ_OP_RATIO, fastest[HJ_UPPER], HjAdd(graph, fastest[HJ_LOWER], fastest[HJ_UPPER]));
    const HjFormula jump = HjSub(graph, slopes[a][HJ_UPPER], slopes[a][HJ_LOWER]);
    chosen[a] = HjAdd(graph, slopes[a][HJ_LOWER], HjMul(graph, share, jump));
    if (is_linear) continue;
    dissipation = HjAdd(graph, dissipation, HjMul(graph, fastest[HJ_LOWER], HjMul(graph, share, jump)));
  }
  HjFormula residual;
  if (!UpwindSteady(problem, may_search, chosen, slopes, rules, &residual))
    residual = HjSub(graph, HjSubstitute(graph, hamiltonian, n, problem->scalar.gradient, chosen), dissipation);
  return LiftEquilibria(problem, shapes, slopes, residual);
}
