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

/// Along a stretched axis of a block: the mean spacing over the local one, by HjSide and node.
typedef struct {
  double *near[2]; ///< For the difference to the neighbour.
  double *full[2]; ///< For a difference of the scheme's order. Where it is 0, that to the neighbour takes its place.
} HjSpacings;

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
