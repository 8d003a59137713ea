#include "field/array.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/h5.h"
#include "io/text.h"

#define MAX_LOADED_VALUES ((size_t)1 << 26) // Half a gigabyte.
#define CHUNK_CACHE_BYTES ((size_t)1 << 26) // Tiles that share a compressed chunk should not each unpack it.

static bool Reserve(HjArray *array) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (array->values ? MAP_FIXED : 0);
  void *values = mmap(array->values, array->size * sizeof(double), PROT_READ | PROT_WRITE, flags, -1, 0);
  if (values != MAP_FAILED) array->values = values;
  return values != MAP_FAILED;
}

// A tile's rows fill whole pages of memory.
static void PlanTiles(HjArray *array) {
  array->size = array->num_tiles = 1;
  for (int axis = array->dim - 1; axis >= 0; axis--) {
    array->tile_bits[axis] = axis == array->dim - 1 ? 11 : array->dim == 2 ? 7 : array->dim == 3 ? 5 : 4;
    array->strides[axis] = array->size;
    array->tile_strides[axis] = array->num_tiles;
    array->size *= (size_t)array->count[axis];
    array->num_tiles *= (size_t)((array->count[axis] - 1) >> array->tile_bits[axis]) + 1;
  }
}

static bool Inspect(const HjArray *array, struct stat *status) {
  int *descriptor;
  return H5Fget_vfd_handle(array->file, H5P_DEFAULT, (void **)&descriptor) >= 0 && fstat(*descriptor, status) == 0;
}

static bool OpenFile(const char *path, HjArray *array, char message[]) {
  if (access(path, R_OK))
    return HjFail(message, "cannot read %s (%s); check the path, which is relative to the problem file", path,
                  strerror(errno));
  const hid_t properties = HjH5CreateAccess();
  H5Pset_libver_bounds(properties, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST);
  H5Pset_cache(properties, 0, 10007, CHUNK_CACHE_BYTES, 0.75);
  array->file = H5Fopen(path, H5F_ACC_RDONLY, properties);
  H5Pclose(properties);
  return Inspect(array, &array->original) ||
         HjFail(message, "%s is not an HDF5 file, or is damaged; write the array anew, as with h5py", path);
}

static bool ReadShape(const char *path, const char *name, HjArray *array, char message[]) {
  const hid_t type = H5Dget_type(array->dataset), space = H5Dget_space(array->dataset);
  const H5T_class_t class = H5Tget_class(type);
  hsize_t count[H5S_MAX_RANK];
  const int dim = H5Sget_simple_extent_dims(space, count, NULL);
  H5Tclose(type);
  H5Sclose(space);
  if (class != H5T_FLOAT && class != H5T_INTEGER && class != H5T_ENUM) // h5py stores booleans as an enumeration.
    return HjFail(message, "'%s' in %s does not hold real numbers; store it as floats or integers", name, path);
  if (dim != array->dim)
    return HjFail(message,
                  "'%s' in %s has %d %s, but the problem has %d; give it one axis per coordinate, in their order", name,
                  path, dim, dim == 1 ? "axis" : "axes", array->dim);
  double size = 1;
  for (int axis = 0; axis < dim; axis++) {
    size *= (double)count[axis];
    if (count[axis] == 0 || count[axis] > INT_MAX / 2 || size > 0x1p42)
      return HjFail(message, "'%s' in %s is %s; resample it", name, path, count[axis] ? "too large" : "empty");
    array->count[axis] = (int)count[axis];
  }
  return true;
}

static hid_t OpenDataset(hid_t file, const char *link, const char *name) {
  if (!link) return H5Dopen2(file, name, H5P_DEFAULT);
  hobj_ref_t address;
  if (!HjH5ReadNumbers(file, link, H5T_NATIVE_HADDR, 1, &address)) return H5I_INVALID_HID;
  const hid_t group = H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &address);
  const hid_t dataset = H5Dopen2(group, name, H5P_DEFAULT);
  H5Oclose(group);
  return dataset;
}

