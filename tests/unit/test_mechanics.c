// Hamilton's equations against closed forms, Lagrange multipliers and changes of frame.
#include "problem_fixture.h"

#include "formula/calculus.h"

#define PLANE "coordinates: {x: {range: [-2, 2]}, y: {range: [-2, 2]}}\n"
#define SPACE "coordinates: {x: {range: [-2, 2]}, y: {range: [-2, 2]}, z: {range: [-2, 2]}}\n"
#define TIME "time: {range: [0, 1]}\n"

static const Point somewhere = {.t = 0.6, .q = {0.3, -0.7, 1.1, 0.9}, .p = {0.8, -0.5, 1.3}, .S = 0.4};

static double Flow(int i, const Point *point) { return Evaluate(problem->section.flow[i], point); }
static double Force(int a, const Point *point) { return Evaluate(problem->section.force[a], point); }

static double Partial(HjFormula formula, HjFormula variable, const Point *point) {
  return Evaluate(HjDerivative(problem->graph, formula, variable), point);
}

// d^2 q^i/dt^2, which does not depend on the frame or on the meaning of the momenta.
static double Acceleration(int i, const Point *point) {
  const HjFormula flow = problem->section.flow[i];
  double sum = Partial(flow, problem->time.variable, point);
  for (int j = 0; j < problem->num_coordinates; j++)
    sum += Flow(j, point) * Partial(flow, problem->coordinates[j].variable, point);
  for (int a = 0; a < problem->num_unknowns; a++)
    sum += Force(a, point) * Partial(flow, problem->unknowns[a].formula, point);
  return sum;
}

static Point WithMomenta(Point point, const HjData *data) {
  for (int a = 0; a < problem->num_unknowns; a++) point.p[a] = Evaluate(data->values[a], &point);
  return point;
}

TEST(CylinderFollowsNewton) {
  assert_int_equal(TryRead(HAMJAC_SOURCE_DIR "/problems/cylinder.yaml", "m=2,r=3,g=5"), 0);
  ASSERT_NEAR(Flow(0, &somewhere), 0.8 / 2);
  ASSERT_NEAR(Flow(1, &somewhere), -0.5 / (2 * 9));
  ASSERT_NEAR(Force(0, &somewhere), -2 * 5 - 0.5 * 0.8);
  ASSERT_NEAR(Force(1, &somewhere), 0.2 * 0.5);
}

// The centre obeys q'' = (2/7) d/dt (Omega J q), so that on a steady table it circles at 2/7 of the table's rate.
TEST(BallCirclesAtTwoSeventhsOfTheTable) {
  for (int rate = 0; rate <= 2; rate += 2) {
    assert_int_equal(TryRead(HAMJAC_SOURCE_DIR "/problems/ball.yaml",
                             rate ? "m=3,r=0.5,k=r*sqrt(2/5),rate=2" : "m=3,r=0.5,k=r*sqrt(2/5)"),
                     0);
    const double omega = 1.5 + rate * somewhere.t, *q = somewhere.q;
    ASSERT_NEAR(Acceleration(0, &somewhere), -2. / 7 * (omega * Flow(1, &somewhere) + rate * q[1]));
    ASSERT_NEAR(Acceleration(1, &somewhere), 2. / 7 * (omega * Flow(0, &somewhere) + rate * q[0]));
    ASSERT_NEAR(Force(2, &somewhere), 0);
  }
}

