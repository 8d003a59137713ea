#include "flow/riccati.h"

#include "domain/poles.h"
#include "formula/calculus.h"

enum { UNITS_PER_RANGE = 8 };

typedef HjFormula Matrix[HJ_MAX_AXES][HJ_MAX_AXES]; // From 1 on.

// The velocity gradient and its invariants. On a sphere it is the covariant one, which does not grow toward the poles.
typedef struct {
  Matrix entries, partials;
  HjFormula trace, trace_of_square;
} Gradient;

static HjFormula FormTraceOfProduct(const HjFlow *flow, Matrix a, Matrix b) {
  HjFormula sum = HJ_ZERO;
  for (int i = 1; i < flow->dim; i++)
    for (int j = 1; j < flow->dim; j++) sum = HjAdd(flow->graph, sum, HjMul(flow->graph, a[i][j], b[j][i]));
  return sum;
}

static Gradient FormGradient(const HjFlow *flow) {
  HjGraph graph = flow->graph;
  Gradient gradient = {0};
  HjFormula connection[HJ_MAX_COORDINATES][HJ_MAX_COORDINATES], ranges[HJ_MAX_AXES];
  HjPolesFormConnection(flow->problem, connection);
  for (int a = 0; a < flow->dim; a++) ranges[a] = HjDerivative(graph, flow->scaled[a], flow->state[a]);
  for (int i = 1; i < flow->dim; i++) {
    for (int j = 1; j < flow->dim; j++) {
      const HjFormula unit = HjMul(graph, ranges[0], HjDiv(graph, ranges[j], ranges[i]));
      gradient.partials[i][j] = HjFlowDifferentiate(flow, flow->motion[i], j);
      gradient.entries[i][j] =
          HjAdd(graph, gradient.partials[i][j], HjMul(graph, unit, HjFlowScale(flow, connection[i - 1][j - 1])));
    }
    gradient.trace = HjAdd(graph, gradient.trace, gradient.entries[i][i]);
  }
  gradient.trace_of_square = FormTraceOfProduct(flow, gradient.entries, gradient.entries);
  return gradient;
}

static HjFormula FormSpeedSquared(const HjFlow *flow) {
  HjFormula sum = HJ_ZERO;
  for (int a = flow->first_axis; a < flow->dim; a++)
    sum = HjAdd(flow->graph, sum, HjSquared(flow->graph, flow->motion[a]));
  return sum;
}

// The time per unit of the parameter. Only invariants of A enter, so that a mere shear does not slow a tracer down.
static HjFormula FormPace(const HjFlow *flow, const Gradient *gradient) {
  HjGraph graph = flow->graph;
  const HjFormula travel = HjMul(graph, HjNumber(graph, UNITS_PER_RANGE * UNITS_PER_RANGE), FormSpeedSquared(flow));
  const HjFormula strain =
      HjAdd(graph, HjSquared(graph, HjSquared(graph, gradient->trace)), HjSquared(graph, gradient->trace_of_square));
  return HjDiv(graph, HJ_ONE, HjSqrt(graph, HjSqrt(graph, HjAdd(graph, HjSquared(graph, travel), strain))));
}

static void FormRates(const HjFlow *flow, const Gradient *gradient, HjFormula pace, HjFormula rates[]) {
  HjGraph graph = flow->graph;
  for (int k = 0; k < flow->dim + flow->num_momenta; k++) rates[k] = HjMul(graph, pace, flow->motion[k]);
  for (int c = 0; c < flow->num_momenta; c++)
    for (int j = 1; j < flow->dim; j++) {
      HjFormula rate = HjFlowDifferentiate(flow, flow->motion[flow->dim + c], j);
      for (int i = 1; i < flow->dim; i++)
        rate = HjSub(graph, rate, HjMul(graph, flow->state[HjFlowGetSlopeIndex(flow, c, i)], gradient->partials[i][j]));
      rates[HjFlowGetSlopeIndex(flow, c, j)] = HjMul(graph, pace, rate);
    }
}

// A size of the Jacobian J of the motion, from component `first` on, that is the same in any units: the root of the
// sum of |J_ij J_ji|.
static HjFormula FormJacobianRate(const HjFlow *flow, int first) {
  HjGraph graph = flow->graph;
  HjFormula sum = HJ_ZERO;
  for (int i = first; i < flow->dim + flow->num_momenta; i++)
    for (int j = first; j <= i; j++) {
      const HjFormula product = HjMul(graph, HjDerivative(graph, flow->motion[i], flow->state[j]),
                                      HjDerivative(graph, flow->motion[j], flow->state[i]));
      sum = HjAdd(graph, sum, HjMul(graph, HjNumber(graph, i == j ? 1 : 2), HjAbs(graph, product)));
    }
  return HjSqrt(graph, sum);
}