bool HjArrayOpen(const char *path, const char *link, const char *dataset, int dim, const bool is_periodic[],
                 HjArray *array, char message[]) {
  *array = (HjArray){.dim = dim, .file = H5I_INVALID_HID, .dataset = H5I_INVALID_HID};
  memcpy(array->is_periodic, is_periodic, (size_t)dim * sizeof *is_periodic);
  if (!OpenFile(path, array, message)) return false;
  array->dataset = OpenDataset(array->file, link, dataset);
  if (array->dataset < 0)
    return HjFail(message, "%s has no dataset '%s'; 'h5ls -r' lists those that it has", path, dataset);
  if (!ReadShape(path, dataset, array, message)) return false;
  PlanTiles(array);
  array->is_loaded = calloc(array->num_tiles, sizeof *array->is_loaded);
  return (array->is_loaded && Reserve(array)) ||
         HjFail(message, "'%s' in %s exceeds the limit on virtual memory; raise 'ulimit -v', or resample it", dataset,
                path);
}

void HjArrayClose(HjArray *array) {
  if (array->values) munmap(array->values, array->size * sizeof(double));
  free(array->is_loaded);
  if (array->dataset > 0) H5Dclose(array->dataset);
  if (array->file > 0) H5Fclose(array->file);
  *array = (HjArray){0};
}

HjBox HjArrayGetTile(const HjArray *array, size_t tile) {
  HjBox box = {0};
  for (int axis = 0; axis < array->dim; tile %= array->tile_strides[axis++]) {
    box.start[axis] = (int)(tile / array->tile_strides[axis]) << array->tile_bits[axis];
    box.count[axis] = PetscMin(1 << array->tile_bits[axis], array->count[axis] - box.start[axis]);
  }
  return box;
}

// The part of a tile and its margin inside the array, or across a seam: `part` has a ternary digit per axis.
static HjBox GetPart(const HjArray *array, const HjBox *tile, int part) {
  HjBox box = {0};
  for (int axis = 0; axis < array->dim; axis++, part /= 3) {
    const int count = array->count[axis], turns = part % 3 - 1;
    if (turns && (!array->is_periodic[axis] || tile->count[axis] == count)) continue;
    const int start = tile->start[axis] + turns * count;
    box.start[axis] = PetscMax(start - HJ_TILE_MARGIN, 0);
    box.count[axis] = PetscMax(PetscMin(start + tile->count[axis] + HJ_TILE_MARGIN, count) - box.start[axis], 0);
  }
  return box;
}

static bool IsUnchanged(const HjArray *array) {
  struct stat now;
  const struct stat *then = &array->original;
  return Inspect(array, &now) && now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
         now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
}

static void Read(HjArray *array, const HjBox *box) {
  const hid_t space = H5Dget_space(array->dataset);
  HjH5SelectIn(space, array->dim, box);
  if (H5Dread(array->dataset, H5T_NATIVE_DOUBLE, space, space, H5P_DEFAULT, array->values) < 0 || !IsUnchanged(array)) {
    array->has_failed = true;
    H5Dfill(&(double){NAN}, H5T_NATIVE_DOUBLE, array->values, H5T_NATIVE_DOUBLE, space);
  }
  H5Sclose(space);
  array->num_loaded_values += HjBoxGetSize(array->dim, box);
}

void HjArrayLoad(HjArray *array, size_t tile) {
  if (array->is_loaded[tile]) return;
  if (array->num_loaded_values > MAX_LOADED_VALUES && Reserve(array)) {
    memset(array->is_loaded, 0, array->num_tiles * sizeof *array->is_loaded);
    array->num_loaded_values = 0;
  }
  const HjBox box = HjArrayGetTile(array, tile);
  for (int part = 0; part < PetscPowInt(3, array->dim); part++) {
    const HjBox piece = GetPart(array, &box, part);
    if (HjBoxGetSize(array->dim, &piece)) Read(array, &piece);
  }
  array->is_loaded[tile] = true;
}