TEST(DiskFeelsForcesThroughItsConstraints) {
  Parse("parameters: {m: 2, R: 0.7, I: 0.5, J: 0.25, K: 0.1}\n"
        "coordinates: {x: {range: [0, 7]}, y: {range: [0, 7]}, theta: {range: [0, 7]}, phi: {range: [0, 7]}}\n"
        "system:\n"
        "  lagrangian: m*(v_x^2 + v_y^2)/2 + I*v_theta^2/2 + J*v_phi^2/2\n"
        "  constraints: {v_x: R*cos(phi)*v_theta, v_y: R*sin(phi)*v_theta}\n"
        "  forces: {phi: -K*cos(phi)*v_phi, x: 3 - v_x, theta: -p_theta}\n"
        "equation: section\n"
        "outputs: {energy: H, sideways: v_y}\n");
  assert_int_equal(problem->num_unknowns, 2);
  assert_string_equal(problem->unknowns[0].name, "p_theta");
  assert_string_equal(problem->section.velocities[1].name, "v_phi");
  const double phi = 0.9, rolling = 0.8 / (0.5 + 2 * 0.49), turning = -0.5 / 0.25, v_x = 0.7 * cos(phi) * rolling;
  ASSERT_NEAR(Flow(0, &somewhere), v_x);
  ASSERT_NEAR(Flow(2, &somewhere), rolling);
  ASSERT_NEAR(Flow(3, &somewhere), turning);
  ASSERT_NEAR(Force(0, &somewhere), (3 - v_x) * 0.7 * cos(phi) - 0.8);
  ASSERT_NEAR(Force(1, &somewhere), -0.1 * cos(phi) * turning);
  ASSERT_NEAR(Evaluate(problem->outputs[0].formula, &somewhere), (0.8 * rolling - 0.5 * turning) / 2);
  ASSERT_NEAR(Evaluate(problem->outputs[1].formula, &somewhere), 0.7 * sin(phi) * rolling);
}

TEST(MagneticParticleAgreesWithMultipliers) {
  Parse(SPACE TIME "system:\n"
                   "  lagrangian: (v_x^2 + v_y^2 + v_z^2) + t*y*v_x + x*z*v_z - x*y - z^2\n"
                   "  constraints: {v_z: t*y*v_x + z*v_y + x*sin(t)}\n"
                   "  forces: {z: -v_z}\n"
                   "equation: section\n"
                   "initial: {v_x: 0.4, v_y: -1.2}\n");
  const Point point = WithMomenta(somewhere, &problem->initial);
  const double t = point.t, x = point.q[0], y = point.q[1], z = point.q[2];
  const double v[] = {0.4, -1.2, t * y * 0.4 - z * 1.2 + x * sin(t)};
  // 2 a = force + multiplier * normal, and the derivative of the constraint is normal . a = turning.
  const double force[] = {-y - t * v[1] + z * v[2] - y, t * v[0] - x, -z * v[0] - 2 * z - v[2]};
  const double normal[] = {-t * y, -z, 1};
  const double turning = (y + t * v[1]) * v[0] + v[2] * v[1] + v[0] * sin(t) + x * cos(t);
  double along = 0, length_squared = 0;
  for (int i = 0; i < 3; i++) {
    along += normal[i] * force[i];
    length_squared += normal[i] * normal[i];
  }
  const double multiplier = (2 * turning - along) / length_squared;
  for (int i = 0; i < 3; i++) {
    ASSERT_NEAR(Flow(i, &point), v[i]);
    ASSERT_NEAR(Acceleration(i, &point), (force[i] + multiplier * normal[i]) / 2);
  }
}

// Euler's equations, on an algebroid without coordinates.
TEST(RigidBodyNeedsNoCoordinates) {
  Parse("system:\n"
        "  frame: {1: {}, 2: {}, 3: {}}\n"
        "  brackets: {'1, 2': {3: 1}, '2, 3': {1: 1}, '3, 1': {2: 1}}\n"
        "  lagrangian: (2*v_1^2 + 3*v_2^2 + 5*v_3^2)/2\n"
        "equation: section\n");
  const double *p = somewhere.p, omega[] = {p[0] / 2, p[1] / 3, p[2] / 5};
  for (int a = 0; a < 3; a++)
    ASSERT_NEAR(Force(a, &somewhere), p[(a + 1) % 3] * omega[(a + 2) % 3] - p[(a + 2) % 3] * omega[(a + 1) % 3]);
}

// A unit mass in the potential x^2 y must move alike in every frame, also where entries of the frame vanish.
static void AssertMovesInPotential(const char *system) {
  char text[1024];
  (void)snprintf(text, sizeof text,
                 SPACE TIME "definitions: {c: cos(pi*x + t), s: sin(pi*x + t), C: cos(y), Z: sin(y), U: x^2*y}\n"
                            "equation: section\ninitial: {v_a: 0.4, v_b: -1.2, v_e: 0.7}\nsystem:\n%s",
                 system);
  Parse(text);
  const Point places[] = {somewhere, {.t = 0, .q = {0, 0, 0}}, {.t = 0, .q = {0.5, PETSC_PI / 2, 1}}};
  for (int k = 0; k < LENGTH(places); k++) {
    const Point point = WithMomenta(places[k], &problem->initial);
    const double x = point.q[0], y = point.q[1];
    ASSERT_NEAR(Evaluate(problem->section.velocities[1].formula, &point), -1.2);
    ASSERT_NEAR(Acceleration(0, &point), -2 * x * y);
    ASSERT_NEAR(Acceleration(1, &point), -x * x);
    ASSERT_NEAR(Acceleration(2, &point), 0);
  }
}

