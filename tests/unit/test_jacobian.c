// The discrete equation on one grid: its residual against plain C, and its Jacobian against differences of that.
#include "grid_fixture.h"
#include "solvers/jacobian/level.h"
#include "solvers/solution.h"

enum { MAX_DIM = 3, MAX_UNKNOWNS = 3, REACH = 3 };

// What a residual at one node is made of.
typedef struct {
  double q[MAX_DIM], u[MAX_UNKNOWNS], behind[MAX_DIM][MAX_UNKNOWNS], ahead[MAX_DIM][MAX_UNKNOWNS];
} Node;

typedef struct {
  const char *problem;
  double (*state)(int unknown, const double q[]);
  double (*residual)(int unknown, const Node *node); // NULL if the scheme has no plain form.
} Case;

// Of the check in progress.
static const Case *current;
static int order;

static double Upwind(const Node *node, int axis, int unknown, double speed) {
  return speed * (speed > 0 ? node->behind : node->ahead)[axis][unknown];
}

// Three momenta whose flow turns along both axes, and enters through parts of the faces.
static double SwirlState(int unknown, const double q[]) {
  return (const double[]){sin(q[1] + 0.3) + q[0] / 3, cos(2 * q[0]) / 2, 1 + q[0] * sin(q[1])}[unknown];
}

static double SwirlResidual(int unknown, const Node *node) {
  const double x = node->q[0], y = node->q[1], *p = node->u, u = p[0], v = p[1] - x * p[2];
  const double forces[] = {v * p[2] - 0.3 * p[0], sin(y) - 0.3 * p[1], -p[0] * p[2]};
  return Upwind(node, 0, unknown, u) + Upwind(node, 1, unknown, v) - forces[unknown];
}

static const Case swirl = {"parameters: {k: 0.3}\n"
                           "coordinates:\n"
                           "  x: {range: [-1, 1.1], points: 27}\n"
                           "  y: {range: [0, 2*pi], points: 21, periodic: true}\n"
                           "system:\n"
                           "  frame: {x: {x: 1}, y: {y: 1}, charge: {}}\n"
                           "  hamiltonian: (p_x^2 + (p_y - x*p_charge)^2)/2 + cos(y)\n"
                           "  forces: {x: -k*p_x, y: -k*p_y, charge: -p_x*p_charge}\n"
                           "equation: section\n"
                           "boundary: {all: {p_x: sin(y + 0.3) + x/3, p_y: cos(2*x)/2, p_charge: 1 + x*sin(y)}}",
                           SwirlState, SwirlResidual};

// A particle bound to y' = x x' + t, backward in time. Its one momentum is (1 + x^2) x' + x t.
static double BoundState(int unknown, const double q[]) {
  (void)unknown;
  return sin(3 * q[1] + q[2] + 0.2) + q[0] / 2;
}

static double BoundResidual(int unknown, const Node *node) {
  const double t = node->q[0], x = node->q[1], u = (node->u[0] - x * t) / (1 + x * x), v = x * u + t;
  const double force = u * v - 2 * x; // d'Alembert: x'' + x y'' = -2 x, and the momentum is x' + x y'.
  return node->behind[0][unknown] + Upwind(node, 1, unknown, -u) + Upwind(node, 2, unknown, -v) + force;
}

static const Case bound = {
    "definitions: {wave: sin(3*x + y + 0.2) + t/2}\n"
    "coordinates: {x: {range: [-1, 1], points: 25}, y: {range: [0, 1], points: 13}}\n"
    "time: {range: [0.6, -0.3], points: 10}\n"
    "system: {lagrangian: (v_x^2 + v_y^2)/2 - y, constraints: {v_y: x*v_x + t}, forces: {x: -x}}\n"
    "equation: section\n"
    "initial: {p_x: wave}\n"
    "boundary: {all: {p_x: wave}}",
    BoundState, BoundResidual};

// Slopes of both signs along both axes. The data lies on the state at x_min, and below and above it at y_max.
static double Hills(int unknown, const double q[]) {
  (void)unknown;
  return sin(3 * q[0] + 1) * cos(2 * q[1] - 1) + q[1] / 3;
}

