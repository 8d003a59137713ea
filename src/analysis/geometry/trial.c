#include "analysis/geometry/trial.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/allocate.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"

// A number of either sign whose logarithm is uniform.
static double DrawSize(HjTrial *trial, double least, double most) {
  const double centred = 2 * erand48(trial->seed) - 1;
  return copysign(least * pow(most / least, fabs(centred)), centred);
}

HjFormula HjTrialDraw(HjTrial *trial, double size) { return HjParameter(trial->graph, size * DrawSize(trial, 0.5, 1)); }

static void PlaceCoordinate(HjTrial *trial, int index, const HjCoordinate *coordinate) {
  const double length = coordinate->upper - coordinate->lower;
  const bool has_range = isfinite(length) && length != 0;
  trial->variables[index] = coordinate->variable;
  trial->scales[index] = has_range ? fabs(length) : 1;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) {
    if (has_range) trial->points[index][k] = coordinate->lower + length * erand48(trial->seed);
    else trial->points[index][k] = k % 16 == 15 ? DrawSize(trial, 0.01, 100) : DrawSize(trial, 0.1, 2);
  }
}

// The momenta of the later half span many decades together. Whatever the units, kinetic terms then hide no potential
// ones in their rounding errors, nor the reverse.
static void PlaceMomenta(HjTrial *trial) {
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) {
    const double common = k < HJ_TRIAL_POINTS / 2 ? 1 : DrawSize(trial, 1e-16, 1e16);
    for (int i = HjTrialMomentum(trial, 0); i < trial->count; i++)
      trial->points[i][k] = common * trial->scales[i] * DrawSize(trial, 0.1, 3);
  }
}

// A momentum's scale is the root of its mass, so that every direction has a like share of the energy.
static void ScaleMomenta(HjTrial *trial, const HjMotion *motion) {
  HjFormula inverse_masses[HJ_MAX_RANK];
  for (int a = 0; a < trial->rank; a++)
    inverse_masses[a] =
        HjDerivative(trial->graph, motion->velocity.components[motion->directions[a]], motion->momenta[a]);
  for (int a = 0; a < trial->rank; a++) inverse_masses[a] = HjTrialFixMomenta(trial, 0, inverse_masses[a]);
  HjSampled *sampled = HjTrialSample(trial, trial->rank, inverse_masses);
  for (int a = 0; a < trial->rank && sampled; a++) {
    const double size = HjSampledGetSize(&sampled[a]);
    if (size > 0) trial->scales[HjTrialMomentum(trial, a)] = 1 / sqrt(size);
  }
  free(sampled);
}

void HjTrialSetUp(HjProblem problem, HjTrial *trial) {
  const HjMotion *motion = problem->mechanics.motion;
  *trial =
      (HjTrial){.graph = problem->graph, .dim = problem->num_coordinates, .rank = motion->num_free, .seed = {1, 2, 3}};
  trial->count = trial->dim + trial->rank + 2;
  for (int i = 0; i < trial->dim; i++) PlaceCoordinate(trial, i, &problem->coordinates[i]);
  PlaceCoordinate(trial, HjTrialTime(trial), &problem->time);
  for (int a = 0; a <= trial->rank; a++) {
    trial->variables[HjTrialMomentum(trial, a)] = a < trial->rank ? motion->momenta[a] : problem->mechanics.action;
    trial->scales[HjTrialMomentum(trial, a)] = 1;
  }
  PlaceMomenta(trial);
  ScaleMomenta(trial, motion);
  PlaceMomenta(trial);
}

typedef struct {
  const HjTrial *trial;
  const HjPhaseVector *vector;
} Direction;

static HjFormula DifferentiateNode(HjGraph graph, HjFormula formula, const HjFormula slopes[], const void *context) {
  const Direction *direction = context;
  if (HjGraphGetNode(graph, formula).op != HJ_OP_VARIABLE) return HjChainRule(graph, formula, slopes);
  for (int i = 0; i < direction->trial->count; i++)
    if (formula == direction->trial->variables[i]) return direction->vector->at[i];
  return HJ_ZERO;
}

void HjTrialDifferentiate(const HjTrial *trial, const HjPhaseVector *vector, int count, const HjFormula formulas[],
                          HjFormula results[]) {
  HjRewrite(trial->graph, DifferentiateNode, &(Direction){trial, vector}, count, formulas, results);
}

void HjTrialDifferentiateBy(const HjTrial *trial, int variable, int count, const HjFormula formulas[],
                            HjFormula results[]) {
  HjPhaseVector unit = {{HJ_ZERO}};
  unit.at[variable] = HJ_ONE;
  HjTrialDifferentiate(trial, &unit, count, formulas, results);
}

