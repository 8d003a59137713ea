#include "meshes/stencil.h"

#include <math.h>

static HjStencil GetStencil(const HjAxis *axis, double x, int width, bool is_slope) {
  HjStencil stencil = {.width = width < axis->num_nodes ? width : axis->num_nodes};
  const double place = HjAxisLocate(axis, x);
  double first = floor(place - 0.5 * stencil.width + 1);
  if (!axis->is_periodic) first = fmax(0, fmin(first, axis->num_nodes - stencil.width));
  stencil.first = (int)first;

  double nodes[HJ_MAX_STENCIL_WIDTH] = {0}, weights[HJ_MAX_STENCIL_WIDTH], slopes[HJ_MAX_STENCIL_WIDTH];
  const double spacing = HjAxisGetSpacing(axis);
  if (HjAxisIsStretched(axis)) {
    for (int j = 0; j < stencil.width; j++) nodes[j] = (HjAxisGetCoordinate(axis, stencil.first + j) - x) / spacing;
    HjLagrangeWeigh(stencil.width, nodes, 0, weights, slopes);
  } else HjLagrangeWeigh(stencil.width, NULL, place - first, weights, slopes);
  for (int j = 0; j < stencil.width; j++) stencil.weights[j] = is_slope ? slopes[j] / spacing : weights[j];
  return stencil;
}

HjStencil HjAxisGetValueStencil(const HjAxis *axis, double x, int width) { return GetStencil(axis, x, width, false); }
HjStencil HjAxisGetSlopeStencil(const HjAxis *axis, double x, int width) { return GetStencil(axis, x, width, true); }

static inline void Apply(int count, const HjStencil stencils[], size_t inner, const double source[], double target[]) {
  for (int j = 0; j < count; j++, target += inner) {
    const HjStencil *stencil = &stencils[j];
    const double *first = source + (size_t)stencil->first * inner;
    if (stencil->width == 1) HjStencilSumLines(1, stencil->weights, inner, first, target);
    else if (stencil->width == HJ_MAX_STENCIL_WIDTH)
      HjStencilSumLines(HJ_MAX_STENCIL_WIDTH, stencil->weights, inner, first, target);
    else HjStencilSumLines(stencil->width, stencil->weights, inner, first, target);
  }
}

void HjStencilsApply(int count, const HjStencil stencils[], size_t outer, int length, size_t inner,
                     const double source[], double target[]) {
  for (size_t o = 0; o < outer; o++, source += length * inner, target += count * inner) {
    if (inner == 1) Apply(count, stencils, 1, source, target);
    else Apply(count, stencils, inner, source, target);
  }
}
