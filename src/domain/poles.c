#include "domain/poles.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "problem/traits.h"

// Distances from the pole, in radians. What grows a hundredfold from NEAR to NEAREST has no bound.
#define NEAR 1e-3
#define NEAREST 1e-6
#define UNBOUNDED 100

#define LEAST_TWIST 1e-2
#define LEAST_JUMP 1e-3 // Relative to the size of the data over the sphere.
#define SAME 1e-6       // A mismatch below this is round-off.

enum { NUM_SAMPLES = 8, MAX_SEARCHED = 10, MAX_INPUTS = 2 * HJ_MAX_RANK + 2, MAX_OUTPUTS = 3 * HJ_MAX_RANK };

// Maps a point (q, t, the unknowns, and a scalar's gradient) to the flow, then a section's force and data.
typedef struct {
  HjProblem problem;
  int polar;
  HjSide side;
  int num_inputs, num_outputs;
  HjEvaluator evaluator;
} Pole;

// With `is_on_data`, the flow and the force are the data's own.
static Pole OpenPole(HjProblem problem, int polar, HjSide side, const HjData *data, bool is_on_data) {
  const int n = problem->num_coordinates, m = problem->num_unknowns;
  const bool is_scalar = problem->equation == HJ_EQUATION_SCALAR;
  HjFormula inputs[MAX_INPUTS], outputs[MAX_OUTPUTS];
  inputs[n] = problem->time.variable;
  for (int c = 0; c < m; c++) inputs[n + 1 + c] = problem->unknowns[c].formula;
  for (int i = 0; i < n; i++) {
    inputs[i] = problem->coordinates[i].variable;
    if (is_scalar) inputs[n + 2 + i] = problem->scalar.gradient[i];
    outputs[i] = HjProblemGetVelocity(problem, i);
  }
  for (int c = 0; c < m && !is_scalar; c++) {
    outputs[n + c] = problem->section.force[c];
    outputs[n + m + c] = data ? data->values[c] : HJ_ZERO;
  }
  for (int k = 0; k < n + m && is_on_data; k++)
    outputs[k] = HjSubstitute(problem->graph, outputs[k], m, inputs + n + 1, data->values);
  Pole pole = {problem, polar, side, n + 1 + m + (is_scalar ? n : 0), n + (is_scalar ? 0 : 2 * m), NULL};
  pole.evaluator = HjEvaluatorCreate(problem->graph, pole.num_inputs, inputs, pole.num_outputs, outputs);
  return pole;
}

// Evaluate at a sample that lies `depth` inside the pole, then is turned, and has the unknowns of `odd` negated.
static void Sample(const Pole *pole, int sample, double depth, unsigned turned, unsigned odd, double outputs[]) {
  HjProblem problem = pole->problem;
  const int n = problem->num_coordinates;
  unsigned short seed[3] = {1, 2, (unsigned short)(7919 * sample + 3)};
  double point[MAX_INPUTS] = {0};
  for (int k = 0; k < pole->num_inputs; k++) point[k] = erand48(seed);
  for (int i = 0; i < n; i++) {
    const HjCoordinate *coordinate = &problem->coordinates[i];
    if (!coordinate->has_range) continue;
    const double share = fmod(point[i] + (turned & HJ_AXIS_BIT(n, i) ? 0.5 : 0), 1);
    point[i] = coordinate->lower + share * (coordinate->upper - coordinate->lower);
  }
  const HjCoordinate *polar = &problem->coordinates[pole->polar];
  point[pole->polar] = pole->side == HJ_LOWER ? polar->lower + depth : polar->upper - depth;
  point[n] = problem->has_time ? problem->time.lower : 0;
  for (int k = n + 1; k < pole->num_inputs; k++) point[k] = 2 * point[k] - 1;
  for (int c = 0; c < problem->num_unknowns; c++) point[n + 1 + c] *= odd >> c & 1 ? -1 : 1;
  HjEvaluatorRunAt(pole->evaluator, point, outputs);
}

