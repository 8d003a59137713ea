#include "result/reader.h"

#include <errno.h>
#include <float.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/h5.h"
#include "io/text.h"
#include "result/pages.h"

typedef struct {
  char *name;
  hid_t dataset;
  uint64_t *checksums; // NULL until a page is read.
} Field;

struct HjReader_ {
  const char *path;
  hid_t file;
  HjOrigin origin;
  char *status;
  int num_fields;
  Field *fields;
  double *nodes[HJ_MAX_AXES];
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
  origin->is_auxiliary = H5Aexists(file, "auxiliary") > 0;
  origin->has_energy = HjH5ReadNumbers(file, "energy", H5T_NATIVE_DOUBLE, 1, &origin->energy);
  if (!ReadInteger(file, "order", &origin->order) || origin->order % 2 != 1 || origin->order > 5)
    return FailAsDamaged(reader, "order", message);
  return true;
}

// Links that lead out of the file are not followed.
static herr_t ListField(hid_t file, const char *name, const H5L_info_t *link, void *context) {
  HjReader reader = context;
  if (link->type != H5L_TYPE_HARD || H5Aexists_by_name(file, name, "checksums", H5P_DEFAULT) <= 0) return 0;
  Field *fields = realloc(reader->fields, (reader->num_fields + 1) * sizeof *fields);
  if (!fields) return -1;
  reader->fields = fields;
  fields[reader->num_fields] = (Field){.name = strdup(name), .dataset = H5Dopen2(file, name, H5P_DEFAULT)};
  return fields[reader->num_fields++].name ? 0 : -1;
}

// A tool that copied the file may have dropped the order of creation.
static bool ListFields(HjReader reader, char message[]) {
  if (H5Literate(reader->file, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, ListField, reader) < 0 && !reader->num_fields)
    H5Literate(reader->file, H5_INDEX_NAME, H5_ITER_INC, NULL, ListField, reader);
  return (!reader->num_fields || reader->fields[reader->num_fields - 1].name) || FailAsDamaged(reader, "/", message);
}

bool HjReaderOpen(const char *path, HjReader *reader, char message[]) {
  *reader = access(path, R_OK) == 0 ? calloc(1, sizeof **reader) : NULL;
  if (!*reader) return HjFail(message, "cannot read %s: %s; check the path", path, strerror(errno));
  const hid_t properties = HjH5CreateAccess();
  (*reader)->path = path;
  (*reader)->file = H5Fopen(path, H5F_ACC_RDONLY, properties);
  H5Pclose(properties);
  return CheckFormat(*reader, message) && ReadOrigin(*reader, message) && ListFields(*reader, message);
}

