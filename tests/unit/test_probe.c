// Known fields, stored and probed. Interpolation with six nodes is exact for polynomials of degree five.
#include <math.h>

#include "analysis/probe/probe.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "readout/stored.h"
#include "result/pages.h"
#include "result/reader.h"
#include "scratch.h"
#include "solve/store.h"
#include "solvers/sample.h"
#include "testing.h"

#define RESULT "result.h5"
#define POINTS "points.csv"

static const char *const scalar_problem = "parameters: {a: 1}\n"
                                          "coordinates: {x: {range: [-1, 2]}, y: {range: [0, 1]}}\n"
                                          "time: {range: [0, -1]}\n"
                                          "system: {hamiltonian: (p_x^2 + p_y^2)/2}\n"
                                          "equation: scalar\n"
                                          "initial: {S: x^5 + x*y^4}\n"
                                          "exact: {S: x^5 + x*y^4 + t^5*y}\n"
                                          "outputs: {slope: a*p_y + t}\n";

static const char *const section_problem = "coordinates: {x: {range: [0, 2*pi], periodic: true}}\n"
                                           "system: {hamiltonian: p_x^2/4}\n"
                                           "equation: section\n"
                                           "exact: {p_x: 2 + sin(x)}\n";

// Store the problem's `exact` formula as its solution.
static void StoreExact(const char *text, const char *settings, int dim, const HjAxis axes[]) {
  HjProblem problem;
  HjSolution solution = {.order = 5};
  double *values;
  assert_int_equal(HjProblemParse(PETSC_COMM_WORLD, "problem.yaml", text, settings, &problem), 0);
  assert_int_equal(HjGridCreate(PETSC_COMM_WORLD, dim, axes, &solution.grid), 0);
  assert_int_equal(HjGridCreateVector(solution.grid, 1, &solution.unknowns), 0);
  assert_int_equal(VecGetArray(solution.unknowns, &values), 0);
  assert_int_equal(HjSample(problem, solution.grid, &solution.grid->block, NULL, 1, problem->exact.values, values), 0);
  assert_int_equal(VecRestoreArray(solution.unknowns, &values), 0);
  HjStore store;
  assert_int_equal(HjStoreCreate(problem, &solution, RESULT, "", &store), 0);
  assert_int_equal(CountFiles(), 0);
  assert_int_equal(HjStoreWrite(store, 0), 0);
  assert_int_equal(HjStorePublish(store), 0);
  assert_int_equal(HjStoreDestroy(&store), 0);
  assert_int_equal(VecDestroy(&solution.unknowns), 0);
  assert_int_equal(HjGridDestroy(&solution.grid), 0);
  assert_int_equal(HjProblemDestroy(&problem), 0);
}

static void StoreScalar(void) {
  StoreExact(scalar_problem, "a=1/3", 3,
             (HjAxis[]){{.upper = -1, .num_nodes = 7},
                        {.lower = -1, .upper = 2, .num_nodes = 25},
                        {.upper = 1, .num_nodes = 11}});
}

static void AssertProbes(const char *points, const char *header, int count, const double expected[], double tolerance) {
  if (GetRank() == 0) {
    FILE *file = fopen(POINTS, "w");
    fputs(points, file);
    fclose(file);
  }
  char table[1024] = "";
  FILE *stream = fmemopen(table, sizeof table, "w");
  assert_int_equal(HjProbe(PETSC_COMM_WORLD, RESULT, POINTS, stream, stderr), 0);
  fclose(stream);
  if (GetRank() > 0) {
    assert_string_equal(table, "");
    return;
  }
  assert_memory_equal(table, header, strlen(header));
  char *next = table + strlen(header);
  for (int i = 0; i < count; i++) assert_true(fabs(strtod(next + 1, &next) - expected[i]) <= tolerance);
  assert_string_equal(next, "\n");
}

static double GetS(double t, double x, double y) { return pow(x, 5) + x * pow(y, 4) + pow(t, 5) * y; }
static double GetSlope(double t, double x, double y) { return (4 * x * pow(y, 3) + pow(t, 5)) / 3 + t; }

static void PolynomialIsProbedExactly(void **state) {
  (void)state;
  StoreScalar();
  const double t = -0.3, x = 1.97, y = 0.02;
  AssertProbes("y,t,x\n0.02,-0.3,1.97\n", "t,x,y,S,slope", 5, (double[]){t, x, y, GetS(t, x, y), GetSlope(t, x, y)},
               1e-11);
  AssertProbes("x,y\n1.97,0.02\n", "t,x,y,S,slope", 5, (double[]){-1, x, y, GetS(-1, x, y), GetSlope(-1, x, y)}, 1e-11);
}

static void StoredOutputUsesTheGradient(void **state) {
  (void)state;
  StoreScalar();
  char message[HJ_MESSAGE_SIZE] = "";
  HjLayout layout = {
      .dim = 3, .axis_names = {"t", "x", "y"}, .num_fields = 1, .field_names = (const char *[]){"slope"}};
  static double values[HJ_PAGE_SIZE];
  HjReader reader;
  assert_true(HjReaderOpen(RESULT, &reader, message) && HjReaderGetAxes(reader, &layout, message) &&
              HjReaderGetPage(reader, &layout, 0, 0, values, message));
  HjReaderClose(&reader);
  const double *value = values;
  for (int k = 0; k < 7; k++)
    for (int i = 0; i < 25; i++)
      for (int j = 0; j < 11; j++) assert_true(fabs(*value++ - GetSlope(-k / 6.0, -1 + i / 8.0, j / 10.0)) < 1e-11);
}