HjPhaseVector HjTrialGradient(const HjTrial *trial, HjFormula formula) {
  HjPhaseVector gradient = {{HJ_ZERO}};
  for (int i = 0; i < trial->count; i++) gradient.at[i] = HjDerivative(trial->graph, formula, trial->variables[i]);
  return gradient;
}

HjFormula HjTrialFixMomenta(const HjTrial *trial, int point, HjFormula formula) {
  const int first = HjTrialMomentum(trial, 0);
  HjFormula values[HJ_MAX_RANK + 1] = {HJ_ZERO};
  for (int a = 0; a <= trial->rank && point >= 0; a++)
    values[a] = HjNumber(trial->graph, trial->points[first + a][point]);
  return HjSubstitute(trial->graph, formula, trial->rank + 1, &trial->variables[first], values);
}

void HjTrialEvaluateAt(const HjTrial *trial, const double point[], int count, const HjFormula formulas[],
                       double values[]) {
  HjEvaluator evaluator = HjEvaluatorCreate(trial->graph, trial->count, trial->variables, count, formulas);
  HjEvaluatorRunAt(evaluator, point, values);
  HjEvaluatorDestroy(&evaluator);
}

HjSampled *HjTrialSample(const HjTrial *trial, int count, const HjFormula formulas[]) {
  HjSampled *sampled = HjAllocate(count, sizeof *sampled);
  double **columns = (double **)HjAllocate(2 * (size_t)count, sizeof(double *));
  if (!columns) {
    free(sampled);
    return NULL;
  }
  for (int i = 0; i < count; i++) {
    columns[i] = sampled[i].values;
    columns[count + i] = sampled[i].bounds;
  }
  const double *inputs[HJ_MAX_PHASE];
  for (int i = 0; i < trial->count; i++) inputs[i] = trial->points[i];
  HjEvaluator evaluator = HjEvaluatorCreateWithBounds(trial->graph, trial->count, trial->variables, count, formulas);
  HjEvaluatorRun(evaluator, HJ_TRIAL_POINTS, inputs, columns);
  HjEvaluatorDestroy(&evaluator);
  free((void *)columns);
  return sampled;
}

double HjRelativeSize(double value, double bound) {
  if (!isfinite(value) || !isfinite(bound)) return NAN;
  return fabs(value) / (bound + DBL_MIN / (DBL_EPSILON * DBL_EPSILON)); // What is near underflow has lost its digits.
}

HjIdentityTest HjSampledVanish(int count, const HjSampled sampled[]) {
  double defect = 0;
  bool is_seen = true;
  for (int i = 0; i < count; i++) {
    double largest = NAN;
    for (int k = 0; k < HJ_TRIAL_POINTS; k++)
      largest = fmax(largest, HjRelativeSize(sampled[i].values[k], sampled[i].bounds[k]));
    is_seen &= !isnan(largest);
    defect = fmax(defect, largest);
  }
  if (defect >= HJ_SURELY_NOT_ZERO) return (HjIdentityTest){HJ_NO, defect};
  return (HjIdentityTest){is_seen && defect <= HJ_SURELY_ZERO ? HJ_YES : HJ_UNDECIDED, is_seen ? defect : NAN};
}

HjIdentityTest HjTrialVanish(const HjTrial *trial, int count, const HjFormula formulas[]) {
  HjSampled *sampled = HjTrialSample(trial, count, formulas);
  const HjIdentityTest outcome = sampled ? HjSampledVanish(count, sampled) : (HjIdentityTest){HJ_UNDECIDED, NAN};
  free(sampled);
  return outcome;
}

bool HjTrialVary(HjTrial *trial, int first, int num_variables, int count, const HjFormula formulas[]) {
  HjPhaseVector direction = {{HJ_ZERO}};
  for (int i = first; i < first + num_variables; i++) direction.at[i] = HjTrialDraw(trial, trial->scales[i]);
  HjFormula *slopes = HjAllocate(count, sizeof *slopes);
  if (!slopes) return true;
  HjTrialDifferentiate(trial, &direction, count, formulas, slopes);
  const bool varies = HjTrialVanish(trial, count, slopes).verdict != HJ_YES;
  free(slopes);
  return varies;
}

double HjSampledGetSize(const HjSampled *sampled) {
  double sum = 0;
  int count = 0;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) {
    if (!(HjRelativeSize(sampled->values[k], sampled->bounds[k]) >= HJ_SURELY_NOT_ZERO)) continue;
    sum += log(fabs(sampled->values[k]));
    count++;
  }
  return count ? exp(sum / count) : 0;
}

HjVerdict HjVerdictBoth(HjVerdict a, HjVerdict b) {
  if (a == HJ_NO || b == HJ_NO) return HJ_NO;
  return a == HJ_YES && b == HJ_YES ? HJ_YES : HJ_UNDECIDED;
}
