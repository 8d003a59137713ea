// The formula language: values against libm and closed forms, derivatives against differences, and its messages.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "formula/parse.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define TEST(name) static void name(void **state __attribute__((unused)))

static HjGraph graph;
static HjFormula variables[2], mass; ///< x and y, and the parameter m = 2.5.

static bool Resolve(void *context, const char *name, HjFormula *formula, HjParseError *error) {
  if (strcmp(name, "r") == 0) return HjParse(graph, "hypot(x, y)", Resolve, context, formula, error);
  if (strcmp(name, "x") == 0 || strcmp(name, "θ₁") == 0) *formula = variables[0];
  else if (strcmp(name, "y") == 0) *formula = variables[1];
  else if (strcmp(name, "m") == 0) *formula = mass;
  else return snprintf(error->message, sizeof error->message, "nothing is called %s", name) < 0;
  return true;
}

static HjFormula Parse(const char *text) {
  HjFormula formula;
  HjParseError error;
  if (!HjParse(graph, text, Resolve, NULL, &formula, &error)) fail_msg("%s: %s", text, error.message);
  return formula;
}

static double Evaluate(HjFormula formula, double x, double y) {
  HjEvaluator evaluator = HjEvaluatorCreate(graph, 2, variables, 1, &formula);
  double value;
  HjEvaluatorRunAt(evaluator, (double[]){x, y}, &value);
  HjEvaluatorDestroy(&evaluator);
  return value;
}

static void ExpectNear(const char *text, double value, double expected, double tolerance) {
  if (value == expected || (isnan(value) && isnan(expected))) return;
  if (!isfinite(expected) || !(fabs(value - expected) <= tolerance * fabs(expected)))
    fail_msg("%s is %.17g, not %.17g", text, value, expected);
}

typedef struct {
  const char *text;
  double expected;
} Value;

static void ExpectValues(size_t count, const Value values[], double x, double y, double tolerance) {
  for (size_t i = 0; i < count; i++)
    ExpectNear(values[i].text, Evaluate(Parse(values[i].text), x, y), values[i].expected, tolerance);
}

TEST(SyntaxFollowsMathematics) {
  const Value values[] = {
      {"1 + x*y", 7},
      {"(1 + x)*y", 9},
      {"x - y - 1", -2},
      {"12/x/y", 2},
      {"-x^2", -4},
      {"x^y^2", 512},
      {"x**y", 8},
      {"x^-1*y", 1.5},
      {"x*-y", -6},
      {"- -+x", 2},
      {"1E-3", 0.001},
      {".5", 0.5},
      {"5.", 5},
      {"010", 10},
      {"12.5e+1", 125},
      {"0.1", 0.1},
      {"1e-400", 0},
      {"pi", M_PI},
      {"\tθ₁\u00A0*\r\ny ", 6},
      {"x < y", 1},
      {"x > y", 0},
      {"x + 1 <= y", 1},
      {"x >= y", 0},
      {"x == 2", 1},
      {"x != 2", 0},
      {"x != y", 1},
      {"if(x > y, 5, 6)", 6},
      {"min(y, 7, x, 4)", 2},
      {"max(x, y, -1)", 3},
      {"hypot(x, y, 6)", 7},
      {"sign(x - y)", -1},
      {"sign(x - 2)", 0},
      {"diff(m*x^3*y, x)", 90},
      {"diff(m^2, m)", 5},
      {"diff(diff(x^2*y^2, x), y)", 24},
      {"abs (x - y)", 1},
      {"−x − y – 1", -6},
      {"x·y×2⋅x÷4", 6},
      {"2.5e−1", 0.25},
      {"−y² + x⁻¹ + x¹⁰", 1015.5},
      {"(x ≤ 2) + (x ≥ y) + (x ≠ y)", 2},
  };
  ExpectValues(LENGTH(values), values, 2, 3, 0);
}

TEST(FunctionsMatchTheCLibrary) {
  const double x = 0.3, y = 1.7;
  const Value values[] = {
      {"sin(x)", sin(x)},
      {"cos(x)", cos(x)},
      {"tan(x)", tan(x)},
      {"asin(x)", asin(x)},
      {"acos(x)", acos(x)},
      {"atan(x)", atan(x)},
      {"sinh(x)", sinh(x)},
      {"cosh(x)", cosh(x)},
      {"tanh(x)", tanh(x)},
      {"asinh(x)", asinh(x)},
      {"acosh(y)", acosh(y)},
      {"atanh(x)", atanh(x)},
      {"exp(x)", exp(x)},
      {"log(x)", log(x)},
      {"sqrt(x)", sqrt(x)},
      {"atan2(x, -y)", atan2(x, -y)},
      {"x^y", pow(x, y)},
      {"x^1.5", pow(x, 1.5)},
      {"x^-0.5", pow(x, -0.5)},
      {"(-y)^7", pow(-y, 7)},
      {"y^-6", pow(y, -6)},
      {"(-y)^41", pow(-y, 41)},
      {"diff(r, x)", x / hypot(x, y)},
      {"lambertw(x*exp(x), 0)", x},
      {"lambertw(-2*y*exp(-2*y), -1)", -2 * y},
      {"lambertw(1)", 0.56714329040978387},
  };
  ExpectValues(LENGTH(values), values, x, y, 1e-15);
}