#define ROTATING "  frame: {a: {x: c, y: s*C, z: s*Z}, b: {x: -s, y: c*C, z: c*Z}, e: {y: -Z, z: C}}\n"
#define SHEARED "  frame: {a: {x: 1, y: t*z}, b: {y: exp(x)}, e: {z: 2, x: y}}\n"

TEST(RotatingFrameUnderHamiltonian) {
  AssertMovesInPotential(ROTATING "  hamiltonian: (p_a^2 + p_b^2 + p_e^2)/2 + U\n");
}

TEST(RotatingFrameUnderLagrangian) { AssertMovesInPotential(ROTATING "  lagrangian: hypot(v_a, v_b, v_e)^2/2 - U\n"); }

TEST(ShearedFrameGivesDenseMassMatrix) {
  AssertMovesInPotential(SHEARED "  lagrangian: ((v_a + y*v_e)^2 + (t*z*v_a + exp(x)*v_b)^2 + 4*v_e^2)/2 - U\n");
}

// The drift adds the term drift . p to the Hamiltonian, which is taken out again here.
TEST(DriftEntersTheBrackets) {
  AssertMovesInPotential(ROTATING "  drift: {x: t*y^2}\n"
                                  "  hamiltonian: (p_a^2 + p_b^2 + p_e^2)/2 + U - t*y^2*(c*p_a - s*p_b)\n");
}

TEST(GivenBracketsAreTakenAsTheyAre) {
  Parse(PLANE "system:\n"
              "  frame: {a: {x: 2}, b: {y: x}, e: {}}\n"
              "  drift: {y: 3}\n"
              "  brackets: {'a, b': {e: y}, 'b, drift': {a: 5}}\n"
              "  hamiltonian: (p_a^2 + p_b^2 + p_e^2)/2 + x\n"
              "equation: section\n");
  ASSERT_NEAR(Flow(1, &somewhere), 3 + 0.3 * -0.5);
  ASSERT_NEAR(Force(0, &somewhere), -2 + 0.7 * -0.5 * 1.3);
  ASSERT_NEAR(Force(1, &somewhere), -5 * 0.8 - 0.7 * 0.8 * 1.3);
  assert_int_equal(problem->section.force[2], HJ_ZERO);
}

TEST(CommutingAnchorsNeedNoBasis) {
  Parse(SPACE "system:\n"
              "  frame: {a: {x: 1, z: 0.3*x^2*y}, b: {y: sin(x)^2 + cos(x)^2, z: 0.1*x^3}}\n"
              "  hamiltonian: (p_a^2 + p_b^2)/2\n"
              "equation: section\n");
  assert_int_equal(problem->section.force[0], HJ_ZERO);
}

TEST(VelocitiesGiveMomentaUnderAnIndefiniteHamiltonian) {
  Parse(PLANE "system: {hamiltonian: p_x*p_y + y*p_x}\nequation: section\ninitial: {v_x: 2, v_y: x}\n");
  const Point point = WithMomenta(somewhere, &problem->initial);
  ASSERT_NEAR(point.p[0], 0.3);
  ASSERT_NEAR(point.p[1], 2 + 0.7);
}

TEST(ScalarEquationHoldsEveryTerm) {
  Parse(PLANE "parameters: {k: 0.25, E: 3}\n"
              "system:\n"
              "  frame: {a: {x: 2}, b: {x: y, y: 1}}\n"
              "  drift: {y: x}\n"
              "  hamiltonian: (p_a^2 + p_b^2)/2 + S^2\n"
              "  forces: {a: -k*p_a, b: -v_b*k}\n"
              "equation: scalar\n"
              "energy: E\n"
              "outputs: {control: v_b + S}\n");
  const double p_a = 2 * 0.8, p_b = -0.7 * 0.8 - 0.5;
  ASSERT_NEAR(Evaluate(problem->scalar.hamiltonian, &somewhere),
              0.3 * -0.5 + 0.25 * 0.4 + (p_a * p_a + p_b * p_b) / 2 + 0.16 - 3);
  ASSERT_NEAR(Evaluate(problem->outputs[0].formula, &somewhere), p_b + 0.4);
}

