// The problem file: what is read from it, the forms in which it may be written, and its refusals.
#include "problem_fixture.h"

#include "formula/calculus.h"

// A steady section in three lines, and its parts.
#define LINE "coordinates: {x: {range: [0, 1], points: 9}}\n"
#define PLANE "coordinates: {x: {range: [-1, 1]}, y: {range: [0, 2*pi], periodic: true}}\n"
#define SPACE "coordinates: {x: {range: [-1, 1]}, y: {range: [-1, 1]}, z: {range: [-1, 1]}}\n"
#define FREE "system: {hamiltonian: p_x^2/2}\n"
#define SECTION "equation: section\n"
#define SCALAR "equation: scalar\n"
#define SIMPLE LINE FREE SECTION
#define KINETIC "system:\n  lagrangian: (v_x^2 + v_y^2 + v_z^2)/2\n"
#define PARTICLE SPACE SECTION KINETIC "  constraints: {v_z: y*v_x}\n"

static const Point somewhere = {.t = 0.5, .q = {0.25, 2}, .p = {3, 4}};

static double Parameter(int i) { return HjGraphGetNode(problem->graph, problem->parameters[i].formula).value; }

static void AssertRefused(PetscErrorCode status, const char *expected) {
  if (status == 0) fail_msg("accepted instead of: %s", expected);
  if (status != HJ_ERROR_INPUT || !strstr(refusal, expected)) fail_msg("'%s' instead of: %s", refusal, expected);
  assert_null(problem);
  assert_null(strchr(refusal, '\n'));
}

typedef struct {
  const char *text, *message;
} Refusal;

static void AssertRefusals(int count, const Refusal refusals[]) {
  for (int i = 0; i < count; i++) AssertRefused(TryParse(refusals[i].text, NULL), refusals[i].message);
}

TEST(ReadsTheBox) {
  Parse("description: Backward in time.\n"
        "parameters: {n: 0.3/0.1}\n"
        "coordinates:\n"
        "  x: {range: [-1, n], points: n}\n"
        "  y: {range: [0, 2*pi], periodic: true}\n"
        "time: {range: [1, -2], points: 5}\n" FREE SECTION "initial: {p_y: t, p_x: x}\n");
  assert_string_equal(problem->description, "Backward in time.");
  const HjCoordinate *x = &problem->coordinates[0], *y = &problem->coordinates[1];
  assert_true(x->lower == -1 && x->num_points == 3 && !x->is_periodic);
  assert_true(y->upper == 2 * PETSC_PI && y->num_points == 0 && y->is_periodic);
  assert_true(problem->has_time && problem->time.lower == 1 && problem->time.upper == -2);
  assert_int_equal(problem->time.num_points, 5);
  assert_int_equal(problem->system_line, 7);
  assert_int_equal(problem->initial.line, 9);
  ASSERT_NEAR(Evaluate(problem->initial.values[0], &somewhere), 0.25);
  ASSERT_NEAR(Evaluate(problem->initial.values[1], &somewhere), 0.5);
  assert_null(problem->exact.values);
}

TEST(AllLeavesOutNamedAndPeriodicFaces) {
  Parse(PLANE "system: {hamiltonian: (p_x^2 + p_y^2)/6}\n" SECTION
              "boundary: {x_max: {v_x: -1, v_y: 2*cos(y - 2)}, all: {p_x: 7, p_y: 0}}\n");
  const HjData *lower = &problem->boundary[0][HJ_LOWER], *upper = &problem->boundary[0][HJ_UPPER];
  assert_true(lower->is_from_all && !upper->is_from_all);
  ASSERT_NEAR(Evaluate(lower->values[0], &somewhere), 7);
  ASSERT_NEAR(Evaluate(upper->values[1], &somewhere), 6);
  assert_null(problem->boundary[1][HJ_LOWER].values);
}

TEST(ParametersFollowSettings) {
  const char *text = SIMPLE "parameters: {a: b + half, b: 2*c, c: 1}\ndefinitions: {half: c/2}\n";
  Parse(text);
  ASSERT_NEAR(Parameter(0), 2.5);
  assert_int_equal(TryParse(text, "c=9, c = max(1, 3),"), 0);
  ASSERT_NEAR(Parameter(0), 7.5);
  assert_int_equal(TryParse(text, "c=-b/2,b=8"), 0);
  ASSERT_NEAR(Parameter(0), 6);

  AssertRefused(TryParse(text, "C=1"), "-set: unknown parameter 'C'; did you mean 'c'?");
  AssertRefused(TryParse(text, "half=1"), "unknown parameter 'half'; use one of a, b, c");
  AssertRefused(TryParse(text, "c=1,5"), "'5' has no '='");
  AssertRefused(TryParse(text, "c=x"), "parameter 'c' cannot depend on 'x'");
  AssertRefused(TryParse(text, "c=a"), "break the cycle");
  AssertRefused(TryParse(text, "c="), "the formula is empty");
}

