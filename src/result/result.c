#include "result/result.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "field/field.h"
#include "io/h5.h"
#include "io/joint.h"
#include "result/nodes.h"
#include "result/pages.h"
#include "result/reader.h"
#include "result/skeleton.h"
#include "result/xdmf.h"

// Room for the metadata that HDF5 adds to an object when it gets its last attribute.
#define SPARE_BYTES_PER_OBJECT 8192

// Open MPI 4.1 aborts on opening a file whose path, with a suffix of its own, overflows a buffer of 256 bytes.
#define MAX_MPI_PATH_LENGTH 235

struct HjResult_ {
  MPI_Comm comm;
  int rank, num_ranks;
  const char *path;
  const HjLayout *layout;
  int num_measured;
  const HjField *measured;
  char xdmf_path[PATH_MAX], nodes_path[PATH_MAX];
  HjJointDraft joint;
  HjDraft xdmf_draft; // Rank 0 owns it.
  hid_t file;
  size_t num_pages;
  uint64_t *checksums;  // Of what this rank wrote, shape [num_fields][num_pages].
  HjExtremes *extremes; // The same, by field.
};

// All space is claimed before HDF5 sees the file.
static PetscErrorCode DraftSkeleton(HjResult self, const HjOrigin *origin) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  size_t skeleton_size = 0;
  void *skeleton = self->rank == 0 ? HjSkeletonCreate(self->layout, origin, &skeleton_size) : NULL;
  if (self->rank == 0 && !skeleton) HjFailToWrite(message, self->path, ENOMEM);
  const size_t field_size =
      HjLayoutCountNodes(self->layout) * sizeof(double) + self->num_pages * sizeof(uint64_t) + SPARE_BYTES_PER_OBJECT;
  const size_t size = skeleton_size + SPARE_BYTES_PER_OBJECT + self->layout->num_fields * field_size +
                      HjFieldsCountBytes(self->num_measured, self->measured);
  PetscErrorCode code = HjErrorShare(self->comm, HJ_ERROR_FILE, message);
  if (!code) code = HjJointDraftCreate(self->comm, self->path, size, skeleton, skeleton_size, &self->joint);
  free(skeleton);
  PetscFunctionReturn(code);
}

static bool DraftXdmf(HjResult self, char message[]) {
  if (!HjXdmfCanDescribe(self->path, self->layout)) return true;
  FILE *file = HjDraftOpen(self->xdmf_path, &self->xdmf_draft, message);
  if (!file) return false;
  HjXdmfWrite(file, self->path, self->layout);
  return HjFileClose(file, self->xdmf_path, message);
}

