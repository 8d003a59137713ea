// One uniform axis of a grid, and polynomial interpolation along it.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define HJ_MAX_STENCIL_WIDTH 8

typedef struct {
  double lower, upper; ///< `upper` lies below `lower` on a time axis that runs backward.
  int num_nodes;
  bool is_periodic; ///< If set, `upper` is the same point as `lower` and has no node.
} HjAxis;

/// Lagrange interpolation from `width` consecutive nodes.
typedef struct {
  int first; ///< On a periodic axis the nodes may lie outside it: see HjAxisWrap().
  int width;
  double weights[HJ_MAX_STENCIL_WIDTH];
} HjStencil;

double HjAxisGetSpacing(const HjAxis *axis);
double HjAxisGetCoordinate(const HjAxis *axis, int node);

/// The node of a periodic axis that any integer stands for.
int HjAxisWrap(const HjAxis *axis, int node);

/// Weights for the value at `x` from the nearest `width` nodes, or from all of a shorter axis.
HjStencil HjAxisGetValueStencil(const HjAxis *axis, double x, int width);

/// Weights for the derivative of the same interpolant.
HjStencil HjAxisGetSlopeStencil(const HjAxis *axis, double x, int width);

/// Apply `stencils[count]` to `source[node][inner]`, which gives `target[count][inner]`.
void HjStencilsApply(int count, const HjStencil stencils[], size_t inner, const double source[], double target[]);
