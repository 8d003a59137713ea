// Interpolation within a small block of nodes, along one axis after another.
#pragma once

#include "meshes/stencil.h"
#include "result/layout.h"

#define HJ_FULL_WIDTH 6 ///< The nodes per axis at the fifth order, for which the loops are unrolled.

/// One axis of the block, and the point on it.
typedef struct {
  int count;
  double place; ///< In nodes from the first.
  bool is_stretched;
  double x, nodes[HJ_MAX_STENCIL_WIDTH]; ///< Only if it is stretched.
  double per_spacing;                    ///< Only if it is not.
  double least_kink;                     ///< See HjGetLeastKink().
  bool has_slope;
  double weights[HJ_MAX_STENCIL_WIDTH], slopes[HJ_MAX_STENCIL_WIDTH];
} HjBlockAxis;

/// The fourth difference along an axis below which a field with these extremes counts as smooth. It shrinks as h^2.5:
/// faster than that at a kink, and more slowly than that at a flat point, which six nodes alone cannot tell apart.
double HjGetLeastKink(const HjAxis *axis, HjExtremes extremes);

/// Fill in the weights from all that precedes them.
void HjBlockAxisWeigh(HjBlockAxis *axis);

/// The doubles that HjBlockReduce() needs, for a block of `size` nodes.
size_t HjBlockCountWork(int dim, size_t size);

/// The value at the point, from the nodes' values at the start of `work`, the last axis contiguous. Each axis with a
/// slope sets its entry of `slopes[dim]`. If `is_wary`, each rough line is cut down to its smooth part (see rough.h).
double HjBlockReduce(int dim, const HjBlockAxis axes[], bool is_wary, double work[], double slopes[]);