TEST(EdgesOfDomainsBehave) {
  const Value values[] = {
      {"min(log(-y), 1)", NAN},         {"min(log(-y), exp(y), y)", NAN},
      {"max(log(-y), sin(y), 1)", NAN}, {"hypot(log(-y), 1/x)", NAN},
      {"sign(log(-y))", NAN},           {"if(x > 0, 1/x, 4)", 4},
      {"sqrt(1 - (y/0.7)^2)", 0},       {"exp(-1/(0.7 - y))", 0},
      {"exp(-1/(y - 0.7))", 0},         {"lambertw(x)", 0},
      {"lambertw(x, -1)", -INFINITY},   {"lambertw(-exp(-1))", -1},
      {"lambertw(-exp(-1), -1)", -1},   {"lambertw(-0.368)", NAN},
      {"lambertw(y, -1)", NAN},         {"1e-200*(1e-200*(1e300 + x))", 1e-200 * (1e-200 * 1e300)},
  };
  ExpectValues(LENGTH(values), values, 0, 0.7, 0);
}

TEST(DerivativesAreFiniteAtTips) {
  const Value values[] = {
      {"diff(abs(x), x)", 0},
      {"diff(r, x)", 0},
      {"diff(sqrt(x^2 + y^2), y)", 0},
      {"diff(diff(r, x), x)", 0},
      {"diff(diff(r^2, x), y)", 0},
      {"diff(max(r, 1), x)", 0},
      {"diff(max(log(x), x - 1), x)", 1},
      {"diff(x^1.5, x)", 0},
      {"diff(diff(x^2.5, x), x)", 0},
      {"diff(diff(abs(x)^m, x), x)", 0},
      {"diff(if(x > 0, sqrt(x - 1), 3*x), x)", 3},
      {"diff(max(x - 1, 0)^0.7, x)", 0},
      {"diff(lambertw(x), x)", 1},
      {"diff(sqrt(x), x)", INFINITY},
  };
  ExpectValues(LENGTH(values), values, 0, 0, 0);
}

/// Bisection on u = w + 1, in which e x + 1 = sum of (k - 1) u^k / k! has no cancellation near the branch point.
static double LambertNearBranch(double x, double side) {
  const long double height = expl(1) * ((x + 0x1.78b56362cef38p-2L) - 1.2428753672788363168e-17L);
  long double near = 0, far = 2 * side;
  for (int step = 0; step < 80; step++) {
    const long double u = (near + far) / 2;
    long double sum = 0, term = u;
    for (int k = 2; k < 40; k++) sum += (k - 1) * (term *= u / k);
    *(sum < height ? &near : &far) = u;
  }
  return (double)(near - 1);
}

/// One Newton step in extended precision from a value that is claimed to be right.
static double PolishLambert(double x, double w) { return (double)(w - (w - x * expl(-w)) / (1.0L + w)); }

TEST(LambertHasFullPrecision) {
  const HjFormula upper = Parse("lambertw(x)"), lower = Parse("lambertw(x, -1)");
  const double tolerance = 4 * DBL_EPSILON;
  for (int i = 0; i < 370; i++) {
    const double x = -exp(-1) + 1e-16 * pow(1.1, i);
    ExpectNear("the upper branch", Evaluate(upper, x, 0), LambertNearBranch(x, 1), tolerance);
    ExpectNear("the lower branch", Evaluate(lower, x, 0), LambertNearBranch(x, -1), tolerance);
  }
  for (int i = -7000; i <= 7000; i++) {
    const double x = exp(0.1 * i), w = Evaluate(upper, x, 0);
    ExpectNear("the upper branch", w, PolishLambert(x, w), tolerance);
    if (x > 0.3) continue;
    const double above = Evaluate(upper, -x, 0), below = Evaluate(lower, -x, 0);
    assert_true(below < -1 && above > -1);
    ExpectNear("the upper branch", above, PolishLambert(-x, above), tolerance);
    ExpectNear("the lower branch", below, PolishLambert(-x, below), tolerance);
  }
}