static void PeriodicCoordinateWraps(void **state) {
  (void)state;
  StoreExact(section_problem, NULL, 1, (HjAxis[]){{.upper = 2 * M_PI, .num_nodes = 64, .is_periodic = true}});
  const double near_seam = 2 + sin(6.27), far_away = 2 + sin(-1000);
  AssertProbes("x\n6.27\n-1000\n", "x,p_x,v_x", 6,
               (double[]){6.27, near_seam, near_seam / 2, -1000, far_away, far_away / 2}, 1e-8);
}

#define EIKONAL                                                                                                        \
  "coordinates: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}\n"                                                          \
  "system: {hamiltonian: (p_x^2 + p_y^2)/2}\n"                                                                         \
  "equation: scalar\n"

// The largest errors of S and of its slopes at many points, against the formula that was stored.
static void AssertInterpolates(const char *text, double value_tolerance, double slope_tolerance) {
  const HjAxis axis = {.lower = -1, .upper = 1, .num_nodes = 41};
  StoreExact(text, NULL, 2, (HjAxis[]){axis, axis});
  HjStored stored;
  assert_int_equal(HjStoredOpen(PETSC_COMM_WORLD, RESULT, &stored), 0);
  HjGraph graph = stored.problem->graph;
  const HjFormula exact = stored.problem->exact.values[0], *q = stored.axis_variables;
  HjEvaluator evaluator = HjEvaluatorCreate(
      graph, 2, q, 3, (HjFormula[]){exact, HjDerivative(graph, exact, q[0]), HjDerivative(graph, exact, q[1])});
  char message[HJ_MESSAGE_SIZE] = "";
  for (int i = 1; i <= 20000; i++) {
    double point[] = {1.6 * fmod(i * M_SQRT2, 1) - 0.8, 1.6 * fmod(i * M_E, 1) - 0.8}, expected[3], slopes[2];
    HjEvaluatorRunAt(evaluator, point, expected);
    assert_true(HjInterpolantMoveTo(stored.interpolant, point));
    const double value = HjInterpolantGetValueAndSlopes(stored.interpolant, 0, 3, slopes, message);
    if (isinf(expected[0])) continue;
    if (!(fabs(value - expected[0]) <= value_tolerance &&
          hypot(slopes[0] - expected[1], slopes[1] - expected[2]) <= slope_tolerance))
      fail_msg("at %g, %g the value is off by %g, and the slopes by %g, %g", point[0], point[1], value - expected[0],
               slopes[0] - expected[1], slopes[1] - expected[2]);
  }
  HjEvaluatorDestroy(&evaluator);
  assert_int_equal(HjStoredClose(&stored), 0);
}

static void KinkBetweenNodesIsResolved(void **state) {
  (void)state;
  AssertInterpolates(EIKONAL "exact: {S: y^2 - abs(x - 0.013) + x^2/3}\n", 1e-13, 1e-11);
}

// A kink that moves a stencil's outermost value by less than HjGetLeastKink(), here 0.0044, passes. That node's weights
// are below 0.0125 and 0.05/h on each of two axes, and its own slope jumps by 1.7. One polynomial across the kink would
// miss by 0.01 and 1.
static void SlantingKinkIsResolved(void **state) {
  (void)state;
  AssertInterpolates(EIKONAL "exact: {S: 'min(0.8*x + 0.6*y, 0.011 - 0.6*x - 0.3*y)'}\n", 1.1e-4, 0.03);
}

static void ValuesReachUpToAnObstacle(void **state) {
  (void)state;
  AssertInterpolates(EIKONAL "exact: {S: 'if(hypot(x, y) < 0.42, exp(1000), 0.8*x + 0.6*y)'}\n", 1e-13, 1e-11);
}

static void ConeOfASourceKeepsTheOrder(void **state) {
  (void)state;
  AssertInterpolates(EIKONAL "energy: 1\nsources: [{at: [0.013, 0.02], S: 2}]\n"
                             "exact: {S: '2 + hypot(x - 0.013, y - 0.02)*(1 + y/3)'}\n",
                     1e-7, 1e-5);
  AssertProbes("x,y\n0.013,0.02\n", "x,y,S", 3, (double[]){0.013, 0.02, 2}, 0);
}

static void ConeInACurrentIsExact(void **state) {
  (void)state;
  AssertInterpolates("coordinates: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}\n"
                     "system: {hamiltonian: 'hypot(p_x, p_y) + 0.3*p_x + 0.4*p_y'}\n"
                     "equation: scalar\n"
                     "energy: 1\n"
                     "sources: [{at: [0, 0], S: 0}]\n"
                     "exact: {S: (sqrt((0.3*x + 0.4*y)^2 + 0.75*(x^2 + y^2)) - 0.3*x - 0.4*y)/0.75}\n",
                     1e-7, 1e-5);
}

// Six nodes miss a wave by 0.005 (k h)^6 of its height, which is 4e-7 here. Fewer would miss it by far more.
static void FlatPointsAreNoKinks(void **state) {
  (void)state;
  AssertInterpolates(EIKONAL "exact: {S: sin(3*x + y^2)*cos(2*y) + exp(-2*x^2 - 3*y^2)}\n", 1e-6, 1e-4);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(PolynomialIsProbedExactly, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(StoredOutputUsesTheGradient, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(KinkBetweenNodesIsResolved, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(SlantingKinkIsResolved, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(ValuesReachUpToAnObstacle, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(ConeOfASourceKeepsTheOrder, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(ConeInACurrentIsExact, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(FlatPointsAreNoKinks, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(PeriodicCoordinateWraps, EnterScratch, LeaveScratch),
  };
  const int num_failures = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return num_failures;
}