#define ON_HILLS(system)                                                                                               \
  "definitions: {hills: sin(3*x + 1)*cos(2*y - 1) + y/3}\n"                                                            \
  "coordinates: {x: {range: [0, 2], points: 29}, y: {range: [0, 2.5], points: 19}}\n"                                  \
  "system: " system "\n"                                                                                               \
  "equation: scalar\n"                                                                                                 \
  "energy: 1\n"                                                                                                        \
  "boundary: {x_min: {S: hills}, y_max: {S: hills + sin(5*x)/5}}"

// Godunov's value of (p - centre)^2.
static double GodunovSquare(const Node *node, int axis, double centre) {
  return pow(fmax(fmax(node->behind[axis][0] - centre, centre - node->ahead[axis][0]), 0), 2);
}

static double SeparableResidual(int unknown, const Node *node) {
  const double x = node->q[0], y = node->q[1];
  return GodunovSquare(node, 0, y / 4) / 2 + (1 + x) * GodunovSquare(node, 1, 0) + 0.7 * node->u[unknown] - 1;
}

static const Case separable = {
    ON_HILLS("{hamiltonian: (p_x - y/4)^2/2 + (1 + x)*p_y^2, forces: {x: -0.7*p_x, y: -0.7*p_y}}"), Hills,
    SeparableResidual};

static const Case crossed = {ON_HILLS("{hamiltonian: (p_x^2 + p_x*p_y + p_y^2)/2 + S^3/5}"), Hills, NULL};

// Where the flow keeps its direction, every monotone scheme worth having is plain upwinding.
static double DriftingResidual(int unknown, const Node *node) {
  const double p = node->behind[0][unknown], q = node->ahead[1][unknown];
  return p * q / 2 + 5 * p - 6 * q + exp(node->u[unknown]) - 1;
}

static const Case drifting = {ON_HILLS("{hamiltonian: p_x*p_y/2 + 5*p_x - 6*p_y + exp(S)}"), Hills, DriftingResidual};

// Characteristics enter through x_max, which is extrapolated.
static const Case nonconvex = {"coordinates: {x: {range: [0, 2.5], points: 26}}\n"
                               "time: {range: [0, 2], points: 11}\n"
                               "system: {hamiltonian: cos(p_x + t)}\n"
                               "equation: scalar\n"
                               "initial: {S: sin(1)*cos(2*x - 1) + x/3}\n"
                               "boundary: {x_min: {S: sin(3*t + 1)*cos(1)}}",
                               Hills, NULL};

// The noise tells each stencil from every other, and keeps the state off the switches of the scheme.
static double RoughState(HjGrid grid, int unknown, const int index[]) {
  double q[MAX_DIM] = {0};
  for (int a = 0; a < grid->dim; a++) q[a] = GetCoordinate(grid, index, a);
  return current->state(unknown, q) + 3e-3 * Noise(grid, unknown + MAX_UNKNOWNS, index);
}

// The upwind-biased slope, from the side that `direction` points away from.
static double GetSlope(HjGrid grid, int unknown, const int index[], int axis, int direction) {
  static const double stencils[][2 * REACH] = {[1] = {0, 0, -1, 1},
                                               [3] = {0, 1. / 6, -1, 1. / 2, 1. / 3},
                                               [5] = {-1. / 30, 1. / 4, -1, 1. / 3, 1. / 2, -1. / 20}};
  int neighbour[HJ_MAX_AXES];
  memcpy(neighbour, index, grid->dim * sizeof *index);
  double sum = 0;
  for (int k = 0; k < 2 * REACH; k++) {
    neighbour[axis] = index[axis] + direction * (k - REACH);
    sum += stencils[order][k] * RoughState(grid, unknown, neighbour);
  }
  return direction * sum / fabs(HjAxisGetSpacing(&grid->axes[axis]));
}

static double IsInterior(HjGrid grid, int unknown, const int index[]) {
  (void)unknown;
  for (int a = 0; a < grid->dim; a++)
    if (!grid->axes[a].is_periodic && (index[a] < REACH || index[a] >= grid->axes[a].num_nodes - REACH)) return 0;
  return 1;
}