// The particle stays on the rising surface z = t + 0.1 x^3 y + constant. In floating point, 3 * 0.1 is not 0.3.
TEST(ScalarEquationTakesIntegrableConstraints) {
  Parse(SPACE "system:\n"
              "  lagrangian: (3*v_x^2 + v_y^2)/2\n"
              "  constraints: {v_z: 1 + 0.3*x^2*y*v_x + 0.1*x^3*v_y}\n"
              "  forces: {x: -0.3*v_x, y: -0.1*v_y}\n"
              "equation: scalar\n");
  const double p_x = 0.8 + 0.3 * 0.09 * -0.7 * 1.3, p_y = -0.5 + 0.1 * 0.027 * 1.3;
  ASSERT_NEAR(Evaluate(problem->scalar.hamiltonian, &somewhere), 1.3 + 0.1 * 0.4 + p_x * p_x / 6 + p_y * p_y / 2);
}

// The mass matrix min(i, j) has a tridiagonal inverse, with rows (2, -1), (-1, 2, -1), ...
TEST(LargeDenseMassMatrixIsInverted) {
  enum { RANK = 32 };
  char text[8192];
  int length = sprintf(text, "equation: section\nparameters: {m: 1}\nsystem:\n  frame:\n");
  for (int a = 0; a < RANK; a++) length += sprintf(text + length, "    %d: {}\n", a);
  length += sprintf(text + length, "  lagrangian: m*T0/2\ndefinitions:\n  u%d: 0\n  T%d: 0\n", RANK, RANK);
  for (int a = 0; a < RANK; a++)
    length += sprintf(text + length, "  u%d: v_%d + u%d\n  T%d: m*u%d^2 + T%d\n", a, a, a + 1, a, a, a + 1);
  Parse(text);
  ASSERT_NEAR(Evaluate(problem->section.velocities[1].formula, &somewhere), -0.8 + 2 * -0.5 - 1.3);
}

TEST(DecisionsDoNotDependOnUnits) {
  const char *text = "parameters: {m: 9e-31, flaw: 0}\n"
                     "coordinates: {x: {range: [0, 1e-9]}, y: {range: [0, 1e12]}}\n"
                     "system: {lagrangian: m*v_x^2/2 + 1e30*v_y^2/2 + flaw*m*v_x^4}\n"
                     "equation: section\n";
  Parse(text);
  ASSERT_NEAR(Flow(0, &somewhere), 0.8 / 9e-31);
  assert_int_equal(TryParse(text, "flaw=1e-6"), HJ_ERROR_INPUT);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(CylinderFollowsNewton),
      cmocka_unit_test(BallCirclesAtTwoSeventhsOfTheTable),
      cmocka_unit_test(DiskFeelsForcesThroughItsConstraints),
      cmocka_unit_test(MagneticParticleAgreesWithMultipliers),
      cmocka_unit_test(RigidBodyNeedsNoCoordinates),
      cmocka_unit_test(RotatingFrameUnderHamiltonian),
      cmocka_unit_test(RotatingFrameUnderLagrangian),
      cmocka_unit_test(ShearedFrameGivesDenseMassMatrix),
      cmocka_unit_test(DriftEntersTheBrackets),
      cmocka_unit_test(GivenBracketsAreTakenAsTheyAre),
      cmocka_unit_test(CommutingAnchorsNeedNoBasis),
      cmocka_unit_test(VelocitiesGiveMomentaUnderAnIndefiniteHamiltonian),
      cmocka_unit_test(ScalarEquationHoldsEveryTerm),
      cmocka_unit_test(ScalarEquationTakesIntegrableConstraints),
      cmocka_unit_test(LargeDenseMassMatrixIsInverted),
      cmocka_unit_test(DecisionsDoNotDependOnUnits),
  };
  PetscCall(PetscInitializeNoArguments());
  PetscCall(PetscPushErrorHandler(KeepMessage, NULL));
  const int num_failed = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(HjProblemDestroy(&problem));
  PetscCall(PetscFinalize());
  return num_failed;
}
