// From values to places on the page, and round values to mark along the way.
#pragma once

#include <stdbool.h>

#define HJ_MAX_TICKS 128

typedef struct {
  double lower, upper;
  bool is_log;
  double start, end; ///< The places of `lower` and `upper`.
} HjScale;

typedef struct {
  int count;
  double values[HJ_MAX_TICKS];
  char labels[HJ_MAX_TICKS][48]; ///< Empty for a minor tick.
} HjTicks;

/// Not finite for a value that has no place.
double HjScaleGetPlace(const HjScale *scale, double value);

/// The nearest value whose sums, differences and roundings are still finite.
double HjScaleLimit(const HjScale *scale, double value);

/// Widen a scale at both ends by a share of its length, and give one some length that has none but for round-off.
void HjScalePad(HjScale *scale, double share);

/// The least of 1, 2 and 5 times a power of ten that is at least `length`.
double HjRoundStepUp(double length);

/// About `max_labels` labelled ticks at most. A range from one multiple of pi/2 to another is marked in fractions of
/// pi.
void HjScaleGetTicks(const HjScale *scale, int max_labels, HjTicks *ticks);

/// Add a tick, with the digits that tell multiples of `step` apart, in the notation that suits numbers up to `size`.
/// A `step` of 0 gives a minor tick.
void HjTicksAdd(HjTicks *ticks, double value, double step, double size);
