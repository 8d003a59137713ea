#include "field/field.h"

#include "field/interpolation.h"
#include "io/checksum.h"
#include "io/h5.h"
#include "io/text.h"

enum { SPARE_BYTES_PER_COPY = 16384 };

// Copies lie in a group that no link leads to, so that the root of a result holds only what scripts expect there. This
// attribute of the root has its address.
#define GROUP_ADDRESS "fields_address"

// What a pass over the samples finds. Each number is a maximum.
typedef struct {
  union {
    struct {
      double negated_least, greatest, second, fourth;
    };
    double maxima[4];
  };
  uint64_t checksum;
} Survey;

// The tiles from `*first` to before `*end` are this rank's to check and to copy.
static void GetShare(MPI_Comm comm, const HjArray *array, size_t *first, size_t *end) {
  int rank, num_ranks;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &num_ranks);
  *first = array->num_tiles * (size_t)rank / (size_t)num_ranks;
  *end = array->num_tiles * (size_t)(rank + 1) / (size_t)num_ranks;
}

static bool FailAtSample(HjField field, const int index[], double value, char message[]) {
  char list[HJ_MAX_COORDINATES * 16] = "";
  HjAppendIntegers(list, sizeof list, field->array.dim, index, ", ");
  return HjFail(
      message,
      "the sample [%s] in %s is %s, and all must be finite; fill it in, and mark holes in a field of their own", list,
      field->path, isnan(value) ? "NaN" : "infinite");
}

static bool SurveyTile(HjField field, size_t tile, Survey *survey, char message[]) {
  HjArray *array = &field->array;
  const HjBox box = HjArrayGetTile(array, tile);
  const int last = array->dim - 1, length = box.count[last];
  for (size_t row = 0; row < HjBoxGetSize(array->dim, &box); row += (size_t)length) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(array->dim, &box, row, index);
    size_t offset = HjArrayTouch(array, index);
    if (array->has_failed)
      return HjFail(message, "the samples in %s cannot be read; it is damaged, or needs a filter that HDF5 lacks here",
                    field->path);
    survey->checksum += HjChecksumValues(offset, (size_t)length, array->values + offset);
    for (int i = 0; i < length; i++, offset++, index[last]++) {
      const double value = array->values[offset];
      if (!isfinite(value)) return FailAtSample(field, index, value, message);
      survey->negated_least = PetscMax(survey->negated_least, -value);
      survey->greatest = PetscMax(survey->greatest, value);
      for (int axis = 0; axis < array->dim; axis++) {
        double second, fourth;
        HjArrayGetBends(array, offset, axis, index[axis], &second, &fourth);
        survey->second = PetscMax(survey->second, second);
        survey->fourth = PetscMax(survey->fourth, fourth);
      }
    }
  }
  return true;
}

static PetscErrorCode Share(MPI_Comm comm, const HjFieldOrigin *origin, PetscErrorCode code, const char *cause) {
  char message[HJ_MESSAGE_SIZE] = "";
  if (*cause && origin->dataset) HjFail(message, "%s: field %s: %s", origin->place, origin->name, cause);
  else if (*cause)
    HjFail(message, "the copy of the field %s in %s is missing or damaged; restore that file, or solve again",
           origin->name, origin->path);
  return HjErrorShare(comm, origin->dataset ? code : HJ_ERROR_FILE, message);
}

