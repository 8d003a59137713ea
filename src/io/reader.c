#include "io/reader.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/checksum.h"
#include "io/h5.h"
#include "io/text.h"

struct HjReader_ {
  const char *path;
  hid_t file;
  HjOrigin origin;
  char *status;
};

static bool FailAsDamaged(HjReader reader, const char *part, char message[]) {
  return HjFail(message, "%s is damaged or was edited: '%s' is not as it was written; restore a copy or solve again",
                reader->path, part);
}

static bool ReadInteger(hid_t object, const char *name, int *value) {
  return HjH5ReadNumbers(object, name, H5T_NATIVE_INT, 1, value);
}

static bool CheckFormat(HjReader reader, char message[]) {
  char *program = HjH5ReadText(reader->file, "program");
  const bool is_ours = program && strcmp(program, "hamjac") == 0;
  free(program);
  int version;
  if (!is_ours || !ReadInteger(reader->file, "format_version", &version))
    return HjFail(message, "%s is not a hamjac result, or is damaged; give a file that 'hamjac solve' wrote",
                  reader->path);
  if (version > HJ_FORMAT_VERSION)
    return HjFail(message, "%s has format version %d, and this hamjac reads up to version %d; use a newer hamjac",
                  reader->path, version, HJ_FORMAT_VERSION);
  reader->status = HjH5ReadText(reader->file, "status");
  if (!reader->status)
    return HjFail(message, "%s has no status: the run that wrote it did not finish; solve again", reader->path);
  return true;
}

static bool ReadOrigin(HjReader reader, char message[]) {
  const hid_t file = reader->file;
  HjOrigin *origin = &reader->origin;
  origin->problem = HjH5ReadText(file, "problem");
  origin->parameters = HjH5ReadText(file, "parameters");
  uint64_t checksum;
  if (!origin->problem || !origin->parameters ||
      !HjH5ReadNumbers(file, "problem_checksum", H5T_NATIVE_UINT64, 1, &checksum) ||
      checksum != HjChecksumOrigin(origin))
    return FailAsDamaged(reader, "problem", message);

  origin->options = HjH5ReadText(file, "options");
  int is_spacetime;
  if (!origin->options || !ReadInteger(file, "spacetime", &is_spacetime))
    return FailAsDamaged(reader, "options", message);
  origin->is_spacetime = is_spacetime;
  if (!ReadInteger(file, "order", &origin->order) || origin->order < 1 || origin->order >= HJ_MAX_STENCIL_WIDTH)
    return FailAsDamaged(reader, "order", message);
  return true;
}

bool HjReaderOpen(const char *path, HjReader *reader, char message[]) {
  *reader = access(path, R_OK) == 0 ? calloc(1, sizeof **reader) : NULL;
  if (!*reader) return HjFail(message, "cannot read %s: %s; check the path", path, strerror(errno));
  const hid_t properties = HjH5CreateAccess();
  (*reader)->path = path;
  (*reader)->file = H5Fopen(path, H5F_ACC_RDONLY, properties);
  H5Pclose(properties);
  return CheckFormat(*reader, message) && ReadOrigin(*reader, message);
}

void HjReaderClose(HjReader *reader) {
  HjReader self = *reader;
  if (!self) return;
  H5Fclose(self->file);
  free((char *)self->origin.problem);
  free((char *)self->origin.parameters);
  free((char *)self->origin.options);
  free(self->status);
  free(self);
  *reader = NULL;
}

const HjOrigin *HjReaderGetOrigin(HjReader reader) { return &reader->origin; }

const char *HjReaderGetStatus(HjReader reader) { return reader->status; }

// Fails unless the dataset has `dim` axes.
static bool GetShape(hid_t dataset, int dim, hsize_t shape[]) {
  const hid_t space = H5Dget_space(dataset);
  const bool has_dim = H5Sget_simple_extent_ndims(space) == dim && H5Sget_simple_extent_dims(space, shape, NULL) == dim;
  H5Sclose(space);
  return has_dim;
}

static bool ReadAxis(hid_t scale, HjAxis *axis) {
  hsize_t num_nodes;
  double range[2];
  int is_periodic;
  if (!GetShape(scale, 1, &num_nodes) || !HjH5ReadNumbers(scale, "range", H5T_NATIVE_DOUBLE, 2, range) ||
      !ReadInteger(scale, "periodic", &is_periodic))
    return false;
  *axis = (HjAxis){.num_nodes = (int)num_nodes, .lower = range[0], .upper = range[1], .is_periodic = is_periodic};
  return num_nodes >= 1 && num_nodes <= INT_MAX && isfinite(range[1] - range[0]) && range[0] != range[1];
}

bool HjReaderGetAxes(HjReader reader, HjLayout *layout, char message[]) {
  for (int d = 0; d < layout->dim; d++) {
    const hid_t scale = H5Dopen2(reader->file, layout->axis_names[d], H5P_DEFAULT);
    const bool is_read = ReadAxis(scale, &layout->axes[d]);
    H5Dclose(scale);
    if (!is_read) return FailAsDamaged(reader, layout->axis_names[d], message);
  }
  return true;
}

static bool HasShape(hid_t dataset, int dim, const HjBox *whole) {
  hsize_t shape[HJ_MAX_AXES];
  if (!GetShape(dataset, dim, shape)) return false;
  for (int d = 0; d < dim; d++)
    if (shape[d] != (hsize_t)whole->count[d]) return false;
  return true;
}

static bool ReadRange(hid_t dataset, int dim, const HjBox *whole, size_t offset, size_t count, double values[]) {
  bool is_read = true;
  for (size_t done = 0; done < count && is_read;) {
    const HjBox run = HjBoxGetRun(dim, whole, offset + done, count - done);
    const HjH5Selection selection = HjH5Select(dataset, dim, &run);
    is_read = H5Dread(dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, H5P_DEFAULT, &values[done]) >= 0;
    HjH5SelectionClose(selection);
    done += HjBoxGetSize(dim, &run);
  }
  return is_read;
}

static bool HasChecksum(hid_t dataset, size_t num_pages, size_t page, uint64_t checksum) {
  uint64_t *stored = malloc(num_pages * sizeof *stored);
  const bool is_equal =
      stored && HjH5ReadNumbers(dataset, "checksums", H5T_NATIVE_UINT64, num_pages, stored) && stored[page] == checksum;
  free(stored);
  return is_equal;
}

bool HjReaderGetPage(HjReader reader, const HjLayout *layout, int field, size_t page, double values[], char message[]) {
  const HjBox whole = HjLayoutGetBox(layout);
  const size_t num_nodes = HjLayoutCountNodes(layout);
  const size_t offset = page * HJ_PAGE_SIZE, count = PetscMin(HJ_PAGE_SIZE, num_nodes - offset);
  const hid_t dataset = H5Dopen2(reader->file, layout->field_names[field], H5P_DEFAULT);
  const bool is_sound = HasShape(dataset, layout->dim, &whole) &&
                        ReadRange(dataset, layout->dim, &whole, offset, count, values) &&
                        HasChecksum(dataset, HjCountPages(num_nodes), page, HjChecksumValues(offset, count, values));
  H5Dclose(dataset);
  return is_sound || FailAsDamaged(reader, layout->field_names[field], message);
}