/// Check the first and second derivatives by x against fourth-order differences.
static void ExpectDerivatives(HjFormula formula, double x, double y) {
  const double h = 2e-4;
  for (int order = 1; order <= 2; order++) {
    const double near = Evaluate(formula, x + h, y) - Evaluate(formula, x - h, y);
    const double far = Evaluate(formula, x + 2 * h, y) - Evaluate(formula, x - 2 * h, y);
    const double expected = (8 * near - far) / (12 * h);
    const HjOp op = HjGraphGetNode(graph, formula).op;
    formula = HjDerivative(graph, formula, variables[0]);
    const double value = Evaluate(formula, x, y);
    if (!(fabs(value - expected) <= 1e-8 * (1 + fabs(expected))))
      fail_msg("the derivative of operation %d is %.17g, not %.17g", op, value, expected);
  }
}

TEST(DerivativesMatchDifferences) {
  const HjFormula small = Parse("x*y/2 + x^2/5"), large = Parse("1 + m*x^2");
  for (HjOp op = HJ_OP_NEGATE; op <= HJ_OP_IF; op++) {
    if (op == HJ_OP_LIST || op == HJ_OP_LOOKUP) continue;
    const HjFormula first = op == HJ_OP_ACOSH ? large : op == HJ_OP_LAMBERTW_LOWER ? HjNegate(graph, small) : small;
    ExpectDerivatives(HjCompose(graph, op, (HjFormula[]){first, large, variables[0]}), 0.4, 0.9);
    if (HjOpGetArity(op) == 2) ExpectDerivatives(HjBinary(graph, op, large, small), 0.4, 0.9);
  }
  const char *texts[] = {"x^0.3", "x^-1.5", "x^m", "m^x", "(-x)^-3", "1/max(r, 0.02)", "if(x > y, 0, abs(x - 1)^3)"};
  for (size_t i = 0; i < LENGTH(texts); i++) ExpectDerivatives(Parse(texts[i]), 0.4, 0.9);
}

TEST(EqualFormulasAreOneNode) {
  const char *pairs[][2] = {
      {"x*y + m", "m + y*x"},
      {"2*x/2", "x"},
      {"3*x/3", "x"},
      {"x - x", "0"},
      {"0.1*3*x - 0.3*x", "0"},
      {"0*sin(x)", "0"},
      {"x + x", "2*x"},
      {"(x - y) + (y - x)", "0"},
      {"x*(-y) + y*x", "0"},
      {"-(-x)", "x"},
      {"x^0", "1"},
      {"x^2", "x*x"},
      {"m/m", "1"},
      {"x^0.5", "sqrt(x)"},
      {"max(x, y)", "max(y, x)"},
      {"x > y", "y < x"},
      {"if(1 < 2, x, y)", "x"},
      {"diff(x^3/3, x)", "x^2"},
      {"diff((x^2 + y^2)/2, x)", "x"},
      {"diff(diff(diff((x - y)^2/(2*m), x), x), x)", "0"},
  };
  for (size_t i = 0; i < LENGTH(pairs); i++)
    if (Parse(pairs[i][0]) != Parse(pairs[i][1])) fail_msg("%s is not %s", pairs[i][0], pairs[i][1]);
  assert_int_equal(Parse("-0"), HJ_ZERO);
  assert_int_not_equal(HjMul(graph, HjParameter(graph, 0), variables[0]), HJ_ZERO);
}

static int RandomBelow(uint64_t *seed, int limit) {
  *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return (int)((*seed >> 33) % (uint64_t)limit);
}

TEST(SimplificationKeepsValues) {
  uint64_t seed = 1;
  for (int trial = 0; trial < 3000; trial++) {
    long double values[14] = {0.7310585, -1.3247179, 2.5, 2, -1, 0.1, 3};
    HjFormula formulas[LENGTH(values)] = {variables[0], variables[1], mass};
    for (int n = 3; n < 7; n++) formulas[n] = HjNumber(graph, (double)values[n]);
    for (int n = 7; n < (int)LENGTH(values); n++) {
      const int i = RandomBelow(&seed, n), j = RandomBelow(&seed, n),
                choice = RandomBelow(&seed, fabsl(values[j]) > 0.01 ? 4 : 3);
      const long double a = values[i], b = values[j];
      values[n] = choice == 0 ? a + b : choice == 1 ? a - b : choice == 2 ? a * b : a / b;
      formulas[n] = HjBinary(graph, HJ_OP_ADD + choice, formulas[i], formulas[j]);
      const double value = Evaluate(formulas[n], (double)values[0], (double)values[1]);
      assert_true(fabsl(value - values[n]) <= 1e-11 * (1 + fabsl(values[n])));
    }
  }
}

