// Polynomial interpolation along one axis.
#pragma once

#include "meshes/axis.h"
#include "meshes/lagrange.h"

/// Lagrange interpolation from `width` consecutive nodes.
typedef struct {
  int first; ///< On a periodic axis the nodes may lie outside it: see HjAxisWrap().
  int width;
  double weights[HJ_MAX_STENCIL_WIDTH];
} HjStencil;

/// Weights for the value at `x` from the nearest `width` nodes, or from all of a shorter axis. They stay on one side of
/// a pole, and so hold up to it for any field in any frame.
HjStencil HjAxisGetValueStencil(const HjAxis *axis, double x, int width);

/// Weights for the derivative of the same interpolant.
HjStencil HjAxisGetSlopeStencil(const HjAxis *axis, double x, int width);

/// Apply `stencils[count]` to `source[outer][length][inner]`, which gives `target[outer][count][inner]`.
void HjStencilsApply(int count, const HjStencil stencils[], size_t outer, int length, size_t inner,
                     const double source[], double target[]);

/// The weighted sum of `width` values that lie `stride` apart. With a constant width it is unrolled.
static inline double HjStencilSum(int width, const double weights[], const double values[], size_t stride) {
  double sum = weights[0] * values[0];
  for (int k = 1; k < width; k++) sum += weights[k] * values[k * stride];
  return sum;
}

/// The same from `source[width][inner]` to `target[inner]`, in a loop that vectorises.
static inline void HjStencilSumLines(int width, const double *restrict weights, size_t inner,
                                     const double *restrict source, double *restrict target) {
  for (size_t i = 0; i < inner; i++) target[i] = HjStencilSum(width, weights, &source[i], inner);
}
