#include "solvers/closure.h"

#include "formula/calculus.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"

// As shares of a typical difference between neighbours: how far the slope may lie from the state's, the state from the
// data that it counts as having, and a scalar equation's root from where Newton's method stopped.
#define RESOLVED 2.0
#define ATTACHED 0.05
#define CONVERGED 1e-7

enum { SCALAR_ITERATIONS = 4 };

typedef struct {
  HjProblem problem;
  HjGraph graph;
  HjGrid grid;
  int axis;
  HjSide side;
  const HjData *data;
  const HjMeasured *measured;
  HjFormula spacing; // From the face to the next node, with its sign.
} Face;

static HjFormula Abs(const Face *face, HjFormula a) { return HjAbs(face->graph, a); }
static HjFormula Less(const Face *face, HjFormula a, HjFormula b) { return HjBinary(face->graph, HJ_OP_LESS, a, b); }

static HjFormula At(const Face *face, HjFormula formula, int unknown, HjFormula slope) {
  return HjSubstitute(face->graph, formula, 1, &face->measured->slopes[unknown], &slope);
}

// A typical difference between neighbours.
static HjFormula GetScale(const Face *face, int unknown) {
  HjGraph graph = face->graph;
  const HjFormula typical =
      HjDiv(graph, face->measured->size, HjParameter(graph, face->grid->axes[face->axis].num_nodes));
  return HjAdd(graph, Abs(face, HjMul(graph, face->measured->slopes[unknown], face->spacing)), typical);
}

static HjFormula IsWithin(const Face *face, HjFormula difference, double share, int unknown) {
  HjGraph graph = face->graph;
  return HjBinary(graph, HJ_OP_LESS_EQUAL, Abs(face, difference),
                  HjMul(graph, HjNumber(graph, share), GetScale(face, unknown)));
}

// The equation of one unknown, with the data and its derivatives along the face, and the measured slope across it.
static HjFormula FormResidual(const Face *face, int unknown) {
  HjProblem problem = face->problem;
  HjGraph graph = face->graph;
  const int n = problem->num_coordinates, normal = face->axis - (face->grid->dim - n);
  const HjFormula value = face->data->values[unknown], across = face->measured->slopes[unknown];
  HjFormula slopes[HJ_MAX_COORDINATES], residual;
  for (int i = 0; i < n; i++)
    slopes[i] = i == normal ? across : HjDerivative(graph, value, problem->coordinates[i].variable);
  if (problem->equation == HJ_EQUATION_SCALAR)
    residual = HjSubstitute(graph, problem->scalar.hamiltonian, n, problem->scalar.gradient, slopes);
  else {
    residual = HjNegate(graph, problem->section.force[unknown]);
    for (int i = 0; i < n; i++) residual = HjAdd(graph, residual, HjMul(graph, problem->section.flow[i], slopes[i]));
  }
  residual = HjAdd(graph, residual, normal < 0 ? across : HjDerivative(graph, value, problem->time.variable));
  return HjFormulaOnData(problem, face->data, residual);
}

// Newton's method from the measured slope, which near a tangent point tells two close roots apart.
static HjFormula SolveForSlope(const Face *face, int unknown, int iterations, HjFormula *last_step) {
  HjGraph graph = face->graph;
  const HjFormula residual = FormResidual(face, unknown);
  const HjFormula step = HjDiv(graph, residual, HjDerivative(graph, residual, face->measured->slopes[unknown]));
  HjFormula slope = face->measured->slopes[unknown];
  for (int k = 0; k < iterations; k++) {
    *last_step = At(face, step, unknown, slope);
    slope = HjSub(graph, slope, *last_step);
  }
  return slope;
}

// A scalar problem's speed into the box at a normal slope, times the spacing.
static HjFormula GetInwardSpeed(const Face *face, HjFormula slope) {
  const HjFormula speed = HjDerivative(face->graph, FormResidual(face, 0), face->measured->slopes[0]);
  return HjMul(face->graph, HjAlongIntegration(face->problem, At(face, speed, 0, slope)), face->spacing);
}

