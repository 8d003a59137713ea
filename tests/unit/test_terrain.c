// Sources and obstacles as data at the nodes, against closed forms.
#include "domain/domain.h"
#include "solvers/sample.h"
#include "solvers/sources/terrain.h"
#include "testing.h"

#define SQUARE "equation: scalar\ncoordinates: {x: {range: [-1, 1]}, y: {range: [-1, 1]}}\n"
#define CUBE "equation: scalar\ncoordinates: {x: {range: [-1, 1]}, y: {range: [-1, 1]}, z: {range: [-1, 1]}}\n"
#define UNIT_SPEED "system: {hamiltonian: 'hypot(p_x, p_y) - 1'}\n"

// Over all ranks.
typedef struct {
  double num_known, num_bounded, num_solid, num_cuts; // A cut is a closed side of a node that is not solid.
  double known_error, bound_error;                    // Against `exact`.
} Census;

static void Count(const HjTerrain *terrain, HjGrid grid, const double exact[], Census *census) {
  census->num_known = (double)terrain->num_known;
  for (size_t k = 0; k < terrain->num_known; k++) {
    const size_t i = terrain->known[k].offset;
    const double error = fabs(terrain->upper[i] - exact[i]);
    census->known_error = fmax(census->known_error, isnan(error) ? INFINITY : error);
  }
  for (size_t i = 0; i < grid->num_local; i++) {
    if (terrain->walls && terrain->walls[i] & HJ_SOLID) census->num_solid++;
    else if (terrain->walls) census->num_cuts += __builtin_popcount(terrain->walls[i]);
    if (!terrain->upper || isinf(terrain->upper[i])) continue;
    census->num_bounded++;
    census->bound_error = fmax(census->bound_error, fabs(terrain->upper[i] - exact[i]));
  }
}

static Census Survey(const char *text, int num_nodes, int order) {
  HjProblem problem;
  assert_int_equal(HjProblemParse(PETSC_COMM_WORLD, "test.yaml", text, NULL, &problem), 0);
  HjAxis axes[HJ_MAX_AXES];
  HjProblemGetAxes(problem, axes);
  for (int a = 0; a < problem->num_coordinates; a++) axes[a].num_nodes = num_nodes;
  HjGrid grid;
  HjTerrain terrain;
  assert_int_equal(HjGridCreate(PETSC_COMM_WORLD, problem->num_coordinates, axes, &grid), 0);
  assert_int_equal(HjTerrainCreate(problem, grid, order, &terrain), 0);
  double *exact = calloc(grid->num_local + 1, sizeof *exact);
  if (problem->exact.values)
    assert_int_equal(HjSample(problem, grid, &grid->block, NULL, 1, problem->exact.values, exact), 0);
  Census census = {0};
  Count(&terrain, grid, exact, &census);
  MPI_Allreduce(MPI_IN_PLACE, &census.num_known, 4, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &census.known_error, 2, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD);
  free(exact);
  assert_int_equal(HjTerrainDestroy(&terrain), 0);
  assert_int_equal(HjGridDestroy(&grid), 0);
  assert_int_equal(HjProblemDestroy(&problem), 0);
  return census;
}

static void AssertKnown(const char *text, int num_nodes, double least_count, double tolerance) {
  const Census census = Survey(text, num_nodes, 5);
  if (census.num_known < least_count || !(census.known_error <= tolerance))
    fail_msg("%g nodes are known, within %g, in\n%s", census.num_known, census.known_error, text);
}

TEST(RaysBendInAVaryingMedium) {
  const char *on_node = SQUARE "system: {hamiltonian: (2 + y)^2*(p_x^2 + p_y^2) - 1}\nsources: [{at: [0, 0], S: 1}]\n"
                               "exact: {S: 1 + acosh(1 + (x^2 + y^2)/(4*(2 + y)))}";
  AssertKnown(on_node, 81, 780, 5e-8);
  AssertKnown(on_node, 257, 8000, 2e-10);
  AssertKnown(CUBE "system: {hamiltonian: '(2 + z)*hypot(p_x, p_y, p_z) - 1'}\nsources: [{at: [0.01, 0.02, 0.03]}]\n"
                   "exact: {S: acosh(1 + ((x - 0.01)^2 + (y - 0.02)^2 + (z - 0.03)^2)/(4.06*(2 + z)))}",
              33, 2000, 2e-6);
}