TEST(OutputsSeeThroughDefinitions) {
  Parse(LINE SECTION "definitions: {T: v_x^2, work: H - T}\n"
                     "system: {lagrangian: T - x^2}\n"
                     "outputs: {T: T, H: H, slope: 'diff(H, x)', rest: work}\n"
                     "conserved: {total: H}\n");
  const double expected[] = {2.25, 2.25 + 0.0625, 0.5, 0.0625};
  assert_int_equal(problem->num_outputs, LENGTH(expected));
  for (int i = 0; i < LENGTH(expected); i++)
    ASSERT_NEAR(Evaluate(problem->outputs[i].formula, &somewhere), expected[i]);
}

TEST(SpellingsOfYamlGiveTheSameProblem) {
  const char *const texts[] = {
      "\xEF\xBB\xBF# Größe\r\ncoordinates:\r\n  x: {range: [0, 1.5], points: 9}\r\nsystem:\r\n"
      "  hamiltonian: p_x^2/2\r\nequation: section\r\n",
      "---\ncoordinates: {'x': {range: ['0', \"1.5\"], points: '9', periodic: No}}\nparameters:\n" FREE SECTION "---\n",
      "coordinates:\n  x:\n    range:\n      - .0\n      - 15E-1\n    points: 9.0\n"
      "system:\n  hamiltonian: >\n    p_x^2\n    /2\n" SECTION,
      "coordinates:\n\u00A0\u00A0x: {range: [min(0, 1, 2), max(1, hypot(1.5, 0))], points: max(3², 1), periodic: no}\n"
      "system: {hamiltonian: p_x²·π/(2×pi)}\nequation:\u00A0section\u00A0\n",
      "parameters: {μ: &n 9}\ntime: &axis {range: [0, 1.5], points: 3}\ninitial: {p_x: 0}\n"
      "coordinates: {x: {<<: [*axis, {range: [4, 5]}], points: *n}}\n" FREE SECTION,
  };
  for (int i = 0; i < LENGTH(texts); i++) {
    Parse(texts[i]);
    const HjCoordinate *x = &problem->coordinates[0];
    assert_true(x->lower == 0 && x->upper == 1.5 && x->num_points == 9 && !x->is_periodic);
    ASSERT_NEAR(Evaluate(problem->section.flow[0], &somewhere), 3);
  }
}

// Each uses the next one twice, so that neither recursion nor expansion would get through.
TEST(LongChainsOfDefinitionsAreRead) {
  enum { COUNT = 20000 };
  static char text[48 * COUNT];
  int length = sprintf(text, SIMPLE "outputs: {deep: d0}\ndefinitions:\n  d%d: x\n", COUNT);
  for (int i = 0; i < COUNT; i++) length += sprintf(text + length, "  d%d: max(d%d + 1, d%d)\n", i, i + 1, i + 1);
  Parse(text);
  ASSERT_NEAR(Evaluate(problem->outputs[0].formula, &somewhere), COUNT + 0.25);
}

TEST(ReadsFilesOnEveryRank) {
  assert_int_equal(TryRead(HAMJAC_SOURCE_DIR "/problems/threebody_stream.yaml", NULL), 0);
  assert_int_equal(problem->num_unknowns, 2);
  assert_int_equal(TryRead(HAMJAC_SOURCE_DIR "/problems/threebody_scalar.yaml", NULL), 0);
  assert_string_equal(problem->unknowns[0].name, "S");
  AssertRefused(TryRead(HAMJAC_SOURCE_DIR "/problems/absent.yaml", NULL), "absent.yaml: cannot read");
  AssertRefused(TryRead(HAMJAC_SOURCE_DIR "/problems", NULL), "problems: cannot read");
}