// Any operations in any order, each kept within its domain, with shared parts.
TEST(RandomDerivativesMatchDifferences) {
  static const char *const forms[] = {"x + y",
                                      "x - y",
                                      "x*y/2",
                                      "x/(2 + y^2)",
                                      "sin(x)",
                                      "cos(x*y)",
                                      "tanh(x) + y",
                                      "exp(-x^2)",
                                      "log(2 + x^2)",
                                      "sqrt(1 + x^2)",
                                      "atan2(x, 2 + y^2)",
                                      "hypot(x, y, 1)",
                                      "(2 + sin(x))^cos(y)",
                                      "asin(sin(x)/2)",
                                      "lambertw(1 + x^2)",
                                      "asinh(x)/m",
                                      "max(x, -9 - y^2)",
                                      "if(m > 1, x, y)"};
  uint64_t seed = 2;
  for (int trial = 0; trial < 300; trial++) {
    HjFormula pool[9] = {variables[0], variables[1], Parse("x*y")};
    for (int n = 3; n < (int)LENGTH(pool); n++) {
      const HjFormula form = Parse(forms[RandomBelow(&seed, LENGTH(forms))]);
      pool[n] = HjSubstitute(graph, form, 2, variables, (HjFormula[]){pool[n - 1], pool[RandomBelow(&seed, n)]});
    }
    const double x = RandomBelow(&seed, 200) / 100.0 - 0.995, y = RandomBelow(&seed, 200) / 100.0 - 0.995;
    ExpectDerivatives(pool[LENGTH(pool) - 1], x, y);
  }
}

TEST(SubstitutionIsSimultaneous) {
  const HjFormula swapped[] = {variables[1], variables[0]};
  assert_int_equal(HjSubstitute(graph, Parse("sin(x) - m*y"), 2, variables, swapped), Parse("sin(y) - m*x"));
  assert_int_equal(HjSubstitute(graph, Parse("x*exp(y)"), 1, variables, (HjFormula[]){HJ_ZERO}), HJ_ZERO);
  const HjFormula curvature = Parse("diff(diff(y*(x + 1)^2/m, x), x)");
  assert_false(HjDependsOn(graph, curvature, 1, variables));
  assert_true(HjDependsOn(graph, curvature, 2, variables));
}

TEST(BlocksCoverEveryPoint) {
  enum { COUNT = 1001, NUM_OUTPUTS = 5 };
  static double x[COUNT], y[COUNT], results[NUM_OUTPUTS][COUNT];
  for (int i = 0; i < COUNT; i++) x[i] = 0.01 * i, y[i] = 3 - 0.02 * i;
  const HjFormula outputs[] = {Parse("sin(x)"), Parse("(sin(x) + m)^2*cos(y) - x"), variables[1], Parse("m^2"),
                               HjVariable(graph)};
  HjEvaluator evaluator = HjEvaluatorCreate(graph, 2, variables, NUM_OUTPUTS, outputs);
  HjEvaluatorRun(evaluator, COUNT, (const double *[]){x, y},
                 (double *[]){results[0], results[1], results[2], results[3], results[4]});
  HjEvaluatorDestroy(&evaluator);
  for (int i = 0; i < COUNT; i++) {
    const double expected[] = {sin(x[i]), pow(sin(x[i]) + 2.5, 2) * cos(y[i]) - x[i], y[i], 6.25, NAN};
    for (int n = 0; n < NUM_OUTPUTS; n++) ExpectNear("an output", results[n][i], expected[n], 1e-12);
  }
  ExpectNear("a constant", HjEvaluateConstant(graph, Parse("sqrt(m*10)")), 5, 0);
}

TEST(DeepGraphsNeedNoStack) {
  const int depth = 200000;
  HjFormula formula = variables[0];
  double value = 0.5, slope = 1;
  for (int i = 0; i < depth; i++) {
    formula = HjUnary(graph, HJ_OP_SIN, formula);
    slope *= cos(value);
    value = sin(value);
  }
  ExpectNear("the slope", Evaluate(HjDerivative(graph, formula, variables[0]), 0.5, 0), slope, 1e-12);
}

static void ExpectError(const char *text, size_t offset, const char *phrase) {
  HjFormula formula;
  HjParseError error;
  if (HjParse(graph, text, Resolve, NULL, &formula, &error)) fail_msg("%s was accepted", text);
  if (error.offset != offset || !strstr(error.message, phrase))
    fail_msg("%s at %zu: %s", text, error.offset, error.message);
}

