#include "problem/traits.h"

#include "formula/calculus.h"

bool HjProblemHasBounds(HjProblem problem) {
  return problem->scalar.bounds[HJ_LOWER].values || problem->scalar.bounds[HJ_UPPER].values;
}

bool HjProblemVariesInTime(HjProblem problem) {
  const HjFormula *time = &problem->time.variable;
  if (problem->equation == HJ_EQUATION_SCALAR) return HjDependsOn(problem->graph, problem->scalar.hamiltonian, 1, time);
  bool varies = false;
  for (int i = 0; i < problem->num_coordinates; i++)
    varies |= HjDependsOn(problem->graph, problem->section.flow[i], 1, time);
  for (int c = 0; c < problem->num_unknowns; c++)
    varies |= HjDependsOn(problem->graph, problem->section.force[c], 1, time);
  return varies;
}

bool HjProblemUsesUnknowns(HjProblem problem, HjFormula formula) {
  for (int c = 0; c < problem->num_unknowns; c++)
    if (HjDependsOn(problem->graph, formula, 1, &problem->unknowns[c].formula)) return true;
  return false;
}

HjFormula HjProblemGetVelocity(HjProblem problem, int coordinate) {
  if (problem->equation == HJ_EQUATION_SECTION) return problem->section.flow[coordinate];
  return HjDerivative(problem->graph, problem->scalar.hamiltonian, problem->scalar.gradient[coordinate]);
}