static PetscErrorCode OpenInParallel(HjResult self) {
  PetscFunctionBeginUser;
  PetscCheck(strlen(self->joint.temporary) <= MAX_MPI_PATH_LENGTH, self->comm, HJ_ERROR_FILE,
             "cannot write %s: the path is too long for MPI-IO; run from its folder, or choose a shorter one",
             self->path);
  const hid_t properties = HjH5CreateAccess();
  H5Pset_fapl_mpio(properties, self->comm, MPI_INFO_NULL);
  self->file = H5Fopen(self->joint.temporary, H5F_ACC_RDWR, properties);
  H5Pclose(properties);
  PetscCall(HjJointDraftRequire(&self->joint, self->file >= 0, "MPI-IO could not open it"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjResultCreate(MPI_Comm comm, const char *path, const HjLayout *layout, const HjOrigin *origin,
                              HjResult *result) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(result));
  HjResult self = *result;
  self->comm = comm;
  self->path = path;
  self->layout = layout;
  self->num_measured = origin->num_measured;
  self->measured = origin->measured;
  self->file = H5I_INVALID_HID;
  self->num_pages = HjCountPages(HjLayoutCountNodes(layout));
  HjXdmfGetPath(path, self->xdmf_path, sizeof self->xdmf_path);
  HjXdmfGetNodesPath(path, self->nodes_path, sizeof self->nodes_path);
  PetscCallMPI(MPI_Comm_rank(comm, &self->rank));
  PetscCallMPI(MPI_Comm_size(comm, &self->num_ranks));

  PetscCall(HjFieldsProtect(comm, origin->num_measured, origin->measured, path));
  PetscCall(DraftSkeleton(self, origin));
  char message[HJ_MESSAGE_SIZE] = "";
  if (self->rank == 0) DraftXdmf(self, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscCall(PetscCalloc2(layout->num_fields * self->num_pages, &self->checksums, layout->num_fields, &self->extremes));
  for (int field = 0; field < layout->num_fields; field++) self->extremes[field] = HJ_NO_EXTREMES;
  PetscCall(OpenInParallel(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjResultWrite(HjResult result, int field, const HjBox *box, const double values[]) {
  PetscFunctionBeginUser;
  const HjLayout *layout = result->layout;
  HjChecksumBox(layout, box, values, &result->checksums[field * result->num_pages]);
  HjExtremesInclude(&result->extremes[field], HjBoxGetSize(layout->dim, box), values);

  const hid_t dataset = H5Dopen2(result->file, layout->field_names[field], H5P_DEFAULT);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const HjH5Selection selection = HjH5Select(dataset, layout->dim, box);
  const bool is_written = H5Dwrite(dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, transfer, values) >= 0;
  HjH5SelectionClose(selection);
  H5Pclose(transfer);
  PetscCall(
      HjJointDraftRequire(&result->joint, H5Dclose(dataset) >= 0 && is_written, "MPI-IO could not write the values"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteChecksums(HjResult self, int field) {
  PetscFunctionBeginUser;
  uint64_t *checksums = &self->checksums[field * self->num_pages];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, checksums, (int)self->num_pages, MPI_UINT64_T, MPI_SUM, self->comm));
  HjExtremes *extremes = &self->extremes[field];
  PetscCall(HjExtremesShare(self->comm, extremes));
  const hid_t dataset = H5Dopen2(self->file, self->layout->field_names[field], H5P_DEFAULT);
  const bool is_written =
      HjH5WriteNumbers(dataset, "checksums", H5T_NATIVE_UINT64, self->num_pages, checksums) &&
      HjH5WriteNumbers(dataset, "extremes", H5T_NATIVE_DOUBLE, 2, (double[]){extremes->least, extremes->greatest});
  PetscCall(
      HjJointDraftRequire(&self->joint, H5Dclose(dataset) >= 0 && is_written, "HDF5 could not add the checksums"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Close(HjResult self) {
  const bool is_closed = self->file < 0 || H5Fclose(self->file) >= 0;
  self->file = H5I_INVALID_HID;
  return is_closed;
}

// Each rank takes a run of the pages.
static PetscErrorCode ReadBack(HjResult self, bool *is_sound) {
  PetscFunctionBeginUser;
  double *values;
  PetscCall(PetscMalloc1(HJ_PAGE_SIZE, &values));
  char damage[HJ_MESSAGE_SIZE] = "";
  HjReader reader;
  *is_sound = HjReaderOpen(self->joint.temporary, &reader, damage);
  const size_t end = self->num_pages * (self->rank + 1) / self->num_ranks;
  for (int field = 0; field < self->layout->num_fields; field++)
    for (size_t page = self->num_pages * self->rank / self->num_ranks; page < end && *is_sound; page++)
      *is_sound = HjReaderGetPage(reader, self->layout, field, page, values, damage);
  HjReaderClose(&reader);
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool PublishNodes(HjResult self, char message[]) {
  size_t size;
  void *image = HjNodesCreateImage(self->layout, &size);
  if (!image) return HjFailToWrite(message, self->nodes_path, ENOMEM);
  HjDraft draft;
  FILE *file = HjDraftOpen(self->nodes_path, &draft, message);
  if (file) (void)fwrite(image, 1, size, file);
  free(image);
  return file && HjDraftFinish(&draft, file, message);
}

// The files of an earlier result would misdescribe this one.
static void PublishXdmf(HjResult self, char message[]) {
  const bool can_describe = HjXdmfCanDescribe(self->path, self->layout);
  const bool needs_nodes = can_describe && HjXdmfNeedsNodes(self->layout),
             has_nodes = needs_nodes && PublishNodes(self, message);
  if (!has_nodes) unlink(self->nodes_path);
  if (can_describe && has_nodes == needs_nodes) HjDraftPublish(&self->xdmf_draft, message);
  else unlink(self->xdmf_path);
}

PetscErrorCode HjResultPublish(HjResult result, const char *status) {
  PetscFunctionBeginUser;
  for (int field = 0; field < result->layout->num_fields; field++) PetscCall(WriteChecksums(result, field));
  PetscCall(HjJointDraftRequire(&result->joint,
                                HjFieldsCopy(result->comm, result->num_measured, result->measured, result->file),
                                "MPI-IO could not copy the problem's fields"));
  PetscCall(HjJointDraftRequire(&result->joint, HjH5WriteText(result->file, "status", status),
                                "HDF5 could not add the status"));
  PetscCall(HjJointDraftRequire(&result->joint, Close(result), "MPI-IO could not close it"));
  PetscCall(HjJointDraftSync(&result->joint));
  PetscCall(HjFieldsReadBack(result->comm, result->num_measured, result->measured, result->joint.temporary));
  bool is_sound = false;
  PetscCall(ReadBack(result, &is_sound));
  PetscCall(HjJointDraftPublish(&result->joint, is_sound));

  char message[HJ_MESSAGE_SIZE] = "";
  if (result->rank == 0) PublishXdmf(result, message);
  PetscCall(HjErrorShare(result->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjResultDestroy(HjResult *result) {
  PetscFunctionBeginUser;
  HjResult self = *result;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  Close(self);
  HjDraftDiscard(&self->joint.draft);
  HjDraftDiscard(&self->xdmf_draft);
  PetscCall(PetscFree2(self->checksums, self->extremes));
  PetscCall(PetscFree(*result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjResultRemoveDrafts(const char *path) {
  char xdmf_path[PATH_MAX];
  HjXdmfGetPath(path, xdmf_path, sizeof xdmf_path);
  HjRemoveDrafts(path);
  HjRemoveDrafts(xdmf_path);
  HjXdmfGetNodesPath(path, xdmf_path, sizeof xdmf_path);
  HjRemoveDrafts(xdmf_path);
}