void HjPoleFindTwists(HjProblem problem, int polar, HjSide side, double twists[]) {
  const int n = problem->num_coordinates, azimuth = problem->coordinates[polar].azimuth;
  for (int i = 0; i < n; i++) twists[i] = i == azimuth;
  Pole pole = OpenPole(problem, polar, side, NULL, false);
  double fastest = 0;
  for (int sample = 0; sample < NUM_SAMPLES; sample++) {
    double near[MAX_OUTPUTS], nearest[MAX_OUTPUTS];
    Sample(&pole, sample, NEAR, 0, 0, near);
    Sample(&pole, sample, NEAREST, 0, 0, nearest);
    if (!(fabs(nearest[azimuth]) > fmax(fastest, UNBOUNDED * fabs(near[azimuth])))) continue;
    fastest = fabs(nearest[azimuth]);
    for (int i = 0; i < n; i++) {
      const bool follows = fabs(nearest[i]) > fmax(LEAST_TWIST * fastest, UNBOUNDED * fabs(near[i]));
      twists[i] = follows ? nearest[i] / nearest[azimuth] : 0;
    }
  }
  HjEvaluatorDestroy(&pole.evaluator);
}

// The sign that an output takes on across the pole.
static double GetSign(const Pole *pole, unsigned odd, int output) {
  const int n = pole->problem->num_coordinates;
  const bool is_odd = output < n ? output == pole->polar : odd >> (output - n) % pole->problem->num_unknowns & 1;
  return is_odd ? -1 : 1;
}

// Each output adds up to 1, whatever its units.
static double MeasureMismatch(const Pole *pole, unsigned turned, unsigned odd) {
  double differences[MAX_OUTPUTS] = {0}, sizes[MAX_OUTPUTS] = {0}, mismatch = 0;
  for (int sample = 0; sample < NUM_SAMPLES; sample++) {
    double beyond[MAX_OUTPUTS], before[MAX_OUTPUTS];
    Sample(pole, sample, -10 * NEAR, 0, 0, beyond);
    Sample(pole, sample, 10 * NEAR, turned, odd, before);
    for (int k = 0; k < pole->num_outputs; k++) {
      if (!isfinite(beyond[k] + before[k])) continue;
      differences[k] += fabs(beyond[k] - GetSign(pole, odd, k) * before[k]);
      sizes[k] += fabs(beyond[k]) + fabs(before[k]);
    }
  }
  for (int k = 0; k < pole->num_outputs; k++) mismatch += sizes[k] > 0 ? differences[k] / sizes[k] : 0;
  return mismatch;
}

static const HjData *FindData(HjProblem problem) {
  for (int face = 0; face < 2 * problem->num_coordinates && !problem->has_time && problem->boundary; face++)
    if (problem->boundary[face / 2][face % 2].values) return &problem->boundary[face / 2][face % 2];
  return problem->initial.values ? &problem->initial : NULL;
}

unsigned HjPoleFindOdd(HjProblem problem, int polar, HjSide side, unsigned turned) {
  Pole pole = OpenPole(problem, polar, side, FindData(problem), false);
  unsigned best = 0;
  double least = INFINITY;
  for (unsigned odd = 0; odd < 1U << PetscMin(problem->num_unknowns, MAX_SEARCHED) && least > SAME; odd++) {
    const double mismatch = MeasureMismatch(&pole, turned, odd);
    if (mismatch > least - SAME) continue;
    least = mismatch;
    best = odd;
  }
  HjEvaluatorDestroy(&pole.evaluator);
  return best;
}

bool HjPoleIsRegular(HjProblem problem, int polar, HjSide side, const HjAxis *axis, const HjData *data) {
  const int n = problem->num_coordinates, m = problem->num_unknowns, azimuth = problem->coordinates[polar].azimuth;
  Pole pole = OpenPole(problem, polar, side, data, true);
  double jumps[MAX_OUTPUTS] = {0}, sizes[MAX_OUTPUTS] = {0}, swirl = 0;
  for (int sample = 0; sample < NUM_SAMPLES; sample++) {
    double here[MAX_OUTPUTS], opposite[MAX_OUTPUTS], far[MAX_OUTPUTS];
    Sample(&pole, sample, NEAREST, 0, 0, here);
    Sample(&pole, sample, NEAREST, axis->turned, 0, opposite);
    // From close by to far away, since the data may be a small patch.
    const double depth = ldexp(M_PI / 2, -sample);
    Sample(&pole, sample, depth, 0, 0, far);
    far[azimuth] *= depth;
    // The speed along the ring points the other way beyond the pole.
    swirl = fmax(swirl, NEAREST * fabs(here[azimuth] + opposite[azimuth]));
    for (int k = 0; k < pole.num_outputs; k++) {
      jumps[k] = fmax(jumps[k], fabs(here[k] - GetSign(&pole, axis->odd[side], k) * opposite[k]));
      sizes[k] = fmax(sizes[k], fabs(far[k]));
    }
  }
  HjEvaluatorDestroy(&pole.evaluator);
  // The flow or an unknown may be all round-off, and then has no size of its own.
  const double standstill = problem->has_time ? SAME / fabs(problem->time.upper - problem->time.lower) : 0;
  const double speed = sizes[polar] + sizes[azimuth] + standstill;
  double largest = 0;
  for (int k = n + m; k < n + 2 * m; k++) largest = fmax(largest, sizes[k]);
  bool is_regular = fmax(swirl, jumps[polar]) <= LEAST_JUMP * speed;
  for (int k = n + m; k < n + 2 * m; k++) is_regular &= jumps[k] <= LEAST_JUMP * fmax(sizes[k], SAME * largest);
  return is_regular;
}

