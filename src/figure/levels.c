#include "figure/levels.h"

#include <math.h>
#include <stdlib.h>

#define NUM_BANDS 24      // At most.
#define MAX_SAMPLES 65536 // For the quantiles.
#define SLACK 1e-6        // Of a band: a value that misses an edge by round-off opens no new one.

typedef struct {
  double least, greatest;
  size_t count;
  double *sorted;
} Spread;

static int Compare(const void *a, const void *b) {
  const double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

static bool Survey(const HjSheet *field, bool is_log, Spread *spread) {
  const size_t size = (size_t)field->num_x * field->num_y, stride = size / MAX_SAMPLES + 1;
  *spread = (Spread){.least = INFINITY, .greatest = -INFINITY, .sorted = malloc(MAX_SAMPLES * sizeof(double))};
  if (!spread->sorted) return false;
  for (size_t i = 0, seen = 0; i < size; i++) {
    if (!isfinite(field->values[i]) || (is_log && field->values[i] <= 0)) continue;
    const double value = HjScaleLimit(&(HjScale){.is_log = is_log}, field->values[i]);
    spread->least = fmin(spread->least, value);
    spread->greatest = fmax(spread->greatest, value);
    if (seen++ % stride == 0) spread->sorted[spread->count++] = value;
  }
  if (!spread->count) spread->least = spread->greatest = spread->sorted[spread->count++] = 1;
  qsort(spread->sorted, spread->count, sizeof(double), Compare);
  return true;
}

static double GetQuantile(const Spread *spread, double share) {
  return spread->sorted[lround(share * (double)(spread->count - 1))];
}

static void AddEven(double lower, double upper, HjTicks *edges) {
  const double step = HjRoundStepUp((upper - lower) / NUM_BANDS), label_step = HjRoundStepUp((upper - lower) / 8);
  const double first = floor(lower / step + SLACK), last = ceil(upper / step - SLACK);
  // A step of 2 does not divide one of 5.
  const double labelled = fabs(remainder(label_step, step)) < SLACK * step ? label_step : 2 * step;
  for (int i = 0; i <= last - first; i++) {
    const double value = (first + i) * step;
    const bool is_major = fabs(remainder(first + i, round(labelled / step))) < 0.5;
    HjTicksAdd(edges, value, is_major ? labelled : 0, fmax(fabs(lower), fabs(upper)));
  }
}

// Evenly spaced in asinh((value - centre) / width), and each rounded as far as its distance from the next allows.
static void AddGraded(double lower, double upper, double centre, double width, HjTicks *edges) {
  const int count = NUM_BANDS - 2;
  const double first = asinh((lower - centre) / width), stride = (asinh((upper - centre) / width) - first) / count;
  for (int i = 0; i <= count; i++) {
    const double angle = first + i * stride, step = HjRoundStepUp(0.25 * width * cosh(angle) * fmin(stride, 1));
    const double multiple = (centre + width * sinh(angle)) / step;
    const double value = step * (i == 0       ? floor(multiple + SLACK)
                                 : i == count ? ceil(multiple - SLACK)
                                              : round(multiple));
    if (edges->count && value <= edges->values[edges->count - 1] + SLACK * step) continue;
    HjTicksAdd(edges, value, edges->count % 2 ? 0 : step, fmax(fabs(value), step));
  }
}

static void AddLogarithmic(double lower, double upper, HjTicks *edges) {
  const double decades = log10(upper) - log10(lower);
  if (decades <= 4) {
    AddGraded(lower, upper, 0, 1e-3 * lower, edges);
    return;
  }
  const int per_decade = decades <= 10 ? 2 : 1, stride = (int)ceil(decades / NUM_BANDS);
  const int first = (int)floor(log10(lower) + SLACK) * per_decade, label_stride = decades <= 10 ? 2 : 2 * stride;
  for (int i = first; !edges->count || edges->values[edges->count - 1] < upper * (1 - SLACK); i += stride) {
    const double value = pow(10, (double)i / per_decade);
    HjTicksAdd(edges, value, (i - first) % label_stride ? 0 : value, INFINITY);
  }
}

// Whether the outer hundredths of the area take much of the range.
static bool HasPeaks(const Spread *spread) {
  const double bulk = GetQuantile(spread, 0.99) - GetQuantile(spread, 0.01);
  return spread->greatest - spread->least > 1.4 * bulk && bulk > 1e-9 * fabs(GetQuantile(spread, 0.5));
}

static void AddAroundPeaks(const Spread *spread, HjTicks *edges) {
  const double low = GetQuantile(spread, 0.002), high = GetQuantile(spread, 0.998), reach = 4 * (high - low);
  const double lower = spread->least < low - reach ? low : spread->least;
  const double upper = spread->greatest > high + reach ? high : spread->greatest;
  // The bound keeps the noise on a flat background out of sight.
  const double median = GetQuantile(spread, 0.5), least_width = (upper - lower) / 10000;
  const double width = fmin(median - GetQuantile(spread, 0.2), GetQuantile(spread, 0.8) - median);
  AddGraded(lower, upper, median, fmax(width, least_width), edges);
}

bool HjLevelsChoose(const HjSheet *field, const HjChartAxis *request, HjLevels *levels) {
  Spread spread;
  if (!Survey(field, request->is_log, &spread)) return false;
  const bool is_given = request->lower != request->upper;
  HjScale range = {.lower = is_given ? request->lower : spread.least,
                   .upper = is_given ? request->upper : spread.greatest,
                   .is_log = request->is_log};
  HjScalePad(&range, 0);
  HjTicks *edges = &levels->edges;
  edges->count = 0;
  if (request->is_log) AddLogarithmic(range.lower, range.upper, edges);
  else if (!is_given && HasPeaks(&spread)) AddAroundPeaks(&spread, edges);
  else AddEven(range.lower, range.upper, edges);
  const double *first = edges->values, *last = &edges->values[edges->count - 1];
  levels->has_below = spread.least < first[0] - SLACK * (first[1] - first[0]);
  levels->has_above = spread.greatest > last[0] + SLACK * (last[0] - last[-1]);
  free(spread.sorted);
  return true;
}

HjColour HjLevelsGetColour(const HjLevels *levels, int edge) {
  const int num_bands = levels->edges.count - 1 + levels->has_below + levels->has_above;
  return HjColourGetFromMap(fmin(fmax((edge + levels->has_below) / fmax(num_bands - 1, 1), 0), 1));
}