// When stepping, a scalar problem's data binds where characteristics enter, and where it has overtaken the solution, so
// that a kink enters. Overtaking means lying below S if H is convex, and above if it is concave.
static HjFormula BindsInTime(const Face *face) {
  HjGraph graph = face->graph;
  const HjFormula slope = face->measured->near_slope, inward = GetInwardSpeed(face, slope);
  const HjFormula excess = HjSub(graph, face->problem->unknowns[0].formula, face->data->values[0]);
  const HjFormula far = HjMul(graph, HjNumber(graph, 64), HjAdd(graph, Abs(face, slope), HJ_ONE));
  const HjFormula toward_data = HjMul(graph, HjUnary(graph, HJ_OP_SIGN, HjMul(graph, excess, face->spacing)), far);
  const HjFormula could_enter = Less(face, HJ_ZERO, GetInwardSpeed(face, HjAdd(graph, slope, toward_data)));
  const HjFormula overtakes = HjIf(graph, IsWithin(face, excess, ATTACHED, 0), HJ_ZERO, could_enter);
  return HjIf(graph, Less(face, HJ_ZERO, inward), HJ_ONE, overtakes);
}

// A scalar problem's slope is sound if the state has the data, and the root is that of an entering characteristic.
static HjFormula IsEnteringRoot(const Face *face, HjFormula slope, HjFormula last_step) {
  HjGraph graph = face->graph;
  const HjFormula excess = HjSub(graph, face->problem->unknowns[0].formula, face->data->values[0]);
  const HjFormula is_root = IsWithin(face, HjMul(graph, last_step, face->spacing), CONVERGED, 0);
  return HjMul(graph, HjMul(graph, IsWithin(face, excess, ATTACHED, 0), is_root),
               Less(face, HJ_ZERO, GetInwardSpeed(face, slope)));
}

void HjFormClosure(HjProblem problem, HjGrid grid, int axis, HjSide side, const HjMeasured *measured,
                   HjFormula outputs[]) {
  HjGraph graph = problem->graph;
  const int m = problem->num_unknowns;
  const HjAxis *normal = &grid->axes[axis];
  const double spacing =
      side == HJ_LOWER ? HjAxisGetGap(normal, 0, side) : -HjAxisGetGap(normal, normal->num_nodes - 1, side);
  const Face face = {problem,  graph,
                     grid,     axis,
                     side,     HjFaceGetData(problem, grid, axis, side),
                     measured, HjParameter(graph, spacing)};
  const bool has_roots = problem->equation == HJ_EQUATION_SCALAR && face.data != &problem->initial;
  const HjFormula binds =
      has_roots && HjIsStepped(problem, grid) ? BindsInTime(&face) : HjFaceBinds(problem, grid, axis, side);

  HjFormula is_sound = binds;
  for (int c = 0; c < m; c++) {
    HjFormula last_step = HJ_ZERO;
    outputs[c] = SolveForSlope(&face, c, has_roots ? SCALAR_ITERATIONS : 1, &last_step);
    const HjFormula departure = HjMul(graph, HjSub(graph, outputs[c], measured->slopes[c]), face.spacing);
    is_sound = HjMul(graph, is_sound, IsWithin(&face, departure, RESOLVED, c));
    if (has_roots) is_sound = HjMul(graph, is_sound, IsEnteringRoot(&face, outputs[c], last_step));
  }
  const HjFormula none = HjNumber(graph, NAN);
  for (int c = 0; c < m; c++) {
    const HjFormula rate =
        HjAlongIntegration(problem, HjDerivative(graph, face.data->values[c], problem->time.variable));
    outputs[c] = HjIf(graph, is_sound, HjMul(graph, outputs[c], face.spacing), none);
    outputs[m + c] = face.data->values[c];
    if (problem->scalar.is_tube) outputs[m + c] = HjMin(graph, outputs[m + c], problem->unknowns[c].formula);
    outputs[m + c] = HjKeepBetweenBounds(problem, outputs[m + c], true);
    outputs[2 * m + c] = HjIf(graph, binds, HjNegate(graph, rate), none);
  }
}
