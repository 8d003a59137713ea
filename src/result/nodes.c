#include "result/nodes.h"

#include <stdlib.h>

#include "io/h5.h"

#define RANK (HJ_NUM_MESH_AXES + 1) // The last axis runs over X, Y and Z.

// A chunk holds one coordinate, so that those which start at the same node of its axis are equal.
typedef struct {
  hid_t dataset;
  HjBox whole, chunk;
} Array;

static hid_t CreateDataset(hid_t file, const Array *array) {
  const int *count = array->chunk.count;
  const hid_t space = HjH5CreateSpace(RANK, &array->whole), creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_chunk(creation, RANK, (hsize_t[]){count[0], count[1], count[2], count[3]});
  H5Pset_deflate(creation, 4);
  H5Pset_obj_track_times(creation, false);
  const hid_t dataset = H5Dcreate2(file, HJ_NODES_DATASET, H5T_IEEE_F64LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Pclose(creation);
  H5Sclose(space);
  return dataset;
}

static bool WriteChunk(const Array *array, const HjBox *box, int axis, const double nodes[], double buffer[]) {
  const size_t inner = HjBoxGetInnerSize(RANK, box, axis);
  for (size_t i = 0; i < HjBoxGetSize(RANK, box); i++)
    buffer[i] = nodes[box->start[axis] + i / inner % box->count[axis]];
  const HjH5Selection selection = HjH5Select(array->dataset, RANK, box);
  const herr_t status =
      H5Dwrite(array->dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT, buffer);
  HjH5SelectionClose(selection);
  return status >= 0 && H5Dflush(array->dataset) >= 0;
}

// Copy the compressed bytes of the chunk at `box` to its equals.
static bool RepeatChunk(const Array *array, const HjBox *box, int axis, void *buffer) {
  hsize_t offset[RANK], size;
  uint32_t filters;
  HjBox places = {0};
  for (int d = 0; d < RANK; d++) {
    offset[d] = box->start[d];
    places.count[d] = d == axis || d == RANK - 1 ? 1 : (array->whole.count[d] - 1) / array->chunk.count[d] + 1;
  }
  bool is_written = H5Dget_chunk_storage_size(array->dataset, offset, &size) >= 0 &&
                    H5Dread_chunk(array->dataset, H5P_DEFAULT, offset, &filters, buffer) >= 0;
  for (size_t k = 1; k < HjBoxGetSize(RANK, &places) && is_written; k++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(RANK, &places, k, index);
    for (int d = 0; d < RANK; d++) offset[d] = box->start[d] + (hsize_t)index[d] * array->chunk.count[d];
    is_written = H5Dwrite_chunk(array->dataset, H5P_DEFAULT, filters, offset, size, buffer) >= 0;
  }
  return is_written;
}

static bool WriteCoordinate(const Array *array, int coordinate, int d, const HjAxis *axis) {
  const size_t capacity = 2 * HjBoxGetSize(RANK, &array->chunk) + 8; // Deflate adds to what it cannot shrink.
  double *nodes = malloc((axis->num_nodes + capacity) * sizeof *nodes);
  if (!nodes) return false;
  HjAxisGetCoordinates(axis, nodes);
  bool is_written = true;
  HjBox box = array->chunk;
  box.start[RANK - 1] = coordinate;
  for (; box.start[d] < axis->num_nodes && is_written; box.start[d] += box.count[d]) {
    box.count[d] = PetscMin(box.count[d], axis->num_nodes - box.start[d]);
    is_written = WriteChunk(array, &box, d, nodes, nodes + axis->num_nodes) &&
                 RepeatChunk(array, &box, d, nodes + axis->num_nodes);
  }
  free(nodes);
  return is_written;
}

void *HjNodesCreateImage(const HjLayout *layout, size_t *size) {
  const HjAxis *axes = &layout->axes[layout->has_time];
  const int num_coordinates = layout->dim - layout->has_time, first = HJ_NUM_MESH_AXES - num_coordinates;
  Array array = {.whole.count = {1, 1, 1, HJ_NUM_MESH_AXES}, .chunk.count = {1, 1, 1, 1}};
  for (int c = 0; c < num_coordinates; c++) {
    array.whole.count[first + c] = axes[c].num_nodes;
    array.chunk.count[first + c] = PetscMin(axes[c].num_nodes, num_coordinates == 2 ? 128 : 32);
  }
  const hid_t file = HjH5CreateInMemory();
  array.dataset = CreateDataset(file, &array);
  bool is_built = true; // A Z that is not written reads as zero.
  for (int c = 0; c < num_coordinates && is_built; c++) is_built = WriteCoordinate(&array, c, first + c, &axes[c]);
  void *image = H5Dclose(array.dataset) >= 0 && is_built ? HjH5CopyImage(file, size) : NULL;
  H5Fclose(file);
  return image;
}