TEST(RaysLeaveTheTipOfAnInnerHypot) {
  AssertKnown(CUBE "system: {hamiltonian: '(2 + y)*hypot(p_x, p_y, p_z) - 1'}\nsources: [{at: [0, 0, 0]}]\n"
                   "exact: {S: acosh(1 + (x^2 + y^2 + z^2)/(4*(2 + y)))}",
              25, 900, 5e-6);
}

TEST(RaysServeAnyConvexHamiltonian) {
  AssertKnown(SQUARE "system: {hamiltonian: 50*(p_x + p_y)^2 + (p_x - p_y)^2/2 - 1}\nsources: [{at: [0.013, 0]}]\n"
                     "exact: {S: sqrt((x - 0.013 + y)^2/200 + (x - 0.013 - y)^2/2)}",
              65, 500, 1e-9);
  AssertKnown(SQUARE "system: {hamiltonian: 'hypot(p_x, p_y) + 0.9*p_x - 1'}\nsources: [{at: [0, 0]}]\n"
                     "exact: {S: (sqrt(x^2 + 0.19*y^2) - 0.9*x)/0.19}",
              65, 500, 2e-6);
  AssertKnown(SQUARE "system: {hamiltonian: p_x^4 + p_y^4 - 1}\nsources: [{at: [0, 0]}]\n"
                     "exact: {S: (abs(x)^(4/3) + abs(y)^(4/3))^(3/4)}",
              65, 500, 1e-6);
  AssertKnown(SQUARE "system: {hamiltonian: 'hypot(p_x, p_y) + S - 1'}\nsources: [{at: [0, 0]}]\n"
                     "exact: {S: '1 - exp(-hypot(x, y))'}",
              65, 500, 1e-6);
}

TEST(AStrongDriftReachesItsConeAlone) {
  const Census census = Survey(SQUARE "system: {hamiltonian: 'hypot(p_x, p_y) + 2*p_x - 1'}\nsources: [{at: [0, 0]}]\n"
                                      "exact: {S: (2*x - sqrt(x^2 - 3*y^2))/3}",
                               65, 5);
  assert_true(census.num_known >= 80 && census.num_known <= 95); // A sixth of a disc of 12.8 cells.
  assert_true(census.num_bounded == census.num_known && census.known_error < 1e-6);
}

TEST(CornersInHLeaveTheValuesOfTheCone) {
  const Census square = Survey(SQUARE "system: {hamiltonian: abs(p_x) + abs(p_y) - 1}\nsources: [{at: [0.01, 0.02]}]\n"
                                      "exact: {S: 'max(abs(x - 0.01), abs(y - 0.02))'}",
                               33, 5);
  assert_true(square.num_bounded >= 4 && square.bound_error < 1e-6);
  const Census wedge =
      Survey(SQUARE "system: {hamiltonian: 'abs(p_x) + abs(p_y) + 2*p_x - 1'}\nsources: [{at: [0, 0]}]\n"
                    "exact: {S: 'max(x/3, abs(y))'}",
             65, 5);
  assert_true(wedge.num_bounded >= 40 && wedge.bound_error < 1e-3);
}

TEST(NoRayIsTrustedInAGameOrWithoutFullControl) {
  const Census game =
      Survey(SQUARE "system: {hamiltonian: 'hypot(p_x, p_y) - 0.5*abs(p_x) - 1'}\nsources: [{at: [0, 0]}]", 65, 5);
  const Census cart = Survey(SQUARE "system: {hamiltonian: y*p_x + abs(p_y) - 1}\nsources: [{at: [0.01, 0]}]", 65, 5);
  assert_true(game.num_bounded == 1 && cart.num_bounded == 2 * 3 && cart.num_known == 0);
}

TEST(RaysStopAtWallsAndLayers) {
  AssertKnown(SQUARE UNIT_SPEED
              "sources: [{at: [0, 0]}]\nobstacles: [abs(x - 0.1) <= 0]\nexact: {S: 'if(x < 0.1, hypot(x, y), -1)'}",
              65, 320, 1e-12);
  AssertKnown(SQUARE
              "system: {hamiltonian: 'if(abs(x - 0.25) < 0.01, 0.1, 1)*hypot(p_x, p_y) - 1'}\nsources: [{at: [0, 0]}]\n"
              "exact: {S: 'if(hypot(x, y) < 0.25, hypot(x, y), -1)'}",
              65, 180, 1e-12);
}

