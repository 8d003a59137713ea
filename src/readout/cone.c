#include "readout/cone.h"

#include "formula/evaluate.h"

#define MAX_SWEEPS 50
#define MAX_DOUBLINGS 200

typedef struct {
  HjEvaluator evaluator;
  double inputs[2 * HJ_MAX_COORDINATES + 1]; // The gradient, the point and S.
} Equation;

static bool IsInside(Equation equation, int axis, double step) {
  double residual;
  equation.inputs[axis] += step;
  HjEvaluatorRunAt(equation.evaluator, equation.inputs, &residual);
  return residual < 0;
}

// The step along an axis, to the `side` 1 or -1, at which the gradient solves the equation. NaN if there is none.
static double FindSurface(const Equation *equation, int axis, double side) {
  double inside = 0, outside = side;
  for (int i = 0; IsInside(*equation, axis, outside); i++) {
    if (i == MAX_DOUBLINGS) return NAN;
    outside *= 2;
  }
  for (int i = 0; i < MAX_DOUBLINGS && fabs(outside - inside) > 1e-13 * fabs(outside); i++) {
    const double middle = (inside + outside) / 2;
    *(IsInside(*equation, axis, middle) ? &inside : &outside) = middle;
  }
  return inside;
}

// The middles of chords along one axis after another lead to the centre.
static bool MoveToCentre(Equation *equation, int dim) {
  bool has_moved = true;
  for (int sweep = 0; sweep < MAX_SWEEPS && has_moved; sweep++) {
    has_moved = false;
    for (int d = 0; d < dim; d++) {
      const double above = FindSurface(equation, d, 1), below = FindSurface(equation, d, -1);
      if (!(above > below)) return false;
      equation->inputs[d] += (above + below) / 2;
      has_moved |= fabs(above + below) > 1e-10 * (above - below);
    }
  }
  return true;
}

HjSourceCone HjSourceGetCone(HjProblem problem, const HjArrivalSource *source) {
  const int dim = problem->num_coordinates, last = 2 * dim;
  HjSourceCone cone = {.value = HjEvaluateConstant(problem->graph, source->value)};
  Equation equation = {0};
  HjFormula variables[2 * HJ_MAX_COORDINATES + 1];
  for (int d = 0; d < dim; d++) {
    variables[d] = problem->scalar.gradient[d];
    variables[dim + d] = problem->coordinates[d].variable;
    equation.inputs[dim + d] = cone.point[d] = source->point[d];
  }
  variables[last] = problem->unknowns[0].formula;
  equation.inputs[last] = cone.value;
  equation.evaluator = HjEvaluatorCreate(problem->graph, last + 1, variables, 1, &problem->scalar.hamiltonian);
  if (IsInside(equation, 0, 0) && MoveToCentre(&equation, dim))
    memcpy(cone.tilt, equation.inputs, dim * sizeof(double));
  HjEvaluatorDestroy(&equation.evaluator);
  return cone;
}
