// The weights of polynomial interpolation. They are inline, so that constant counts and orders unroll them.
#pragma once

#define HJ_MAX_STENCIL_WIDTH 8

/// Multiply a polynomial in x, given by its Taylor coefficients up to `order`, by the `distance` from x to a node.
static inline void HjLagrangeAddRoot(int order, double distance, double taylor[]) {
  for (int n = order; n > 0; n--) taylor[n] = taylor[n] * distance + taylor[n - 1];
  taylor[0] *= distance;
}

/// The weights of `nodes[count]` in the value at `x`, and in the derivative of an `order` below HJ_MAX_STENCIL_WIDTH.
/// Either array may be NULL. NULL for the nodes stands for 0, 1, 2, ...
static inline __attribute__((always_inline)) void
HjLagrangeDifferentiate(int count, const double nodes[], double x, int order, double weights[], double derivatives[]) {
  enum { MOST = HJ_MAX_STENCIL_WIDTH };
  static const double inverse_factorials[MOST] = {1, 1, 1. / 2, 1. / 6, 1. / 24, 1. / 120, 1. / 720, 1. / 5040};
  if (count < 1 || count > MOST || order < 0 || order >= MOST) __builtin_unreachable();
  // A weight is the product of the distances to the nodes before its own, times that of those after it.
  double before[MOST][MOST], product[MOST] = {1}, after[MOST] = {1};
  for (int j = 0; j < count; j++) {
    for (int n = 0; n <= order; n++) before[n][j] = product[n];
    HjLagrangeAddRoot(order, x - (nodes ? nodes[j] : j), product);
  }
  for (int j = count - 1; j >= 0; j--) {
    double scale = nodes ? 1 : ((count - j) % 2 ? 1 : -1) * inverse_factorials[j] * inverse_factorials[count - 1 - j];
    for (int k = 0; nodes && k < count; k++) scale *= k == j ? 1 : nodes[j] - nodes[k];
    if (nodes) scale = 1 / scale;
    double sum = before[order][j] * after[0]; // Leibniz's rule.
    for (int n = 1; n <= order; n++) sum += before[order - n][j] * after[n];
    if (weights) weights[j] = scale * before[0][j] * after[0];
    if (derivatives) derivatives[j] = scale / inverse_factorials[order] * sum;
    HjLagrangeAddRoot(order, x - (nodes ? nodes[j] : j), after);
  }
}

/// The same for the value and, unless `slopes` is NULL, the first derivative.
static inline void HjLagrangeWeigh(int count, const double nodes[], double x, double weights[], double slopes[]) {
  HjLagrangeDifferentiate(count, nodes, x, 1, weights, slopes);
}