static HjFormula FormOfPolarAngle(HjProblem problem, HjOp function, int polar) {
  HjGraph graph = problem->graph;
  const HjCoordinate *coordinate = &problem->coordinates[polar];
  return HjUnary(graph, function, HjSub(graph, coordinate->variable, HjNumber(graph, coordinate->lower)));
}

// Add a Christoffel symbol Gamma^i_jk = Gamma^i_kj.
static void AddSymbol(HjProblem problem, int i, int j, int k, double factor, HjFormula symbol,
                      HjFormula terms[][HJ_MAX_COORDINATES]) {
  HjGraph graph = problem->graph;
  symbol = HjMul(graph, HjNumber(graph, factor), symbol);
  terms[i][j] = HjAdd(graph, terms[i][j], HjMul(graph, symbol, problem->section.flow[k]));
  if (j != k) terms[i][k] = HjAdd(graph, terms[i][k], HjMul(graph, symbol, problem->section.flow[j]));
}

static void AddConnection(HjProblem problem, int theta, HjFormula terms[][HJ_MAX_COORDINATES]) {
  HjGraph graph = problem->graph;
  const HjFormula sine = FormOfPolarAngle(problem, HJ_OP_SIN, theta),
                  cosine = FormOfPolarAngle(problem, HJ_OP_COS, theta);
  const HjFormula cotangent = HjDiv(graph, cosine, sine);
  const int psi = problem->coordinates[theta].azimuth;
  double twists[HJ_MAX_RANK];
  HjPoleFindTwists(problem, theta, HJ_LOWER, twists);
  int phi = 0;
  while (phi < problem->num_coordinates && (phi == psi || twists[phi] == 0)) phi++;
  if (phi == problem->num_coordinates) {
    AddSymbol(problem, theta, psi, psi, -1, HjMul(graph, sine, cosine), terms);
    AddSymbol(problem, psi, theta, psi, 1, cotangent, terms);
    return;
  }
  // On SO(3) the metric is dtheta^2 + dpsi^2 + dphi^2 - 2 twist cos(theta) dpsi dphi.
  const double half = copysign(0.5, twists[phi]);
  AddSymbol(problem, theta, psi, phi, -half, sine, terms);
  for (int k = 0; k < 2; k++) {
    AddSymbol(problem, k ? psi : phi, theta, k ? psi : phi, 0.5, cotangent, terms);
    AddSymbol(problem, k ? psi : phi, theta, k ? phi : psi, half, HjDiv(graph, HJ_ONE, sine), terms);
  }
}

void HjPolesFormConnection(HjProblem problem, HjFormula terms[HJ_MAX_COORDINATES][HJ_MAX_COORDINATES]) {
  memset(terms, 0, HJ_MAX_COORDINATES * sizeof *terms);
  for (int i = 0; i < problem->num_coordinates; i++)
    if (problem->coordinates[i].has_poles) AddConnection(problem, i, terms);
}

HjFormula HjPolesFormRadius(HjProblem problem) {
  HjFormula radius = HJ_ONE;
  for (int i = 0; i < problem->num_coordinates; i++)
    if (problem->coordinates[i].has_poles)
      radius = HjMul(problem->graph, radius, FormOfPolarAngle(problem, HJ_OP_SIN, i));
  return radius;
}