TEST(RaysCrossSeams) {
  AssertKnown("equation: scalar\ncoordinates: {x: {range: [0, 1], periodic: true}, y: {range: [0, 1]}}\n" UNIT_SPEED
              "sources: [{at: [0.99, 0]}]\nexact: {S: 'hypot(min(abs(x - 0.99), x + 0.01), y)'}",
              64, 250, 1e-12);
}

TEST(RegionsHaveAnExactBand) {
  AssertKnown(SQUARE UNIT_SPEED "sources: [{where: 'max(abs(x), abs(y)) < 0.3'}]\n"
                                "exact: {S: 'hypot(max(abs(x) - 0.3, 0), max(abs(y) - 0.3, 0))'}",
              65, 25 * 25 - 19 * 19, 1e-10);
  AssertKnown(SQUARE UNIT_SPEED "sources: [{where: x^2 + y^2 < 0.09}]\nexact: {S: 'hypot(x, y) - 0.3'}", 65, 200,
              1e-10);
  AssertKnown(SQUARE UNIT_SPEED "sources: [{where: abs(y - 0.01), S: 0.6*x}]\nexact: {S: 0.6*x + 0.8*abs(y - 0.01)}",
              65, 370, 1e-10);
  AssertKnown(SQUARE "system: {hamiltonian: '(2 + y)*hypot(p_x, p_y) - 1'}\nsources: [{where: y + 0.49}]\nexact: {S: "
                     "log((2 + y)/1.51)}",
              65, 190, 1e-10);
  AssertKnown(
      SQUARE UNIT_SPEED
      "sources: [{where: 'hypot(x - 0.01, y - 0.01) < 0.001'}]\nexact: {S: 'hypot(x - 0.01, y - 0.01) - 0.001'}",
      65, 30, 1e-10);
}

TEST(WallsOfAnyThinnessCloseTheWay) {
  static const char *const walls[] = {"abs(x - 0.01) < 1e-6",    "abs(x - 0.01)",
                                      "abs(x - 1e-7)",           "sqrt(abs(x - 0.01))",
                                      "(x - 0.01)^2 - 1e-10",    "'if(x < 0.01, 1, if(x > 0.0101, 1, -1))'",
                                      "0.9999 - cos(3*x - 0.03)"};
  for (size_t i = 0; i < sizeof walls / sizeof *walls; i++) {
    char text[512];
    (void)snprintf(text, sizeof text, SQUARE UNIT_SPEED "obstacles: [%s]", walls[i]);
    const Census census = Survey(text, 33, 1);
    assert_true(census.num_solid == 0 && census.num_cuts == 2 * 33);
  }
  // The jumps of a sawtooth are no walls.
  assert_true(Survey(SQUARE UNIT_SPEED "obstacles: [abs(atan(tan(2*x - 0.03))) - 0.001]", 33, 1).num_cuts == 2 * 33);
  const Census block = Survey(SQUARE UNIT_SPEED "obstacles: ['max(abs(x), abs(y)) - 0.5']", 33, 1);
  assert_true(block.num_solid == 17 * 17 && block.num_cuts == 4 * 17);
}

TEST(AWallClosesASeamFromBothSides) {
  const Census census =
      Survey("equation: scalar\ncoordinates: {x: {range: [0, 1], periodic: true}, y: {range: [0, 1]}}\n" UNIT_SPEED
             "obstacles: [x < 0.01]",
             32, 1);
  assert_true(census.num_solid == 32 && census.num_cuts == 2 * 32);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(RaysBendInAVaryingMedium),
      cmocka_unit_test(RaysLeaveTheTipOfAnInnerHypot),
      cmocka_unit_test(RaysServeAnyConvexHamiltonian),
      cmocka_unit_test(AStrongDriftReachesItsConeAlone),
      cmocka_unit_test(CornersInHLeaveTheValuesOfTheCone),
      cmocka_unit_test(NoRayIsTrustedInAGameOrWithoutFullControl),
      cmocka_unit_test(RaysStopAtWallsAndLayers),
      cmocka_unit_test(RaysCrossSeams),
      cmocka_unit_test(RegionsHaveAnExactBand),
      cmocka_unit_test(WallsOfAnyThinnessCloseTheWay),
      cmocka_unit_test(AWallClosesASeamFromBothSides),
  };
  PetscCall(PetscInitializeNoArguments());
  const int num_failed = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return num_failed;
}