// An estimate of the greatest eigenvalue of B = shift - A, if none is negative: tr B^4 / tr B^3.
static HjFormula FormDominantEigenvalue(const HjFlow *flow, const Gradient *gradient, HjFormula shift) {
  HjGraph graph = flow->graph;
  Matrix matrix, square = {{HJ_ZERO}};
  for (int i = 1; i < flow->dim; i++)
    for (int j = 1; j < flow->dim; j++) matrix[i][j] = HjSub(graph, i == j ? shift : HJ_ZERO, gradient->entries[i][j]);
  for (int i = 1; i < flow->dim; i++)
    for (int j = 1; j < flow->dim; j++)
      for (int k = 1; k < flow->dim; k++)
        square[i][j] = HjAdd(graph, square[i][j], HjMul(graph, matrix[i][k], matrix[k][j]));
  return HjBinary(graph, HJ_OP_RATIO, FormTraceOfProduct(flow, square, square),
                  FormTraceOfProduct(flow, square, matrix));
}

// Minus the least eigenvalue of A, exactly so on one or two axes. No one of n real eigenvalues lies more than
// sqrt(n - 1) standard deviations from their mean (Samuelson), which gives the shift and bounds the estimate.
static HjFormula FormSqueeze(const HjFlow *flow, const Gradient *gradient) {
  HjGraph graph = flow->graph;
  const HjFormula n = HjNumber(graph, flow->dim - 1), mean = HjDiv(graph, gradient->trace, n);
  const HjFormula variance = HjSub(graph, HjDiv(graph, gradient->trace_of_square, n), HjSquared(graph, mean));
  const HjFormula spread = HjSqrt(graph, HjMul(graph, HjSub(graph, n, HJ_ONE), HjMax(graph, variance, HJ_ZERO)));
  const HjFormula below_mean = HjSub(graph, FormDominantEigenvalue(flow, gradient, HjAdd(graph, mean, spread)), spread);
  return HjSub(graph, HjMin(graph, HjMax(graph, below_mean, HJ_ZERO), spread), mean);
}

// A momentum's scale is the change that would alter the velocity by its own size.
static void FormScales(const HjFlow *flow, HjFormula scales[]) {
  HjGraph graph = flow->graph;
  for (int a = 0; a < flow->dim; a++) scales[a] = a < flow->first_axis ? HjNumber(graph, INFINITY) : HJ_ONE;
  for (int c = 0; c < flow->num_momenta; c++) {
    HjFormula response = HJ_ZERO;
    for (int a = 1; a < flow->dim; a++)
      response =
          HjAdd(graph, response, HjSquared(graph, HjDerivative(graph, flow->motion[a], flow->state[flow->dim + c])));
    scales[flow->dim + c] = HjSqrt(graph, HjDiv(graph, FormSpeedSquared(flow), response));
    for (int a = 1; a < flow->dim; a++) scales[HjFlowGetSlopeIndex(flow, c, a)] = scales[flow->dim + c];
  }
}

PetscErrorCode HjRiccatiCreate(const HjFlow *flow, HjRiccati *riccati) {
  PetscFunctionBeginUser;
  const Gradient gradient = FormGradient(flow);
  const HjFormula pace = FormPace(flow, &gradient);
  HjFormula gauges[HJ_GAUGE_VELOCITY + HJ_MAX_AXES], *formulas;
  gauges[HJ_GAUGE_CONVERGENCE] = HjNegate(flow->graph, gradient.trace);
  gauges[HJ_GAUGE_SQUEEZE] = FormSqueeze(flow, &gradient);
  gauges[HJ_GAUGE_BACKGROUND] =
      HjMul(flow->graph, HjFlowScale(flow, HjPolesFormRadius(flow->problem)), FormJacobianRate(flow, 1));
  gauges[HJ_GAUGE_STIFFNESS] = HjMul(flow->graph, pace, FormJacobianRate(flow, flow->dim));
  PetscCall(PetscArraycpy(gauges + HJ_GAUGE_VELOCITY, flow->motion, flow->dim));
  PetscCall(HjBatchMapCreate(flow, flow->size, HJ_GAUGE_VELOCITY + flow->dim, gauges, &riccati->gauges));

  PetscCall(PetscMalloc1(flow->size, &formulas));
  FormRates(flow, &gradient, pace, formulas);
  PetscCall(HjBatchMapCreate(flow, flow->size, flow->size, formulas, &riccati->rates));
  FormScales(flow, formulas);
  PetscCall(HjBatchMapCreate(flow, flow->size, flow->size, formulas, &riccati->scales));
  PetscCall(PetscFree(formulas));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRiccatiDestroy(HjRiccati *riccati) {
  PetscFunctionBeginUser;
  PetscCall(HjBatchMapDestroy(&riccati->rates));
  PetscCall(HjBatchMapDestroy(&riccati->gauges));
  PetscCall(HjBatchMapDestroy(&riccati->scales));
  PetscFunctionReturn(PETSC_SUCCESS);
}
