// What the tests of problem files share: reading one from a string, and evaluating its formulas at a point.
#pragma once

#include "formula/evaluate.h"
#include "problem/problem.h"
#include "testing.h"

#define ASSERT_NEAR(actual, expected) AssertNear(actual, expected, __LINE__)

/// The arguments of a problem's formulas. `p` holds the momenta of a section, or the gradient of a scalar problem.
typedef struct {
  double t, q[8], p[32], S;
} Point;

static HjProblem problem;
static char refusal[2 * HJ_MESSAGE_SIZE]; ///< The message of the last error.

static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                  PetscErrorType type, const char *message, void *context) {
  (void)comm, (void)line, (void)function, (void)file, (void)context;
  if (type == PETSC_ERROR_INITIAL) (void)snprintf(refusal, sizeof refusal, "%s", message);
  return code;
}

static void AssertNear(double actual, double expected, int line) {
  if (!(fabs(actual - expected) <= 1e-12 * (1 + fabs(expected))))
    fail_msg("line %d: %.17g instead of %.17g", line, actual, expected);
}

/// Replace `problem`.
static PetscErrorCode TryParse(const char *text, const char *settings) {
  assert_int_equal(HjProblemDestroy(&problem), 0);
  return HjProblemParse(PETSC_COMM_WORLD, "test.yaml", text, settings, &problem);
}

static void Parse(const char *text) {
  if (TryParse(text, NULL)) fail_msg("%s", refusal);
}

static PetscErrorCode TryRead(const char *path, const char *settings) {
  assert_int_equal(HjProblemDestroy(&problem), 0);
  return HjProblemRead(PETSC_COMM_WORLD, path, settings, &problem);
}

static double Evaluate(HjFormula formula, const Point *point) {
  const bool is_scalar = problem->equation == HJ_EQUATION_SCALAR;
  HjFormula variables[sizeof *point / sizeof(double)] = {problem->time.variable};
  double values[LENGTH(variables)] = {point->t};
  int count = 1;
  for (int i = 0; i < problem->num_coordinates; i++) {
    variables[count] = problem->coordinates[i].variable;
    values[count++] = point->q[i];
    if (!is_scalar) continue;
    variables[count] = problem->scalar.gradient[i];
    values[count++] = point->p[i];
  }
  for (int a = 0; a < problem->num_unknowns; a++) {
    variables[count] = problem->unknowns[a].formula;
    values[count++] = is_scalar ? point->S : point->p[a];
  }
  HjEvaluator evaluator = HjEvaluatorCreate(problem->graph, count, variables, 1, &formula);
  double result;
  HjEvaluatorRunAt(evaluator, values, &result);
  HjEvaluatorDestroy(&evaluator);
  return result;
}
