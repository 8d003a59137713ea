// The two real branches of Lambert's W, the inverse of w exp(w). The library and the kernels share this file.
#pragma once

#include <math.h>

#define HJ_LAMBERT_NEAR_BRANCH (-0.25) ///< Below it, both branches are found from their distance to x = -1/e.

/// Solve for u = w + 1, whose equation u exp(u) - expm1(u) = e x + 1 loses no digits at the branch point.
/// `side` is the sign of u.
static inline double HjLambertNearBranch(double x, double side) {
  const double e = 2.718281828459045, inverse_e = 0.36787944117144233, inverse_e_rest = -1.2428753672788363e-17;
  const double height = e * ((x + inverse_e) + inverse_e_rest);
  // Rounding puts -exp(-1), and w exp(w) for w near -1, just outside the domain.
  if (height <= 0) return height > -5e-16 ? -1 : NAN;
  const double p = side * sqrt(2 * height);
  double u = p * (1 + p * (-1.0 / 3 + p * 11.0 / 72));
  for (int halley_step = 0; halley_step < 3; halley_step++) {
    const double growth = expm1(u), slope = u * (growth + 1);
    const double newton = (slope - growth - height) / slope;
    u -= newton / (1 - newton * (1 + u) / (2 * u));
  }
  return u - 1;
}

/// Define a fourth-order step (Fritsch, Shafer and Crowley) from w, whose defect is log(x/w) - w, on numbers or
/// vectors.
#define HJ_DEFINE_LAMBERT_STEP(name, Type)                                                                             \
  static inline Type name(Type w, Type defect) {                                                                       \
    const Type q = 2 * (1 + w) * (1 + w + 2 * defect / 3);                                                             \
    return w + w * defect / (1 + w) * (q - defect) / (q - 2 * defect);                                                 \
  }
HJ_DEFINE_LAMBERT_STEP(HjLambertImprove, double)

/// The branch with w >= -1, for x >= -1/e; NaN elsewhere.
static inline double HjLambertW(double x) {
  if (x < HJ_LAMBERT_NEAR_BRANCH) return HjLambertNearBranch(x, 1);
  if (x == 0 || !isfinite(x)) return x;
  const double logarithm = log1p(x);
  double w = logarithm * (1 - log1p(logarithm) / (2 + logarithm));
  for (int step = 0; step < 2; step++) w = HjLambertImprove(w, log(x / w) - w);
  return w;
}

/// The branch with w <= -1, for -1/e <= x <= 0; NaN elsewhere.
static inline double HjLambertWLower(double x) {
  if (x < HJ_LAMBERT_NEAR_BRANCH) return HjLambertNearBranch(x, -1);
  if (x == 0) return -INFINITY;
  const double logarithm = log(-x), iterated = log(-logarithm);
  double w = logarithm - iterated + iterated / logarithm;
  for (int step = 0; step < 2; step++) w = HjLambertImprove(w, (logarithm - w) - log(-w));
  return w;
}
