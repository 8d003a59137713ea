#include "analysis/slopes.h"

#include "formula/calculus.h"

static bool IsInOutputs(HjProblem problem, HjFormula variable) {
  for (int i = 0; i < problem->num_outputs; i++)
    if (HjDependsOn(problem->graph, problem->outputs[i].formula, 1, &variable)) return true;
  return false;
}

int HjFindSlopesInOutputs(HjProblem problem, int coordinates[HJ_MAX_COORDINATES]) {
  if (problem->equation != HJ_EQUATION_SCALAR) return 0;
  int count = 0;
  for (int i = 0; i < problem->num_coordinates; i++)
    if (IsInOutputs(problem, problem->scalar.gradient[i])) coordinates[count++] = i;
  return count;
}
