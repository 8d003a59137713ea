#include "mechanics/samples.h"

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/allocate.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"

enum { NUM_POINTS = 512 };

void HjSamplesAdd(HjSamples *samples, HjFormula variable, double start, double end) {
  samples->ranges[samples->count][0] = start;
  samples->ranges[samples->count][1] = end;
  samples->variables[samples->count++] = variable;
}

void HjSamplesAddUnbounded(HjSamples *samples, HjFormula variable) {
  HjSamplesAdd(samples, variable, 0, 0);
  samples->has_no_box = true;
}

// A number in (0, 1), from the mixing function of SplitMix64.
static double Uniform(uint64_t counter) {
  uint64_t bits = (counter + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return ((double)(bits >> 12) + 0.5) * 0x1p-52;
}

static double GetSample(const HjSamples *samples, int index, int variable) {
  const double uniform = Uniform((uint64_t)index * HJ_MAX_SAMPLED + variable), centred = 2 * uniform - 1;
  const double start = samples->ranges[variable][0], end = samples->ranges[variable][1];
  return start == end ? copysign(0.01 * pow(1e4, fabs(centred)), centred) : start + uniform * (end - start);
}

// A formula at every point and, unless `errors` is NULL, its rounding bound. Only the variables that it uses are drawn.
static void Evaluate(const HjSamples *samples, HjFormula formula, double values[], double errors[]) {
  double(*points)[NUM_POINTS] =
      HjGraphIsExhausted(samples->graph) ? NULL : HjResize(NULL, samples->count + 1, sizeof *points);
  if (!points) {
    for (int i = 0; i < NUM_POINTS; i++) values[i] = NAN;
    return;
  }
  HjFormula *nodes, variables[HJ_MAX_SAMPLED];
  const int num_nodes = HjGraphSchedule(samples->graph, 1, &formula, NULL, &nodes);
  const double *inputs[HJ_MAX_SAMPLED];
  int num_used = 0;
  for (int n = 0; n < num_nodes; n++) {
    if (HjGraphGetNode(samples->graph, nodes[n]).op != HJ_OP_VARIABLE) continue;
    int i = 0;
    while (i < samples->count && samples->variables[i] != nodes[n]) i++;
    if (i == samples->count) continue;
    for (int index = 0; index < NUM_POINTS; index++) points[num_used][index] = GetSample(samples, index, i);
    inputs[num_used] = points[num_used];
    variables[num_used++] = nodes[n];
  }
  HjEvaluator evaluator =
      (errors ? HjEvaluatorCreateWithBounds : HjEvaluatorCreate)(samples->graph, num_used, variables, 1, &formula);
  HjEvaluatorRun(evaluator, NUM_POINTS, inputs, (double *[]){values, errors});
  HjEvaluatorDestroy(&evaluator);
  HjGraphSpend(samples->graph, ((errors ? 3LL : 1LL) * num_nodes + 10LL * num_used) * NUM_POINTS / 8);
  free(points);
  free(nodes);
}

double HjSamplesGetGreatest(const HjSamples *samples, HjFormula formula) {
  double values[NUM_POINTS], greatest = NAN;
  Evaluate(samples, formula, values, NULL);
  for (int index = 0; index < NUM_POINTS; index++)
    if (isfinite(values[index])) greatest = fmax(greatest, fabs(values[index]));
  return greatest;
}

int HjSamplesGetSigns(const HjSamples *samples, HjFormula formula) {
  if (formula == HJ_ZERO) return HJ_SIGN_ZERO;
  double values[NUM_POINTS], errors[NUM_POINTS];
  Evaluate(samples, formula, values, errors);
  int signs = 0;
  for (int index = 0; index < NUM_POINTS; index++) {
    const double value = values[index];
    if (!isfinite(value) || !isfinite(errors[index])) continue;
    if (fabs(value) <= HJ_ROUNDING * errors[index]) signs |= HJ_SIGN_ZERO;
    else signs |= value > 0 ? HJ_SIGN_POSITIVE : HJ_SIGN_NEGATIVE;
  }
  return signs;
}

bool HjSumVanishes(const HjSamples *samples, int count, const HjFormula terms[]) {
  HjGraph graph = samples->graph;
  HjFormula sum = HJ_ZERO;
  for (int i = 0; i < count; i++) {
    // Each term gets a factor 1 of its own, which simplification does not see through.
    if (terms[i] != HJ_ZERO) sum = HjAdd(graph, sum, HjMul(graph, HjParameter(graph, 1), terms[i]));
  }
  return HjSamplesGetSigns(samples, sum) == HJ_SIGN_ZERO;
}

HjFormula HjSamplesFreeze(const HjSamples *samples, HjFormula formula) {
  double values[NUM_POINTS];
  Evaluate(samples, formula, values, NULL);
  int index = 0;
  while (index < NUM_POINTS - 1 && !isfinite(values[index])) index++;

  HjFormula numbers[HJ_MAX_SAMPLED];
  for (int i = 0; i < samples->count; i++) numbers[i] = HjNumber(samples->graph, GetSample(samples, index, i));
  return HjSubstitute(samples->graph, formula, samples->count, samples->variables, numbers);
}

bool HjSplitAffine(const HjSamples *samples, HjFormula formula, int count, const HjFormula variables[],
                   HjFormula slopes[], HjFormula *offset) {
  HjGraph graph = samples->graph;
  // The slopes are taken away from the origin, where a formula such as hypot(u, v)^2 hides its second derivatives.
  HjFormula zeros[HJ_MAX_RANK] = {HJ_ZERO}, ones[HJ_MAX_RANK];
  for (int a = 0; a < HJ_MAX_RANK; a++) ones[a] = HJ_ONE;

  HjFormula affine = *offset = HjSubstitute(graph, formula, count, variables, zeros);
  for (int a = 0; a < count; a++) {
    slopes[a] = HjSubstitute(graph, HjDerivative(graph, formula, variables[a]), count, variables, ones);
    affine = HjAdd(graph, affine, HjMul(graph, slopes[a], variables[a]));
  }
  return HjSumVanishes(samples, 2, (HjFormula[]){formula, HjNegate(graph, affine)});
}
