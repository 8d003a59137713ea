#include "meshes/axis.h"

#include <math.h>

double HjAxisGetSpacing(const HjAxis *axis) {
  return (axis->upper - axis->lower) / (axis->is_periodic ? axis->num_nodes : axis->num_nodes - 1);
}

double HjAxisGetCoordinate(const HjAxis *axis, int node) {
  // Measured from the nearer end, so that both ends are exact and a symmetric range gives symmetric nodes.
  const int num_cells = axis->is_periodic ? axis->num_nodes : axis->num_nodes - 1;
  const double length = axis->upper - axis->lower;
  if (node <= num_cells / 2) return axis->lower + length * ((double)node / num_cells);
  return axis->upper - length * ((double)(num_cells - node) / num_cells);
}

int HjAxisWrap(const HjAxis *axis, int node) { return (node % axis->num_nodes + axis->num_nodes) % axis->num_nodes; }

// Choose the nodes, and give the place of `x` in spacings from the first of them.
static HjStencil Place(const HjAxis *axis, double x, int width, double *place) {
  HjStencil stencil = {.width = width < axis->num_nodes ? width : axis->num_nodes};
  const double node = (x - axis->lower) / HjAxisGetSpacing(axis);
  double first = floor(node - 0.5 * stencil.width + 1);
  if (!axis->is_periodic) first = fmax(0, fmin(first, axis->num_nodes - stencil.width));
  stencil.first = (int)first;
  *place = node - first;
  return stencil;
}

// The Lagrange polynomial of node `j`, without the factor of node `skipped`.
static double Lagrange(int width, int j, int skipped, double place) {
  double numerator = 1, denominator = 1;
  for (int k = 0; k < width; k++) {
    if (k == j) continue;
    if (k != skipped) numerator *= place - k;
    denominator *= j - k;
  }
  return numerator / denominator;
}

HjStencil HjAxisGetValueStencil(const HjAxis *axis, double x, int width) {
  double place;
  HjStencil stencil = Place(axis, x, width, &place);
  for (int j = 0; j < stencil.width; j++) stencil.weights[j] = Lagrange(stencil.width, j, j, place);
  return stencil;
}

HjStencil HjAxisGetSlopeStencil(const HjAxis *axis, double x, int width) {
  double place;
  HjStencil stencil = Place(axis, x, width, &place);
  for (int j = 0; j < stencil.width; j++)
    for (int k = 0; k < stencil.width; k++)
      if (k != j) stencil.weights[j] += Lagrange(stencil.width, j, k, place) / HjAxisGetSpacing(axis);
  return stencil;
}

// With a constant width the sum is unrolled, and the loop over `inner` vectorises.
static inline void Combine(int width, const double weights[], size_t inner, const double *restrict source,
                           double *restrict target) {
  for (size_t i = 0; i < inner; i++) {
    double sum = weights[0] * source[i];
    for (int k = 1; k < width; k++) sum += weights[k] * source[(size_t)k * inner + i];
    target[i] = sum;
  }
}

static inline void Apply(int count, const HjStencil stencils[], size_t inner, const double source[], double target[]) {
  for (int j = 0; j < count; j++, target += inner) {
    const HjStencil *stencil = &stencils[j];
    const double *first = source + (size_t)stencil->first * inner;
    if (stencil->width == 1) Combine(1, stencil->weights, inner, first, target);
    else if (stencil->width == HJ_MAX_STENCIL_WIDTH)
      Combine(HJ_MAX_STENCIL_WIDTH, stencil->weights, inner, first, target);
    else Combine(stencil->width, stencil->weights, inner, first, target);
  }
}

void HjStencilsApply(int count, const HjStencil stencils[], size_t inner, const double source[], double target[]) {
  if (inner == 1) Apply(count, stencils, 1, source, target);
  else Apply(count, stencils, inner, source, target);
}