TEST(RefusesBadYaml) {
  const Refusal refusals[] = {
      {"# nothing\n", "test.yaml:1:1: the file holds no problem"},
      {SIMPLE "equation: scalar\n", "4:1: 'equation' is already given on line 3"},
      {SIMPLE "---\n" SIMPLE, "5:1: a second document"},
      {SIMPLE "parameters:\n\ta: 1\n", "5:1: YAML allows no tab"},
      {SIMPLE "description: !!python/object/apply:os.getcwd []\n", "4:14: '!' starts a YAML tag"},
      {SIMPLE "parameters:\n  a = 1\n", "5:3: 'parameters' takes keys with values; put a colon"},
      {SIMPLE "parameters:\n  a: - 1\n", "5:6: YAML takes '- ' for the start of a list"},
      {SIMPLE "parameters:\n  a:\n    - 1\n", "6:5: YAML takes '- ' for the start of a list"},
      {SIMPLE "outputs:\n  a: |x|\n", "5:6: YAML takes '|'"},
      {SIMPLE "definitions:\n  U(x): x\n", "5:3: 'U(x)' is not a name; leave out the arguments"},
      {SIMPLE "parameters: {a=1}\n", "4:14: 'a=1' has no value; write ': '"},
      {"```yaml\n" SIMPLE "```\n", "1:1: YAML allows no '`'"},
      {SIMPLE "description: Note: this\n", "4:18: not valid YAML"},
      {SIMPLE "parameters:\n  m = 2\n  g: 1\n", "5:3: 'm' is not read as a key"},
      {SIMPLE "parameters:\n  g: 1\n  m:2\n  k: 1\n", "6:3: 'm' is not read as a key"},
      {SIMPLE "# Gr\xF6\xDF"
              "e\n",
       "4:6: invalid trailing UTF-8 octet; save the file"},
      {SIMPLE "outputs: {r: hypot(x, 1, s: 2}\n", "4:14: 'hypot(x,1,s' leaves a '(' open"},
      {SIMPLE "parameters: {a: 1,5}\n", "4:19: '5' has no value"},
      {SIMPLE "parameters: {a:1}\n", "4:14: 'a:1' has no value; put a space"},
      {SIMPLE "parameters: &a {b: *a}\n", "4:20: '*a' names no anchor"},
      {SIMPLE "parameters: {<<: 1}\n", "4:18: '<<' merges only"},
      {SIMPLE "parameters: {[a]: 1}\n", "4:14: a key must be text"},
      {SIMPLE "parameters: {a: \"1\\0 + 1\"}\n", "4:17: the text holds a null"},
      {SIMPLE "parameters: [a, b]\n", "4:13: 'parameters' takes keys with values"},
      {SIMPLE "exact: [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "nests more than 32 deep"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

TEST(RefusesBadKeys) {
  const Refusal refusals[] = {
      {SIMPLE "boundry: {}\n", "4:1: unknown key 'boundry'; did you mean 'boundary'?"},
      {SIMPLE "\"a\\nb\": 1\n", "4:1: unknown key 'a b'; use one of description, "},
      {LINE SECTION "system: {Hamiltonian: p_x}\n", "3:10: unknown key 'Hamiltonian'; did you mean 'hamiltonian'?"},
      {LINE FREE, "no equation is named"},
      {LINE SECTION, "'system' is missing"},
      {FREE SECTION, "no direction to move in"},
      {LINE FREE "equation: scaler\n", "3:11: unknown equation 'scaler'; did you mean 'scalar'?"},
      {SIMPLE "forces: {x: 1}\n", "4:1: 'forces' does not belong here; indent it under 'system:'"},
      {LINE "system:\n  hamiltonian: p_x\n  " SECTION, "4:3: 'equation' does not belong here; move it out"},
      {SIMPLE "order: 3\n", "on the command line"},
      {SIMPLE "energy: 1\n", "4:1: a section has no 'energy'"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

TEST(RefusesBadNames) {
  const Refusal refusals[] = {
      {SIMPLE "parameters: {mass: 1, μ: 2*mas}\n", "4:28: unknown name 'mas'; did you mean 'mass'?"},
      {SIMPLE "definitions:\n  unused: \"1 +\n    2*w\"\n", "6:7: unknown name 'w'; add it"},
      {SIMPLE "parameters: {μ: 1, a: µ}\n", "4:23: unknown name 'µ'; did you mean 'μ'? They look alike"},
      {SIMPLE "outputs: {a: x_dot}\n", "unknown name 'x_dot'; the velocities are v_x,"},
      {SIMPLE "outputs:\n  a: Sin[x]\n", "5:9: the character '[' cannot stand here"},
      {SIMPLE "outputs:\n  a: L = x\n", "5:6: a formula has no left side"},
      {SIMPLE "parameters: {m: 1, g: 2, a: mg}\n", "did you mean 'm*g'?"},
      {SIMPLE "parameters: {a: Pi}\n", "did you mean 'pi'?"},
      {SIMPLE "parameters: {a: e^2}\n", "write exp(x)"},
      {SIMPLE "definitions: {a: b, b: c, c: a}\n", "4:30: 'c' and 'a' are defined by each other"},
      {SIMPLE "parameters: {a: 2*a}\n", "4:19: 'a' is defined by itself"},
      {SIMPLE "parameters: {x: 1}\n", "4:14: 'x' is already defined on line 1"},
      {"coordinates: [x, x]\n" FREE SECTION, "1:18: 'x' is listed twice"},
      {SIMPLE "parameters: {H: 1}\n", "4:14: 'H' is reserved"},
      {SIMPLE "parameters: {v_x: 1}\n", "'v_x' is reserved"},
      {SIMPLE "definitions: {sin: 1}\n", "'sin' is reserved"},
      {SIMPLE "parameters: {a: 1/0}\n", "4:17: parameter 'a' is not finite"},
      {SIMPLE "parameters:\n  a:\n", "5:5: a value is missing"},
      {SIMPLE "parameters: {a: [1]}\n", "4:17: [...] and {...} cannot stand here"},
      {SIMPLE "outputs: {a: 2*t}\n", "4:16: a steady problem has no 't'"},
      {SIMPLE "outputs: {a: S}\n", "a section has no 'S'"},
      {SIMPLE "outputs: {a/b: 1}\n", "4:11: 'a/b' is not a name"},
      {SIMPLE "outputs: {x: 1}\n", "the result already has 'x'"},
      {SIMPLE "outputs: {v_x: v_x}\n", "the result already has 'v_x'"},
      {SIMPLE "outputs: {H: 1}\n", "'H' is reserved"},
      {SIMPLE "conserved: {a: p_y}\n", "unknown name 'p_y'"},
      {PARTICLE "outputs: {a: p_z}\n", "6:14: there is no 'p_z'"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

TEST(RefusesBadBoxesAndData) {
  const Refusal refusals[] = {
      {"coordinates: {x: {range: [1, 0]}}\n" FREE SECTION, "1:26: the range runs from 1 down to 0"},
      {"coordinates: {x: {range: [0, 1, 5]}}\n" FREE SECTION, "a range is a list of two ends"},
      {"coordinates: {x: {range: [0, x]}}\n" FREE SECTION, "1:30: a range cannot depend on 'x'"},
      {"coordinates: {x: {points: 5}}\n" FREE SECTION, "'x' has no range"},
      {"coordinates: {x: {range: [0, 1], points: 6.5}}\n" FREE SECTION, "6.5 is no number of points"},
      {"coordinates: {x: {range: [0, 1], points: 1e12}}\n" FREE SECTION, "is no number of points"},
      {"coordinates: {x: {range: [0, 1], periodic: 2}}\n" FREE SECTION, "write true or false"},
      {SIMPLE "time: {range: [1e16, 1e16 + 2]}\n", "its nodes would coincide"},
      {SIMPLE "time: {range: [1, 1]}\n", "both ends of the range are 1"},
      {SIMPLE "time: {range: [0, 1], periodic: true}\n", "unknown key 'periodic'"},
      {SIMPLE "time: {range: [0, 1]}\n", "4:1: a problem with 'time' needs values at its start"},
      {SIMPLE "boundary: {xmin: {p_x: 1}}\n", "4:12: unknown face 'xmin'; did you mean 'x_min'?"},
      {SIMPLE "definitions: {u: v_x}\nexact: {p_x: u}\n", "5:14: data cannot depend on 'v_x'"},
      {PLANE FREE SECTION "boundary: {y_min: {p_x: 1, p_y: 0}}\n", "'y' is periodic and has no faces"},
      {PLANE FREE SECTION "initial: {p_x: 1}\n", "4:1: 'initial' gives no 'p_y'"},
      {PLANE FREE SECTION "initial: {p_x: 1, v_y: 0}\n", "4:19: 'p_x' and 'v_y' are mixed"},
      {PLANE FREE SECTION "initial: {v_x: 1, v_y: 0}\n", "give the momenta instead"},
      {LINE SECTION "system: {hamiltonian: p_x^4}\ninitial: {v_x: 1}\n", "give the momenta instead"},
      {LINE FREE SCALAR "initial: {p_x: 1}\n", "unknown key 'p_x'; use one of S"},
      {PARTICLE "initial: {v_x: 1, v_y: 0, v_z: 0}\n", "a constraint fixes direction 'z'"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

#define GAME LINE FREE SCALAR "time: {range: [0, -1]}\ninitial: {S: x}\n"

TEST(ReadsBoundsAndTubes) {
  Parse(GAME "bounds: {upper: x - 2*t}\ntube: false\n");
  assert_false(problem->scalar.is_tube);
  assert_null(problem->scalar.bounds[HJ_LOWER].values);
  ASSERT_NEAR(Evaluate(*problem->scalar.bounds[HJ_UPPER].values, &(Point){.t = -1, .q = {0.5}}), 2.5);
  Parse(GAME "bounds: {lower: -x}\ntube: true\n");
  assert_true(problem->scalar.is_tube);
  ASSERT_NEAR(Evaluate(*problem->scalar.bounds[HJ_LOWER].values, &(Point){.q = {0.5}}), -0.5);

  const Refusal refusals[] = {
      {SIMPLE "bounds: {lower: 0}\n", "4:1: a section has no 'bounds'"},
      {SIMPLE "tube: true\n", "4:1: a section has no 'tube'"},
      {LINE FREE SCALAR "tube: true\n", "a steady problem has no 'tube'"},
      {GAME "tube: x\n", "write true or false"},
      {GAME "bounds: [0, 1]\n", "{lower: -1, upper: x}"},
      {GAME "bounds: {uper: 1}\n", "did you mean 'upper'?"},
      {GAME "bounds: {upper: S}\n", "a bound cannot depend on 'S'"},
      {GAME "bounds: {lower: x - t}\ntube: true\n", "7:1: 'tube' cannot be used with the lower bound on line 6"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

#define EIKONAL PLANE "system: {hamiltonian: 'hypot(p_x, p_y) - 1'}\n" SCALAR

TEST(ReadsSourcesAndObstacles) {
  Parse(EIKONAL "sources:\n  - {at: [1/2, -pi], S: 2*x}\n  - {at: {y: 1, x: 0}}\n  - {where: x >= 1, S: y}\n"
                "definitions: {wall: x < 0.25}\nobstacles: [hypot(x, 0) - 1, wall, x != 0.25]\n");
  const HjArrivalSource *sources = problem->scalar.sources;
  assert_true(problem->scalar.num_sources == 3 && problem->scalar.num_obstacles == 3);
  assert_true(sources[0].point[0] == 0.5 && sources[1].point[1] == 1 && !sources[2].point);
  ASSERT_NEAR(sources[0].point[1], PETSC_PI);
  ASSERT_NEAR(HjEvaluateConstant(problem->graph, sources[0].value), 1);
  ASSERT_NEAR(Evaluate(sources[2].region, &somewhere), 0.75);
  ASSERT_NEAR(Evaluate(problem->scalar.obstacles[0].level, &somewhere), -0.75);
  for (int i = 1; i < 3; i++) {
    assert_true(Evaluate(problem->scalar.obstacles[i].level, &somewhere) > 0);
    assert_true(Evaluate(problem->scalar.obstacles[i].level, &(Point){.q = {0.2}}) < 0);
  }

  const Refusal refusals[] = {
      {SIMPLE "sources: [{at: [0]}]\n", "4:1: a section has no 'sources'"},
      {GAME "obstacles: [x]\n", "6:1: 'obstacles' belong to a steady problem"},
      {EIKONAL "sources: [{at: [0]}]\n", "4:16: the point has 1 coordinate and the problem 2"},
      {EIKONAL "sources: [{at: [2, 0]}]\n", "4:17: the source at x = 2 lies outside"},
      {EIKONAL "sources: [{S: 0}]\n", "has no place"},
      {EIKONAL "sources: [{at: [0, 0], where: x}]\n", "has an 'at' too"},
      {EIKONAL "sources: [{at: [0, 0], S: 1/x}]\n", "S is not finite at the source"},
      {EIKONAL "obstacles: [(x > 0)*(y < 1)]\n", "4:13: an obstacle is the set where its formula is <= 0"},
      {EIKONAL "obstacles:\n  -x + 1\n", "5:3: 'obstacles' is a list"},
      {EIKONAL "obstacles: [p_x]\n", "an obstacle cannot depend on 'p_x'"},
      {EIKONAL "energy: solve\nsources: [{at: [0, 0]}]\n", "5:1: 'energy: solve' finds an S of zero mean"},
      {GAME "energy: solve\n", "belongs to a steady problem"},
      {LINE SCALAR "system: {hamiltonian: p_x^2 + S}\nenergy: solve\n", "4:9: the Hamiltonian uses S"},
      {LINE SCALAR "system: {hamiltonian: p_x^2, forces: {x: -p_x}}\nenergy: solve\n", "4:9: with friction"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

TEST(SourcesNeedAnEnergyAtWhichPathsCost) {
#define SPREAD(hamiltonian) PLANE SCALAR "sources: [{at: [0, 0]}]\nsystem:\n  hamiltonian: " hamiltonian "\n"
  AssertRefused(TryParse(SPREAD("(2 + x)*sqrt(p_x^2 + p_y^2)"), NULL), "3:1: without 'energy' nothing moves");
  AssertRefused(TryParse(SPREAD("hypot(p_x, p_y) + p_x/2"), NULL), "3:1: without 'energy' nothing moves");
  Parse(SPREAD("(p_x^2 + p_y^2)/2 - 1e-6*x*p_x")); // A quasi-potential.
  Parse(SPREAD("hypot(p_x, p_y)") "energy: 1\n");
}

TEST(JoinedComparisonsMustSayWhichSetTheyMean) {
  Parse(EIKONAL "obstacles: [1 - (x > 0)*(x < 1/2), (x > 0)*(x < 1/2) - 1/2]\n");
  for (int i = 0; i < 2; i++) {
    const HjFormula level = problem->scalar.obstacles[i].level;
    assert_true((Evaluate(level, &(Point){.q = {0.25}}) <= 0) == (i == 0));
    assert_true((Evaluate(level, &(Point){.q = {0.75}}) <= 0) == (i == 1));
  }
  AssertRefused(TryParse(EIKONAL "obstacles: [(x > 0)*(x < 1/2)]\n", NULL), "4:13: an obstacle is the set where");
}

#define AXES(x, y) "coordinates:\n  x: {range: " x "}\n  y: {range: " y "}\n" FREE SECTION
#define TURN "[0, 2*pi], periodic: true"

TEST(ReadsStretchesAndPoles) {
  Parse(AXES("[0, pi], poles: y, stretch: (s + a*s^2)/(1 + a)", TURN) "parameters: {a: s/2, s: 2}\n"
                                                                      "boundary: {all: {p_x: 1, p_y: 0}}\n");
  const HjCoordinate *x = &problem->coordinates[0];
  assert_true(x->has_poles && x->azimuth == 1 && x->is_stretched && !problem->boundary[0][HJ_LOWER].values);
  const HjFormula middle =
      HjSubstitute(problem->graph, x->stretch, 1, &x->stretch_variable, (HjFormula[]){HjNumber(problem->graph, 0.5)});
  ASSERT_NEAR(HjEvaluateConstant(problem->graph, middle), 0.375);

  const Refusal refusals[] = {
      {AXES("[0, 1], stretch: sinh(s)", TURN), "2:31: the stretch runs from 0 to 1.1752"},
      {AXES("[0, 1], stretch: s + sin(2*pi*s)", TURN), "does not increase at s = 0.275"},
      {AXES("[0, 1], stretch: x", TURN), "cannot depend on 'x'"},
      {AXES("[0, pi], poles: Y", TURN), "2:30: unknown azimuth 'Y'; did you mean 'y'?"},
      {AXES("[0, pi], poles: x", TURN), "its own azimuth"},
      {AXES("[0, 3], poles: y", TURN), "from pole to pole"},
      {AXES("[0, pi], poles: y", "[0, 2*pi]"), "is not periodic"},
      {AXES("[0, pi], poles: y", "[0, pi], periodic: true"), "is not one turn"},
      {AXES("[0, pi], poles: y", TURN ", stretch: s"), "evenly spaced"},
      {AXES("[0, pi], poles: y", TURN) "boundary: {x_min: {p_x: 1, p_y: 0}}\n", "ends at poles"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

#define WAVE(hamiltonian) PLANE "system: {hamiltonian: p_x^2 + " hamiltonian "}\ntime: {range: [0, 1]}\n"

TEST(FormulasMustMeetOnAPeriodicAxis) {
  Parse(WAVE("p_y^2") SCALAR "initial: {S: abs(y - pi) + exp(-9*(y - 2)^2) + t*y}\nexact: {S: t*y}\n");
  Parse(WAVE("p_y^2") SCALAR "initial: {S: sign(sin(y)) + hypot(x, atan2(sin(y - 2), cos(y - 2)))}\n");
  Parse(WAVE("p_y^2") SCALAR "initial: {S: 0}\nboundary: {x_min: {S: (x + 1)*y}}\n");
  Parse(WAVE("if(y < 1, 1, 2)*p_y^2") SCALAR "initial: {S: 0}\n");
  Parse(WAVE("p_y^2 + y") SECTION "initial: {p_x: 0, p_y: 0}\n");
  const Refusal refusals[] = {
      {WAVE("p_y^2") SCALAR "initial: {S: 1e6*x + 1e-3*y}\n", "5:1: the data is not periodic in 'y'"},
      {WAVE("p_y^2") SECTION "initial: {v_x: 0, v_y: cos(y/2)}\n", "jumps by 100%"},
      {WAVE("p_y^2") SCALAR "initial: {S: 0}\nboundary: {all: {S: (x + 1)*y}}\n", "6:12: the data is not periodic"},
      {WAVE("p_y^2") SCALAR "initial: {S: 'hypot(x, y - 2)'}\n", "wraps as atan2(sin(k*u), cos(k*u))/k"},
      {WAVE("p_y^2") SCALAR "initial: {S: 0}\nbounds: {upper: y}\n", "6:17: the bound is not periodic"},
      {WAVE("p_y^2 + y") SCALAR "initial: {S: 0}\n", "2:1: the system is not periodic in 'y'"},
      {WAVE("p_y^2 + y^2") SECTION "initial: {p_x: 0, p_y: 0}\n", "the system is not periodic"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

TEST(ASystemNeedsNoGrid) {
  const char *text = "coordinates: [r, a, b, c, d, e, f]\nconserved: {twice: 2*v_r}\n"
                     "system: {frame: {r: {r: 1}}, lagrangian: (1 - 2/r)*v_r^2/2 + t}\n";
  AssertRefused(TryParse(text, NULL), "no equation is named");
  assert_int_equal(HjProblemParseSystem(PETSC_COMM_WORLD, "test.yaml", text, NULL, &problem), 0);
  assert_true(problem->num_coordinates == 7 && !problem->has_equation && !problem->coordinates[0].has_range);
  ASSERT_NEAR(Evaluate(problem->conserved[0].formula, &(Point){.q = {4}, .p = {3}}), 12);
}

TEST(OptionsUseTheNamesOfTheProblem) {
  Parse(EIKONAL "parameters: {a: 2}\noutputs: {speed: 'hypot(p_x, p_y)'}\n");
  HjFormula formula;
  assert_int_equal(HjProblemReadFormula(problem, "-field", "a*speed + v_x", HJ_FORMULA_SOLUTION, &formula), 0);
  ASSERT_NEAR(Evaluate(formula, &somewhere), 10.6);
  assert_int_equal(HjProblemReadSet(problem, "-exclude", "x >= a", HJ_FORMULA_POSITION, &formula), 0);
  ASSERT_NEAR(Evaluate(formula, &somewhere), 1.75);
  assert_int_equal(HjProblemReadSet(problem, "-exclude", "S", HJ_FORMULA_POSITION, &formula), HJ_ERROR_INPUT);
  assert_non_null(strstr(refusal, "test.yaml with -exclude: the value cannot depend on 'S'"));

  const char *const names[] = {"x", "y"};
  double values[2];
  assert_int_equal(HjProblemReadValues(problem, "-at", "y = max(1, a)", 2, names, values), 0);
  assert_true(isnan(values[0]) && values[1] == 2);
  assert_int_equal(HjProblemReadValues(problem, "-at", "x=1,x=2", 2, names, values), HJ_ERROR_INPUT);
}

TEST(RefusesSenselessSystems) {
  const Refusal refusals[] = {
      {LINE SECTION "system: {}\n", "3:1: the system has no dynamics"},
      {LINE SECTION "system: {hamiltonian: p_x, lagrangian: v_x^2}\n", "keep one of the two"},
      {LINE SECTION "system: {hamiltonian: v_x^2}\n", "the Hamiltonian cannot depend on 'v_x'"},
      {LINE SECTION "system: {hamiltonian: H}\n", "'H' can be used only in outputs"},
      {LINE SECTION "parameters: {m: 0}\nsystem: {hamiltonian: p_x^2/m}\n", "4:23: the Hamiltonian is not finite"},
      {LINE SECTION "system: {hamiltonian: p_x, constraints: {v_x: 1}}\n", "'constraints' need a 'lagrangian'"},
      {LINE SECTION "system: {hamiltonian: p_x, forces: {p_x: 1}}\n", "unknown direction 'p_x'; use one of x"},
      {LINE SECTION "system: {lagrangian: v_x^2, drift: {x: 1}}\n", "'drift' needs a 'hamiltonian'"},
      {LINE SECTION "system: {lagrangian: v_x^2, constraints: {v_x: 1}}\n", "every velocity is constrained"},
      {LINE SECTION "system: {lagrangian: abs(v_x)*v_x}\n", "3:22: the Lagrangian is not of degree two in 'v_x'"},
      {LINE SECTION "system: {lagrangian: (x - 0.1)*v_x^2}\n", "the mass matrix is singular or indefinite"},
      {PLANE SECTION "system: {lagrangian: (v_x*cos(y) + v_y*sin(y))^2}\n", "indefinite in the box, first at 'v_y'"},
      {SPACE SECTION KINETIC "  constraints: {v_z: v_x*v_y}\n", "5:22: the constraint on 'v_z' is not affine"},
      {SPACE SECTION KINETIC "  constraints: {v_z: v_y, v_y: v_x}\n", "uses 'v_y', which is itself dependent"},
      {SPACE SECTION KINETIC "  brackets: {'x, y': {z: 1}}\n", "5:14: the bracket 'x, y' contradicts"},
      {SPACE SECTION KINETIC "  brackets: {}\n  frame: {x: {x: 1}, y: {y: 1, z: x}, z: {z: 1}}\n", "contradicts"},
      {SPACE SECTION KINETIC "  brackets: {'x, y': {}, 'y,x': {}}\n", "the bracket 'y,x' is already given"},
      {SPACE SECTION KINETIC "  brackets: {'x, x': {}}\n", "with itself is zero"},
      {SPACE SECTION KINETIC "  brackets: {x: {y: 1}}\n", "'x' is not a pair of directions"},
      {SPACE SECTION KINETIC "  frame: {drift: {}}\n", "'drift' cannot name a direction"},
      {SPACE SECTION "system: {hamiltonian: p_a, frame: {a: {x: 1}, b: {y: 1, z: x}}}\n", "neither commute nor"},
      {PLANE SECTION "system: {hamiltonian: p_a, frame: {a: {x: 1}, b: {y: x}}}\n", "neither commute nor"},
      {SPACE SECTION "system: {lagrangian: v_a^2 + v_b^2, frame: {a: {x: 1}, b: {y: 1, z: x}}}\n",
       "complete the frame"},
      {SPACE SCALAR KINETIC "  constraints: {v_z: y*v_x}\n", "5:17: the constraint on 'v_z' is not integrable"},
      {SPACE SCALAR KINETIC "  constraints: {v_z: x}\n", "is not integrable"},
      {SPACE SCALAR KINETIC "  forces: {x: -p_x, y: -p_y}\n", "with one constant k; use equation: section"},
      {LINE SCALAR "system: {hamiltonian: p_x^2, forces: {x: -x*p_x}}\n", "with one constant k"},
      {LINE SCALAR "system: {hamiltonian: p_x^2, brackets: {'drift, x': {x: -1}}}\n", "it acts as a force"},
  };
  AssertRefusals(LENGTH(refusals), refusals);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ReadsTheBox),
      cmocka_unit_test(AllLeavesOutNamedAndPeriodicFaces),
      cmocka_unit_test(ParametersFollowSettings),
      cmocka_unit_test(OutputsSeeThroughDefinitions),
      cmocka_unit_test(SpellingsOfYamlGiveTheSameProblem),
      cmocka_unit_test(LongChainsOfDefinitionsAreRead),
      cmocka_unit_test(ReadsFilesOnEveryRank),
      cmocka_unit_test(RefusesBadYaml),
      cmocka_unit_test(RefusesBadKeys),
      cmocka_unit_test(RefusesBadNames),
      cmocka_unit_test(RefusesBadBoxesAndData),
      cmocka_unit_test(ReadsBoundsAndTubes),
      cmocka_unit_test(ReadsSourcesAndObstacles),
      cmocka_unit_test(JoinedComparisonsMustSayWhichSetTheyMean),
      cmocka_unit_test(ReadsStretchesAndPoles),
      cmocka_unit_test(FormulasMustMeetOnAPeriodicAxis),
      cmocka_unit_test(SourcesNeedAnEnergyAtWhichPathsCost),
      cmocka_unit_test(ASystemNeedsNoGrid),
      cmocka_unit_test(OptionsUseTheNamesOfTheProblem),
      cmocka_unit_test(RefusesSenselessSystems),
  };
  PetscCall(PetscInitializeNoArguments());
  PetscCall(PetscPushErrorHandler(KeepMessage, NULL));
  const int num_failed = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(HjProblemDestroy(&problem));
  PetscCall(PetscFinalize());
  return num_failed;
}
