// The weights of polynomial interpolation. They are inline, so that a constant count unrolls them.
#pragma once

#include "meshes/axis.h"

/// The `weights[count]` for the value at `x` from `nodes[count]`, and unless `slopes` is NULL those for the derivative.
/// NULL stands for the nodes 0, 1, 2, ...
static inline void HjLagrangeWeigh(int count, const double nodes[], double x, double weights[], double slopes[]) {
  static const double inverse_factorials[HJ_MAX_STENCIL_WIDTH] = {1,        1,         1. / 2,    1. / 6,
                                                                  1. / 24., 1. / 120., 1. / 720., 1. / 5040.};
  if (count < 1 || count > HJ_MAX_STENCIL_WIDTH) __builtin_unreachable();
  // A weight is the product of the distances to the nodes before its own, times that of those after it.
  double before[HJ_MAX_STENCIL_WIDTH], before_slopes[HJ_MAX_STENCIL_WIDTH], product = 1, slope = 0;
  for (int j = 0; j < count; j++) {
    const double distance = x - (nodes ? nodes[j] : j);
    before[j] = product;
    before_slopes[j] = slope;
    slope = slope * distance + product;
    product *= distance;
  }
  product = 1;
  slope = 0;
  for (int j = count - 1; j >= 0; j--) {
    double scale = nodes ? 1 : ((count - j) % 2 ? 1 : -1) * inverse_factorials[j] * inverse_factorials[count - 1 - j];
    for (int k = 0; nodes && k < count; k++) scale *= k == j ? 1 : nodes[j] - nodes[k];
    if (nodes) scale = 1 / scale;
    weights[j] = scale * before[j] * product;
    if (slopes) slopes[j] = scale * (before_slopes[j] * product + before[j] * slope);
    const double distance = x - (nodes ? nodes[j] : j);
    slope = slope * distance + product;
    product *= distance;
  }
}
