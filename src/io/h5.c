#include "io/h5.h"

#include <stdlib.h>
#include <string.h>

hid_t HjH5CreateAccess(void) {
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  // A result never changes once it has its name, and cluster file systems often refuse locks.
  H5Pset_file_locking(access, false, true);
  return access;
}

hid_t HjH5CreateInMemory(void) {
  const size_t growth = 1 << 16;
  const hid_t access = HjH5CreateAccess(), creation = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_fapl_core(access, growth, false);
  H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED); // Viewers list in this order.
  H5Pset_obj_track_times(creation, false);
  // HDF5 would first load any file of the given name, and none can have this one.
  const hid_t file = H5Fcreate("/", H5F_ACC_TRUNC, creation, access);
  H5Pclose(creation);
  H5Pclose(access);
  return file;
}

// H5Fget_file_image() gives only the size here: in HDF5 1.10 its copy has a wrong superblock checksum.
void *HjH5CopyImage(hid_t file, size_t *size) {
  void *memory_address;
  if (H5Fflush(file, H5F_SCOPE_LOCAL) < 0 || H5Fget_vfd_handle(file, H5P_DEFAULT, &memory_address) < 0) return NULL;
  const ssize_t used = H5Fget_file_image(file, NULL, 0);
  void *image = used > 0 ? malloc(used) : NULL;
  if (!image) return NULL;
  *size = used;
  return memcpy(image, *(void **)memory_address, *size);
}

bool HjH5WriteNumbers(hid_t object, const char *name, hid_t type, size_t count, const void *values) {
  const hid_t space = count == 1 ? H5Screate(H5S_SCALAR) : H5Screate_simple(1, (hsize_t[]){count}, NULL);
  const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  const bool is_written = H5Awrite(attribute, type, values) >= 0;
  H5Sclose(space);
  return H5Aclose(attribute) >= 0 && is_written;
}

static bool ReadAttribute(hid_t attribute, hid_t type, size_t count, void *values) {
  const hid_t space = H5Aget_space(attribute);
  const bool is_read = H5Sget_simple_extent_npoints(space) == (hssize_t)count && H5Aread(attribute, type, values) >= 0;
  H5Sclose(space);
  return is_read;
}

bool HjH5ReadNumbers(hid_t object, const char *name, hid_t type, size_t count, void *values) {
  const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
  const bool is_read = ReadAttribute(attribute, type, count, values);
  H5Aclose(attribute);
  return is_read;
}

// Strings of variable length would live in the global heap, which has no checksum: damage there can crash a reader.
static hid_t CreateTextType(size_t length) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, length + 1);
  H5Tset_cset(type, H5T_CSET_UTF8);
  return type;
}

bool HjH5WriteText(hid_t object, const char *name, const char *text) {
  const hid_t type = CreateTextType(strlen(text));
  const bool is_written = HjH5WriteNumbers(object, name, type, 1, text);
  H5Tclose(type);
  return is_written;
}

char *HjH5ReadText(hid_t object, const char *name) {
  const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
  const size_t length = H5Aget_storage_size(attribute);
  const hid_t type = CreateTextType(length);
  char *text = calloc(length + 1, 1);
  if (text && !ReadAttribute(attribute, type, 1, text)) {
    free(text);
    text = NULL;
  }
  H5Tclose(type);
  H5Aclose(attribute);
  return text;
}

static void Widen(int dim, const int narrow[], hsize_t wide[]) {
  for (int d = 0; d < dim; d++) wide[d] = narrow[d];
}

hid_t HjH5CreateSpace(int dim, const HjBox *box) {
  hsize_t count[HJ_MAX_AXES] = {0};
  Widen(dim, box->count, count);
  return H5Screate_simple(dim, count, NULL);
}

void HjH5SelectIn(hid_t space, int dim, const HjBox *box) {
  hsize_t start[HJ_MAX_AXES], count[HJ_MAX_AXES];
  Widen(dim, box->start, start);
  Widen(dim, box->count, count);
  H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
}

HjH5Selection HjH5Select(hid_t dataset, int dim, const HjBox *box) {
  const HjH5Selection selection = {.memory = HjH5CreateSpace(dim, box), .file = H5Dget_space(dataset)};
  HjH5SelectIn(selection.file, dim, box);
  return selection;
}

void HjH5SelectionClose(HjH5Selection selection) {
  H5Sclose(selection.memory);
  H5Sclose(selection.file);
}

hid_t HjH5CreateDataset(hid_t group, const char *name, int dim, const HjBox *box) {
  const hid_t space = HjH5CreateSpace(dim, box), creation = H5Pcreate(H5P_DATASET_CREATE);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  H5Pset_obj_track_times(creation, false);
  const hid_t dataset = H5Dcreate2(group, name, H5T_IEEE_F64LE, space, H5P_DEFAULT, creation, H5P_DEFAULT);
  H5Pclose(creation);
  H5Sclose(space);
  return dataset;
}
