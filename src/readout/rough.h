// Lines of nodes whose values may have a kink, or be infinite where no path arrives.
#pragma once

#include <math.h>
#include <stddef.h>

/// Consecutive nodes of a line.
typedef struct {
  int first, count;
} HjLineWindow;

static inline double HjLarger(double a, double b) { return a > b ? a : b; } // Unlike fmax(), it vectorises.

/// At most 0 if one polynomial may pass through `count` values that lie `stride` apart; positive or NaN if it would
/// ring.
///
/// At a kink the fourth differences reach a third of the second; in a wave, only below twelve nodes to its length. They
/// must also exceed `least`. Fewer than five values show no kink.
static inline double HjMeasureRoughness(int count, const double values[], size_t stride, double least) {
  double sum = 0, second = 0, fourth = 0, last = 0, before_last = 0;
  for (int i = 0; i < count; i++) sum += values[i * stride];
  for (int i = 0; i + 2 < count; i++) {
    const double bend = values[i * stride] - 2 * values[(i + 1) * stride] + values[(i + 2) * stride];
    second = HjLarger(fabs(bend), second);
    if (i >= 2) fourth = HjLarger(fabs(before_last - 2 * last + bend), fourth);
    before_last = last;
    last = bend;
  }
  return fourth - HjLarger(0.28 * second, least + 1e-13 * fabs(sum)) + 0 * sum;
}

/// The nodes of a rough line that lie on the same side of its kink as `place`, which is counted in nodes. Beside values
/// that are not finite, the finite ones serve up to the first that is not. Beyond that, the window is one such node.
HjLineWindow HjChooseWindow(int count, const double values[], size_t stride, double place);