TEST(MistakesAreExplained) {
  ExpectError("2x", 1, "missing before 'x'");
  ExpectError("(x)(y)", 3, "2*x");
  ExpectError("1 + ln(x)", 4, "write log(x)");
  ExpectError("Sin(x)", 0, "write sin(x)");
  ExpectError("arctan2(x, y)", 0, "write atan2(y, x)");
  ExpectError("m(x + 1)", 0, "'*' before the bracket");
  ExpectError("sin x", 0, "write sin(x)");
  ExpectError("x — 1", 2, "(U+2014) cannot stand here; type the ASCII minus");
  ExpectError("x^y²²^2", 7, "cannot stand here");
  ExpectError("np.sin(x)", 0, "remove 'np.'");
  ExpectError("x > 0 and y > 0", 6, "'and' is not an operator");
  ExpectError("sqtr(x)", 0, "write sqrt(x), or '*'");
  ExpectError("x = 1", 0, "no left side");
  ExpectError("2*x = 1", 4, "==");
  ExpectError("[x]", 0, "round brackets");
  ExpectError("x\xB5", 1, "UTF-8");
  ExpectError("x\x1B", 1, "U+001B");
  ExpectError("2*(x + sin(y)", 2, "never closed");
  ExpectError("x + y)", 5, "no matching");
  ExpectError("x +", 3, "ends too early");
  ExpectError("x */ y", 3, "missing before '/'");
  ExpectError("max(x,)", 6, "missing before ')'");
  ExpectError("  ", 0, "empty");
  ExpectError("1,5", 1, "1.5");
  ExpectError("1e999", 0, "too large");
  ExpectError("0 < x < 1", 6, "do not chain");
  ExpectError("sin()", 0, "0 arguments");
  ExpectError("max(x)", 0, "1 argument;");
  ExpectError("if(x, 1, 2, 3)", 0, "write if(condition, a, b)");
  ExpectError("lambertw(x, 1)", 0, "0 or -1");
  ExpectError("diff(x, r)", 0, "second argument");
  ExpectError("x + z", 4, "nothing is called z");
}

TEST(NestingIsLimited) {
  char text[HJ_MAX_NESTING + 3] = {0};
  memset(text, '-', HJ_MAX_NESTING + 1);
  text[HJ_MAX_NESTING + 1] = 'x';
  assert_int_equal(Parse(text + 1), variables[0]);
  ExpectError(text, HJ_MAX_NESTING + 1, "200 deep");
  memset(text, '(', HJ_MAX_NESTING + 1);
  ExpectError(text, HJ_MAX_NESTING + 1, "200 deep");
}

TEST(NamesAreRecognised) {
  const char *names[] = {"x", "p_x1", "_", "Ω", "µ", "ω₀", "höhe"},
             *others[] = {"", "1x", "a b", "a-b", "x²", "x−y", "a.b"};
  for (size_t i = 0; i < LENGTH(names); i++) assert_true(HjIsName(names[i]));
  for (size_t i = 0; i < LENGTH(others); i++) assert_false(HjIsName(others[i]));
  assert_true(HjIsBuiltIn("pi") && HjIsBuiltIn("diff") && HjIsBuiltIn("if"));
  assert_false(HjIsBuiltIn("Sin") || HjIsBuiltIn("e"));
}

int main(void) {
  graph = HjGraphCreate();
  for (int i = 0; i < 2; i++) variables[i] = HjVariable(graph);
  mass = HjParameter(graph, 2.5);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(SyntaxFollowsMathematics),
      cmocka_unit_test(FunctionsMatchTheCLibrary),
      cmocka_unit_test(EdgesOfDomainsBehave),
      cmocka_unit_test(DerivativesAreFiniteAtTips),
      cmocka_unit_test(LambertHasFullPrecision),
      cmocka_unit_test(DerivativesMatchDifferences),
      cmocka_unit_test(EqualFormulasAreOneNode),
      cmocka_unit_test(SimplificationKeepsValues),
      cmocka_unit_test(RandomDerivativesMatchDifferences),
      cmocka_unit_test(SubstitutionIsSimultaneous),
      cmocka_unit_test(BlocksCoverEveryPoint),
      cmocka_unit_test(MistakesAreExplained),
      cmocka_unit_test(NestingIsLimited),
      cmocka_unit_test(NamesAreRecognised),
      cmocka_unit_test(DeepGraphsNeedNoStack),
  };
  const int num_failures = cmocka_run_group_tests(tests, NULL, NULL);
  HjGraphDestroy(&graph);
  return num_failures;
}
