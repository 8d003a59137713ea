#include "readout/block.h"

#include <stdint.h>

#include "readout/rough.h"

// The lines along the first remaining axis become single values. Each array has the shape [count][inner] before, and
// [inner] after: the values, then the slopes along the axes that are done.
typedef struct {
  const HjBlockAxis *axis;
  size_t inner;
  int num_arrays;
  const double *sources;
  double *targets; // With one more array if the axis has a slope.
} Step;

typedef struct {
  double weights[HJ_MAX_STENCIL_WIDTH], slopes[HJ_MAX_STENCIL_WIDTH];
} Weights;

static inline void Weigh(const HjBlockAxis *axis, HjLineWindow window, double weights[], double slopes[]) {
  if (axis->is_stretched) HjLagrangeWeigh(window.count, &axis->nodes[window.first], axis->x, weights, slopes);
  else if (!axis->has_slope) HjLagrangeWeigh(window.count, NULL, axis->place - window.first, weights, NULL);
  else {
    HjLagrangeWeigh(window.count, NULL, axis->place - window.first, weights, slopes);
    for (int k = 0; k < window.count; k++) slopes[k] *= axis->per_spacing;
  }
}

double HjGetLeastKink(const HjAxis *axis, HjExtremes extremes) {
  return 25 * fmax(extremes.greatest - extremes.least, 0) / pow(axis->num_nodes, 2.5);
}

void HjBlockAxisWeigh(HjBlockAxis *axis) {
  if (axis->count == HJ_FULL_WIDTH) Weigh(axis, (HjLineWindow){0, HJ_FULL_WIDTH}, axis->weights, axis->slopes);
  else Weigh(axis, (HjLineWindow){0, axis->count}, axis->weights, axis->slopes);
}

// Every step that adds an array at least halves their length.
size_t HjBlockCountWork(int dim, size_t size) { return (dim + 2) * size; }

static inline void Measure(int count, double least, size_t inner, const double *restrict source,
                           double *restrict roughness) {
  for (size_t i = 0; i < inner; i++) roughness[i] = HjMeasureRoughness(count, &source[i], inner, least);
}

// The slopes take the same nodes as the values, so that all belong to one side of a kink.
static inline void Mend(int count, const Step *step, int first, size_t i, const Weights *window) {
  const size_t inner = step->inner;
  const double *line = &step->sources[first * inner + i];
  for (int a = 0; a < step->num_arrays; a++)
    step->targets[a * inner + i] = HjStencilSum(count, window->weights, &line[a * inner * step->axis->count], inner);
  if (step->axis->has_slope)
    step->targets[step->num_arrays * inner + i] = HjStencilSum(count, window->slopes, line, inner);
}

// Uneven nodes can make a smooth line look rough. Its polynomial at even ones tells.
static bool IsSmoothWhenEven(const HjBlockAxis *axis, const double values[], size_t stride) {
  double even[HJ_MAX_STENCIL_WIDTH], weights[HJ_MAX_STENCIL_WIDTH];
  const double spacing = (axis->nodes[axis->count - 1] - axis->nodes[0]) / (axis->count - 1);
  for (int k = 0; k < axis->count; k++) {
    HjLagrangeWeigh(axis->count, axis->nodes, axis->nodes[0] + k * spacing, weights, NULL);
    even[k] = HjStencilSum(axis->count, weights, values, stride);
  }
  return HjMeasureRoughness(axis->count, even, 1, axis->least_kink) <= 0;
}

static void MendRoughLines(const Step *step, const double roughness[]) {
  const size_t inner = step->inner, count = step->axis->count;
  Weights known[HJ_MAX_STENCIL_WIDTH * HJ_MAX_STENCIL_WIDTH];
  uint64_t is_known = 0;
  for (size_t i = 0; i < inner; i++) {
    if (roughness[i] <= 0) continue;
    if (step->axis->is_stretched && count > 1 && IsSmoothWhenEven(step->axis, &step->sources[i], inner)) continue;
    const HjLineWindow window = HjChooseWindow((int)count, &step->sources[i], inner, step->axis->place);
    const int key = window.first * HJ_MAX_STENCIL_WIDTH + window.count - 1;
    if (!(is_known >> key & 1)) Weigh(step->axis, window, known[key].weights, known[key].slopes);
    is_known |= UINT64_C(1) << key;
    Mend(window.count, step, window.first, i, &known[key]);
  }
}

static inline void Take(int count, const Step *step, bool is_wary) {
  const size_t inner = step->inner;
  double *next = step->targets;
  for (int a = 0; a < step->num_arrays; a++, next += inner)
    HjStencilSumLines(count, step->axis->weights, inner, &step->sources[a * inner * count], next);
  if (step->axis->has_slope) {
    HjStencilSumLines(count, step->axis->slopes, inner, step->sources, next);
    next += inner;
  }
  if (!is_wary) return;
  Measure(count, step->axis->least_kink, inner, step->sources, next);
  MendRoughLines(step, next);
}

double HjBlockReduce(int dim, const HjBlockAxis axes[], bool is_wary, double work[], double slopes[]) {
  Step step = {.inner = 1, .num_arrays = 1, .sources = work};
  for (int d = 0; d < dim; d++) step.inner *= axes[d].count;
  step.targets = work + step.inner;
  for (step.axis = axes; step.axis < axes + dim; step.axis++) {
    if (step.axis->count == 1) continue;
    step.inner /= step.axis->count;
    if (step.axis->count == HJ_FULL_WIDTH) Take(HJ_FULL_WIDTH, &step, is_wary);
    else Take(step.axis->count, &step, is_wary);
    step.num_arrays += step.axis->has_slope;
    step.sources = step.targets;
    step.targets += step.num_arrays * step.inner;
  }
  for (int d = 0, a = 1; d < dim; d++)
    if (axes[d].has_slope) slopes[d] = step.sources[a++];
  return step.sources[0];
}