static double PlainResidual(HjGrid grid, int unknown, const int index[]) {
  if (!IsInterior(grid, unknown, index)) return 0;
  Node node = {0};
  for (int a = 0; a < grid->dim; a++) node.q[a] = GetCoordinate(grid, index, a);
  for (int c = 0; c < MAX_UNKNOWNS; c++) {
    node.u[c] = RoughState(grid, c, index);
    for (int a = 0; a < grid->dim; a++) {
      node.behind[a][c] = GetSlope(grid, c, index, a, 1);
      node.ahead[a][c] = GetSlope(grid, c, index, a, -1);
    }
  }
  return current->residual(unknown, &node);
}

// The residual at `state + step direction`.
static Vec CreateResidual(HjLevel level, Vec state, double step, Vec direction) {
  Vec moved, residual;
  CALL(VecDuplicate(state, &moved));
  CALL(VecDuplicate(state, &residual));
  CALL(VecWAXPY(moved, step, direction, state));
  CALL(HjLevelFormResidual(level, moved, residual));
  CALL(VecDestroy(&moved));
  return residual;
}

static void CheckResidual(HjLevel level, Vec state) {
  Vec interior = CreateField(level->grid, level->num_unknowns, IsInterior);
  Vec residual = CreateResidual(level, state, 0, interior);
  CALL(VecPointwiseMult(residual, residual, interior));
  CALL(VecDestroy(&interior));
  ASSERT_SMALL(ConsumeDifference(residual, CreateField(level->grid, level->num_unknowns, PlainResidual)), 1e-11);
}

static void CheckJacobian(HjLevel level, Vec state) {
  const double step = 1e-7;
  Vec direction = CreateField(level->grid, level->num_unknowns, Noise), product;
  Vec quotient = CreateResidual(level, state, step, direction), behind = CreateResidual(level, state, -step, direction);
  CALL(VecAXPBY(quotient, -0.5 / step, 0.5 / step, behind));

  double size;
  CALL(VecDuplicate(state, &product));
  CALL(HjLevelLinearise(level, state, 0));
  CALL(HjLevelMultiply(level, direction, product));
  CALL(VecNorm(quotient, NORM_INFINITY, &size));
  CALL(VecDestroy(&behind));
  CALL(VecDestroy(&direction));
  ASSERT_SMALL(ConsumeDifference(product, quotient) / size, 1e-6); // The Jacobian's coefficients are floats.
}

static void CheckLevel(const HjScheme *scheme, HjGrid grid) {
  HjLevel level;
  CALL(HjLevelCreate(scheme, grid, &level));
  Vec state = CreateField(grid, level->num_unknowns, RoughState);
  if (current->residual) CheckResidual(level, state);
  CheckJacobian(level, state);
  CALL(HjLevelFindInflowSlopes(level, state));
  CheckJacobian(level, state);
  CALL(VecDestroy(&state));
  CALL(HjLevelDestroy(&level));
}

static void CheckAtEachOrder(void **state) {
  HjProblem problem;
  current = *state;
  CALL(HjProblemParse(PETSC_COMM_WORLD, "test.yaml", current->problem, NULL, &problem));
  for (order = 1; order <= 5; order += 2) {
    HjSolution solution;
    HjScheme scheme;
    const HjSettings settings = {.order = order, .is_spacetime = problem->has_time};
    CALL(HjSolutionCreate(PETSC_COMM_WORLD, problem, &settings, &solution));
    CALL(HjSchemeCreateSteady(problem, solution.grid, order, &scheme));
    CheckLevel(&scheme, solution.grid);
    CALL(HjSchemeDestroy(&scheme));
    CALL(HjSolutionDestroy(&solution));
  }
  CALL(HjProblemDestroy(&problem));
}

#define CASE(which)                                                                                                    \
  { .name = #which, .test_func = CheckAtEachOrder, .initial_state = (void *)&(which) }

int main(void) {
  const struct CMUnitTest tests[] = {CASE(swirl),   CASE(bound),    CASE(separable),
                                     CASE(crossed), CASE(drifting), CASE(nonconvex)};
  PetscCall(PetscInitializeNoArguments());
  const int num_failed = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return num_failed;
}
