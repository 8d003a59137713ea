// An HDF5 dataset in memory, of which each rank reads only the tiles that it touches.
#pragma once

#include <hdf5.h>
#include <sys/stat.h>

#include "meshes/grid.h"

enum { HJ_TILE_MARGIN = 5 }; ///< A tile is read with this many samples around it, so that stencils need no other.

typedef struct {
  int dim, count[HJ_MAX_COORDINATES];
  bool is_periodic[HJ_MAX_COORDINATES];
  size_t size, strides[HJ_MAX_COORDINATES];
  double *values; ///< Addresses for all samples. Only those that were read take memory.

  int tile_bits[HJ_MAX_COORDINATES]; ///< A tile has 2^bits samples along each axis.
  size_t num_tiles, tile_strides[HJ_MAX_COORDINATES];
  bool *is_loaded; ///< By tile.
  size_t num_loaded_values;

  hid_t file, dataset;
  struct stat original; ///< The file as it was when it was opened.
  bool has_failed;      ///< Whether any read has, or has found the file changed. Such tiles hold NaN.
} HjArray;

/// Open a numeric dataset with `dim` axes, or say in `message` why not: see HjFail().
/// Release with HjArrayClose(), also after a failure.
/// The dataset's name counts from the root, or from the group whose address is in the root's attribute `link`.
bool HjArrayOpen(const char *path, const char *link, const char *dataset, int dim, const bool is_periodic[],
                 HjArray *array, char message[]);
void HjArrayClose(HjArray *array);

HjBox HjArrayGetTile(const HjArray *array, size_t tile);

/// Read a tile, unless it is there. To keep memory bounded, this may forget all others.
void HjArrayLoad(HjArray *array, size_t tile);

/// Make sure of the samples up to HJ_TILE_MARGIN from the one at `index[dim]`, and give its offset.
static inline size_t HjArrayTouch(HjArray *array, const int index[]) {
  size_t tile = 0, offset = 0;
  for (int axis = 0; axis < array->dim; axis++) {
    tile += (size_t)(index[axis] >> array->tile_bits[axis]) * array->tile_strides[axis];
    offset += (size_t)index[axis] * array->strides[axis];
  }
  if (!array->is_loaded[tile]) HjArrayLoad(array, tile);
  return offset;
}

/// The sample of an axis that any integer stands for.
static inline int HjArrayWrap(const HjArray *array, int axis, int index) {
  const int count = array->count[axis];
  return index >= 0 && index < count ? index : (index % count + count) % count;
}

/// The sizes of the second and fourth differences along an axis, at the sample with this offset and this index on that
/// axis, or as near it as the ends allow. Both are 0 on an axis that is too short.
static inline void HjArrayGetBends(const HjArray *array, size_t offset, int axis, int index, double *second,
                                   double *fourth) {
  const int count = array->count[axis];
  *second = *fourth = 0;
  if (count < 5) return;
  const int centre = array->is_periodic[axis] ? index : PetscMax(2, PetscMin(index, count - 3));
  const double *line = array->values + offset - (size_t)index * array->strides[axis];
  double v[5];
  const bool wraps = centre < 2 || centre > count - 3;
  for (int k = 0; k < 5; k++)
    v[k] = line[(size_t)(wraps ? HjArrayWrap(array, axis, centre + k - 2) : centre + k - 2) * array->strides[axis]];
  *second = fabs(v[1] + v[3] - 2 * v[2]);
  *fourth = fabs(v[0] + v[4] - 4 * (v[1] + v[3]) + 6 * v[2]);
}
