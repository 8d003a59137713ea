#include "io/nodes.h"

#include <stdlib.h>

#include "io/h5.h"

#define CHUNK_LENGTH 256 // Along the coordinate's own axis: what repeats must lie within the reach of deflate.

// One coordinate at every node. Chunks that start at the same node of its own axis are equal.
typedef struct {
  hid_t dataset;
  int axis;
  HjBox whole, chunk;
} Array;

// A sixteenth of the array is compressed at most, unless it is small.
static HjBox ChooseChunk(const HjBox *whole, int axis) {
  HjBox chunk = {0};
  int room = (int)PetscClipInterval(HjBoxGetSize(HJ_NUM_MESH_AXES, whole) / whole->count[axis] / 16, 64, 4096);
  for (int d = HJ_NUM_MESH_AXES - 1; d >= 0; d--) {
    chunk.count[d] = PetscMin(whole->count[d], d == axis ? CHUNK_LENGTH : room);
    if (d != axis) room /= chunk.count[d];
  }
  return chunk;
}

static hid_t CreateDataset(hid_t file, const char *name, const Array *array) {
  const int *count = array->chunk.count;
  const hid_t space = HjH5CreateSpace(HJ_NUM_MESH_AXES, &array->whole), creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(creation, HJ_NUM_MESH_AXES, (hsize_t[]){count[0], count[1], count[2]});
  H5Pset_deflate(creation, 4);
  H5Pset_obj_track_times(creation, false);
  const hid_t dataset = H5Dcreate2(file, name, H5T_IEEE_F64LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Pclose(creation);
  H5Sclose(space);
  return dataset;
}

// Write the first chunk that starts at node `first`, and copy its compressed bytes to the others.
static bool WriteLayer(const Array *array, const double nodes[], int first, double buffer[]) {
  const int axis = array->axis;
  HjBox box = array->chunk, places = {0};
  box.start[axis] = first;
  box.count[axis] = PetscMin(box.count[axis], array->whole.count[axis] - first);
  const size_t size = HjBoxGetSize(HJ_NUM_MESH_AXES, &box), inner = HjBoxGetInnerSize(HJ_NUM_MESH_AXES, &box, axis);
  for (size_t i = 0; i < size; i++) buffer[i] = nodes[first + i / inner % box.count[axis]];
  const HjH5Selection selection = HjH5Select(array->dataset, HJ_NUM_MESH_AXES, &box);
  bool is_written = H5Dwrite(array->dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT, buffer) >= 0;
  HjH5SelectionClose(selection);

  hsize_t offset[HJ_NUM_MESH_AXES] = {0}, num_bytes;
  uint32_t filters;
  offset[axis] = first;
  is_written = is_written && H5Dflush(array->dataset) >= 0 &&
               H5Dget_chunk_storage_size(array->dataset, offset, &num_bytes) >= 0 &&
               H5Dread_chunk(array->dataset, H5P_DEFAULT, offset, &filters, buffer) >= 0;
  for (int d = 0; d < HJ_NUM_MESH_AXES; d++)
    places.count[d] = d == axis ? 1 : (array->whole.count[d] - 1) / array->chunk.count[d] + 1;
  for (size_t k = 1; k < HjBoxGetSize(HJ_NUM_MESH_AXES, &places) && is_written; k++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(HJ_NUM_MESH_AXES, &places, k, index);
    for (int d = 0; d < HJ_NUM_MESH_AXES; d++) offset[d] = box.start[d] + (hsize_t)index[d] * array->chunk.count[d];
    is_written = H5Dwrite_chunk(array->dataset, H5P_DEFAULT, filters, offset, num_bytes, buffer) >= 0;
  }
  return is_written;
}

static bool WriteValues(const Array *array, const HjAxis *axis) {
  // Deflate may add a little to a chunk that it cannot shrink.
  const size_t capacity = 2 * HjBoxGetSize(HJ_NUM_MESH_AXES, &array->chunk) + 8;
  double *nodes = malloc((axis->num_nodes + capacity) * sizeof *nodes);
  bool is_written = nodes;
  if (nodes) HjAxisGetCoordinates(axis, nodes);
  for (int first = 0; first < axis->num_nodes && is_written; first += CHUNK_LENGTH)
    is_written = WriteLayer(array, nodes, first, nodes + axis->num_nodes);
  free(nodes);
  return is_written;
}

void *HjNodesCreateImage(const HjLayout *layout, size_t *size) {
  const HjAxis *axes = &layout->axes[layout->has_time];
  const int num_missing = HJ_NUM_MESH_AXES - (layout->dim - layout->has_time);
  Array array = {0};
  for (int d = 0; d < HJ_NUM_MESH_AXES; d++) array.whole.count[d] = d < num_missing ? 1 : axes[d - num_missing].num_nodes;
  const hid_t file = HjH5CreateInMemory();
  bool is_built = true;
  for (int c = 0; c < HJ_NUM_MESH_AXES && is_built; c++) {
    array.axis = (c + num_missing) % HJ_NUM_MESH_AXES;
    array.chunk = ChooseChunk(&array.whole, array.axis);
    array.dataset = CreateDataset(file, (char[]){"XYZ"[c], '\0'}, &array);
    is_built = array.axis < num_missing || WriteValues(&array, &axes[c]); // What is not written reads as zero.
    is_built = H5Dclose(array.dataset) >= 0 && is_built;
  }
  void *image = is_built ? HjH5CopyImage(file, size) : NULL;
  H5Fclose(file);
  return image;
}