void HjReaderClose(HjReader *reader) {
  HjReader self = *reader;
  if (!self) return;
  for (int f = 0; f < self->num_fields; f++) {
    H5Dclose(self->fields[f].dataset);
    free(self->fields[f].name);
    free(self->fields[f].checksums);
  }
  free(self->fields);
  for (int d = 0; d < HJ_MAX_AXES; d++) free(self->nodes[d]);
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

bool HjReaderHasDataset(HjReader reader, const char *name) { return H5Lexists(reader->file, name, H5P_DEFAULT) > 0; }

int HjReaderCountFields(HjReader reader) { return reader->num_fields; }

char *HjReaderGetFieldName(HjReader reader, int index) { return reader->fields[index].name; }

static Field *FindField(HjReader reader, const char *name) {
  for (int f = 0; f < reader->num_fields; f++)
    if (strcmp(reader->fields[f].name, name) == 0) return &reader->fields[f];
  return NULL;
}

HjExtremes HjReaderGetExtremes(HjReader reader, const char *name) {
  const Field *field = FindField(reader, name);
  double ends[2];
  const bool is_read = field && HjH5ReadNumbers(field->dataset, "extremes", H5T_NATIVE_DOUBLE, 2, ends);
  return is_read ? (HjExtremes){ends[0], ends[1]} : HJ_NO_EXTREMES;
}

// Fails unless the dataset has `dim` axes.
static bool GetShape(hid_t dataset, int dim, hsize_t shape[]) {
  const hid_t space = H5Dget_space(dataset);
  const bool has_dim = H5Sget_simple_extent_ndims(space) == dim && H5Sget_simple_extent_dims(space, shape, NULL) == dim;
  H5Sclose(space);
  return has_dim;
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

static bool ReadAxis(hid_t scale, HjAxis *axis) {
  hsize_t num_nodes;
  double range[2];
  int is_periodic, turned = 0;
  if (!GetShape(scale, 1, &num_nodes) || !HjH5ReadNumbers(scale, "range", H5T_NATIVE_DOUBLE, 2, range) ||
      !ReadInteger(scale, "periodic", &is_periodic) ||
      (H5Aexists(scale, "poles") && !ReadInteger(scale, "poles", &turned)))
    return false;
  *axis = (HjAxis){
      .num_nodes = (int)num_nodes, .lower = range[0], .upper = range[1], .is_periodic = is_periodic, .turned = turned};
  return num_nodes >= 2 && num_nodes <= INT_MAX / 2 && isfinite(range[1] - range[0]) && range[0] != range[1];
}

// The nodes of a uniform axis follow from its attributes, so its ends show whether those were edited.
static bool HasEnds(hid_t scale, const HjAxis *axis) {
  for (int node = 0; node < axis->num_nodes; node += axis->num_nodes - 1) {
    double stored;
    if (!ReadRange(scale, 1, &(HjBox){.count = {axis->num_nodes}}, node, 1, &stored) ||
        !(fabs(stored - HjAxisGetCoordinate(axis, node)) <= 1e-6 * fabs(HjAxisGetSpacing(axis))))
      return false;
  }
  return true;
}

static bool ReadNodes(hid_t scale, HjAxis *axis, double **nodes) {
  uint64_t checksum;
  if (!*nodes) *nodes = malloc(axis->num_nodes * sizeof **nodes);
  axis->nodes = *nodes;
  return *nodes && H5Dread(scale, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, *nodes) >= 0 &&
         HjH5ReadNumbers(scale, "checksum", H5T_NATIVE_UINT64, 1, &checksum) &&
         checksum == HjChecksumValues(0, axis->num_nodes, *nodes);
}

// Having a checksum for every page shows that a field's shape is not made up.
static bool Prepare(Field *field, const HjLayout *layout) {
  if (!field || field->checksums) return field;
  const HjBox whole = HjLayoutGetBox(layout);
  double num_nodes = 1;
  for (int d = 0; d < layout->dim; d++) num_nodes *= whole.count[d];
  if (num_nodes > 1 / DBL_EPSILON || !HasShape(field->dataset, layout->dim, &whole)) return false;
  const size_t num_pages = HjCountPages(HjLayoutCountNodes(layout));
  uint64_t *checksums = malloc(num_pages * sizeof *checksums);
  if (checksums && HjH5ReadNumbers(field->dataset, "checksums", H5T_NATIVE_UINT64, num_pages, checksums))
    field->checksums = checksums;
  else free(checksums);
  return field->checksums;
}

bool HjReaderGetAxes(HjReader reader, HjLayout *layout, char message[]) {
  for (int d = 0; d < layout->dim; d++) {
    const hid_t scale = H5Dopen2(reader->file, layout->axis_names[d], H5P_DEFAULT);
    const bool is_read = ReadAxis(scale, &layout->axes[d]) &&
                         (H5Aexists(scale, "stretched") ? ReadNodes(scale, &layout->axes[d], &reader->nodes[d])
                                                        : HasEnds(scale, &layout->axes[d]));
    H5Dclose(scale);
    if (!is_read) return FailAsDamaged(reader, layout->axis_names[d], message);
  }
  for (int f = 0; f < layout->num_fields; f++)
    if (!layout->dim || !Prepare(FindField(reader, layout->field_names[f]), layout))
      return FailAsDamaged(reader, layout->field_names[f], message);
  return true;
}

bool HjReaderGetPage(HjReader reader, const HjLayout *layout, int field, size_t page, double values[], char message[]) {
  const HjBox whole = HjLayoutGetBox(layout);
  const size_t num_nodes = HjLayoutCountNodes(layout);
  const size_t offset = page * HJ_PAGE_SIZE, count = PetscMin(HJ_PAGE_SIZE, num_nodes - offset);
  Field *stored = FindField(reader, layout->field_names[field]);
  const bool is_sound = Prepare(stored, layout) &&
                        ReadRange(stored->dataset, layout->dim, &whole, offset, count, values) &&
                        stored->checksums[page] == HjChecksumValues(offset, count, values);
  return is_sound || FailAsDamaged(reader, layout->field_names[field], message);
}