static PetscErrorCode OpenArray(MPI_Comm comm, const HjFieldOrigin *origin, int dim, HjField field) {
  PetscFunctionBeginUser;
  char cause[HJ_MESSAGE_SIZE] = "";
  bool is_periodic[HJ_MAX_COORDINATES];
  for (int axis = 0; axis < dim; axis++) is_periodic[axis] = field->axes[axis].is_periodic;
  HjArrayOpen(origin->path, origin->dataset ? NULL : GROUP_ADDRESS, origin->dataset ? origin->dataset : origin->name,
              dim, is_periodic, &field->array, cause);
  PetscCall(Share(comm, origin, HJ_ERROR_INPUT, cause));
  for (int axis = 0; axis < dim; axis++)
    field->inverse_spacing[axis] =
        (field->array.count[axis] - !is_periodic[axis]) / (field->axes[axis].upper - field->axes[axis].lower);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SurveyArray(MPI_Comm comm, const HjFieldOrigin *origin, HjField field) {
  PetscFunctionBeginUser;
  char cause[HJ_MESSAGE_SIZE] = "";
  Survey survey = {.negated_least = -INFINITY, .greatest = -INFINITY};
  size_t tile, end;
  GetShare(comm, &field->array, &tile, &end);
  while (tile < end && SurveyTile(field, tile, &survey, cause)) tile++;
  PetscCall(Share(comm, origin, HJ_ERROR_FILE, field->array.has_failed ? cause : ""));
  PetscCall(Share(comm, origin, HJ_ERROR_INPUT, cause));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, survey.maxima, 4, MPI_DOUBLE, MPI_MAX, comm));
  PetscCallMPI(MPI_Allreduce(&survey.checksum, &field->checksum, 1, MPI_UINT64_T, MPI_SUM, comm));
  for (int axis = 0; axis < field->array.dim; axis++)
    field->checksum += HjChecksumValues(field->array.size + (size_t)axis, 1, &(double){field->array.count[axis]});

  // A smooth peak may lie between samples. Any jump that is worth the name leaves no room for that.
  const double slack = field->array.dim * fmax(0, survey.second - survey.fourth) / 2;
  field->range[HJ_LOWER] = -survey.negated_least - slack;
  field->range[HJ_UPPER] = survey.greatest + slack;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFieldOpen(MPI_Comm comm, const HjFieldOrigin *origin, int dim, const HjFieldAxis axes[],
                           HjField *field) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(field));
  HjField self = *field;
  PetscCall(PetscStrallocpy(origin->name, &self->name));
  PetscCall(PetscStrallocpy(origin->path, &self->path));
  self->is_copy = !origin->dataset;
  PetscCall(PetscArraycpy(self->axes, axes, dim));
  PetscCall(OpenArray(comm, origin, dim, self));
  PetscCall(SurveyArray(comm, origin, self));
  uint64_t expected;
  const bool is_sound =
      origin->dataset ||
      (HjH5ReadNumbers(self->array.dataset, "checksum", H5T_NATIVE_UINT64, 1, &expected) && expected == self->checksum);
  PetscCall(Share(comm, origin, HJ_ERROR_FILE, is_sound ? "" : "its checksum is wrong"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFieldDestroy(HjField *field) {
  PetscFunctionBeginUser;
  if (!*field) PetscFunctionReturn(PETSC_SUCCESS);
  HjArrayClose(&(*field)->array);
  PetscCall(PetscFree((*field)->name));
  PetscCall(PetscFree((*field)->path));
  PetscCall(PetscFree(*field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjFormula HjFieldGetFormula(HjField field, HjGraph graph, const HjFormula point[]) {
  const int dim = field->array.dim;
  HjLookup lookup = {.oracle = HjGraphAddOracle(graph, (HjOracle){dim, field, HjFieldAnswer}), .num_arguments = dim};
  memcpy(lookup.arguments, point, (size_t)dim * sizeof *point);
  return HjLookupCompose(graph, &lookup);
}

static PetscErrorCode RequireSound(MPI_Comm comm, int count, const HjField fields[]) {
  char message[HJ_MESSAGE_SIZE] = "";
  for (int i = 0; i < count; i++)
    if (fields[i]->array.has_failed)
      HjFail(message, "%s changed or became unreadable while the field %s was read from it; run again", fields[i]->path,
             fields[i]->name);
  return count ? HjErrorShare(comm, HJ_ERROR_FILE, message) : PETSC_SUCCESS;
}

PetscErrorCode HjFieldsProtect(MPI_Comm comm, int count, const HjField fields[], const char *path) {
  char message[HJ_MESSAGE_SIZE] = "";
  struct stat status;
  for (int i = 0; i < count && stat(path, &status) == 0; i++) {
    const struct stat *original = &fields[i]->array.original;
    if (!fields[i]->is_copy && status.st_dev == original->st_dev && status.st_ino == original->st_ino)
      HjFail(message, "writing %s would overwrite the data of the field %s; choose another name with -o or -json", path,
             fields[i]->name);
  }
  return count ? HjErrorShare(comm, HJ_ERROR_INPUT, message) : PETSC_SUCCESS;
}

size_t HjFieldsCountBytes(int count, const HjField fields[]) {
  size_t bytes = 0;
  for (int i = 0; i < count; i++) bytes += fields[i]->array.size * sizeof(double) + SPARE_BYTES_PER_COPY;
  return bytes;
}

static bool Copy(MPI_Comm comm, HjField field, hid_t group) {
  HjArray *array = &field->array;
  const HjBox whole = HjBoxOfShape(array->dim, array->count);
  const hid_t space = HjH5CreateSpace(array->dim, &whole),
              copy = HjH5CreateDataset(group, field->name, array->dim, &whole);
  bool is_written = HjH5WriteNumbers(copy, "checksum", H5T_NATIVE_UINT64, 1, &field->checksum);
  size_t tile, end;
  for (GetShare(comm, array, &tile, &end); tile < end && is_written; tile++) {
    const HjBox box = HjArrayGetTile(array, tile);
    HjArrayLoad(array, tile);
    HjH5SelectIn(space, array->dim, &box);
    is_written = H5Dwrite(copy, H5T_NATIVE_DOUBLE, space, space, H5P_DEFAULT, array->values) >= 0;
  }
  H5Sclose(space);
  return H5Dclose(copy) >= 0 && is_written;
}

bool HjFieldsCopy(MPI_Comm comm, int count, const HjField fields[], hid_t file) {
  if (!count) return true;
  const hid_t creation = H5Pcreate(H5P_GROUP_CREATE);
  H5Pset_obj_track_times(creation, false);
  const hid_t group = H5Gcreate_anon(file, creation, H5P_DEFAULT);
  H5Pclose(creation);
  hobj_ref_t address;
  bool is_written = H5Oincr_refcount(group) >= 0 && H5Rcreate(&address, group, ".", H5R_OBJECT, H5I_INVALID_HID) >= 0 &&
                    HjH5WriteNumbers(file, GROUP_ADDRESS, H5T_NATIVE_HADDR, 1, &address);
  for (int i = 0; i < count; i++) is_written &= Copy(comm, fields[i], group);
  return H5Gclose(group) >= 0 && is_written;
}

PetscErrorCode HjFieldCompareWithCopy(MPI_Comm comm, HjField field, const char *path, bool *is_same) {
  PetscFunctionBeginUser;
  HjField copy;
  const HjFieldOrigin origin = {.name = field->name, .path = path};
  const PetscErrorCode code = HjFieldOpen(comm, &origin, field->array.dim, field->axes, &copy);
  *is_same = !code && copy->checksum == field->checksum;
  PetscCall(HjFieldDestroy(&copy));
  PetscFunctionReturn(code);
}

PetscErrorCode HjFieldsReadBack(MPI_Comm comm, int count, const HjField fields[], const char *path) {
  PetscFunctionBeginUser;
  PetscCall(RequireSound(comm, count, fields));
  bool is_same; // A copy carries the checksum of its original, so it is the same if it is sound.
  for (int i = 0; i < count; i++) PetscCall(HjFieldCompareWithCopy(comm, fields[i], path, &is_same));
  PetscFunctionReturn(PETSC_SUCCESS);
}
