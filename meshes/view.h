// A block's values together with those just beyond its sides. The library and the kernels share this file.
#pragma once

#include <stddef.h>

#include "base/sizes.h"

/// The planes beyond one side, in increasing order. With the block as [component][outer][count[axis]][inner], the
/// value in plane k is at `values[component * component_stride + outer * outer_stride + k * inner size + inner]`.
typedef struct {
  const double *values;
  size_t component_stride, outer_stride;
} HjPlanes;

typedef struct {
  const double *values; ///< Shape [component][size].
  size_t size;
  int count[HJ_MAX_AXES];
  size_t inner[HJ_MAX_AXES]; ///< The distance between neighbours along each axis.
  int width;                 ///< The number of planes on each side.
  HjPlanes beyond[HJ_MAX_AXES][2];
} HjView;

/// The stencil of each node of a block along a stretched axis. Lengths are in units of the node's mean distance to its
/// two neighbours, so that on even nodes all entries but the ideal weights are 1.
typedef struct {
  double *entries; ///< Shape [HJ_NUM_SPACINGS][count].
  size_t count;
  double *ring_damping; ///< Of a polar axis, stretched or not, shape [count]: see solvers/stencils/rings.h.
} HjSpacings;

enum {
  HJ_SIDE_GAP,                         ///< The distance to the neighbour.
  HJ_SIDE_DENSITY,                     ///< The axis's mean spacing over that distance.
  HJ_SIDE_WEIGHTS,                     ///< Four factors for the weights of the second to the fifth difference.
  HJ_SIDE_IDEAL = HJ_SIDE_WEIGHTS + 4, ///< WENO's three ideal weights, from this side on.
  HJ_SIDE_SIZE = HJ_SIDE_IDEAL + 3
};

#define HJ_SPACING_SIDE(side, entry) ((side)*HJ_SIDE_SIZE + (entry))

/// One over the mean spacing under the n-th difference from node k of the stencil on, for n from 1 to 5.
#define HJ_SPACING_DIVISOR(n, k) (2 * HJ_SIDE_SIZE + ((n)-1) * 2 * HJ_HALO_WIDTH + (k))
#define HJ_NUM_SPACINGS HJ_SPACING_DIVISOR(6, 0)

/// The address of the value `step` nodes along an axis from the node at `offset`, whose index there is `index`.
static inline const double *HjViewLocate(const HjView *view, int component, size_t offset, int axis, int index,
                                         int step) {
  const size_t inner = view->inner[axis];
  const int count = view->count[axis], target = index + step;
  if (target >= 0 && target < count)
    return view->values + (size_t)component * view->size + offset + (ptrdiff_t)step * (ptrdiff_t)inner;
  const HjPlanes *planes = &view->beyond[axis][target < 0 ? HJ_LOWER : HJ_UPPER];
  const size_t plane = (size_t)(target < 0 ? target + view->width : target - count);
  return planes->values + (size_t)component * planes->component_stride +
         offset / (inner * (size_t)count) * planes->outer_stride + plane * inner + offset % inner;
}
