#include "io/result.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/checksum.h"
#include "io/file.h"
#include "io/h5.h"
#include "io/reader.h"
#include "io/skeleton.h"
#include "io/xdmf.h"

// Room for the metadata that HDF5 adds to an object when it gets its last attribute.
#define SPARE_BYTES_PER_OBJECT 8192

// Open MPI 4.1 aborts on opening a file whose path, with a suffix of its own, overflows a buffer of 256 bytes.
#define MAX_MPI_PATH_LENGTH 235

struct HjResult_ {
  MPI_Comm comm;
  int rank, num_ranks;
  const char *path;
  const HjLayout *layout;
  char xdmf_path[PATH_MAX];
  HjDraft draft, xdmf_draft; // Rank 0 owns them.
  char temporary[PATH_MAX];  // The draft's name, on every rank.
  hid_t file;
  size_t num_pages;
  uint64_t *checksums; // Of what this rank wrote, shape [num_fields][num_pages].
};

// Parallel HDF5 can lose data to a full disk without an error, so all space is claimed before HDF5 sees the file.
static bool DraftSkeleton(HjResult self, const HjOrigin *origin, char message[]) {
  FILE *file = HjDraftOpen(self->path, &self->draft, message);
  if (!file) return false;
  size_t skeleton_size = 0;
  void *skeleton = HjSkeletonCreate(self->layout, origin, &skeleton_size);
  const size_t field_size =
      HjLayoutCountNodes(self->layout) * sizeof(double) + self->num_pages * sizeof(uint64_t) + SPARE_BYTES_PER_OBJECT;
  const size_t size = skeleton_size + SPARE_BYTES_PER_OBJECT + self->layout->num_fields * field_size;
  const int error_number = skeleton ? posix_fallocate(fileno(file), 0, (off_t)size) : ENOMEM;
  if (error_number) HjFailToWrite(message, self->path, error_number);
  else fwrite(skeleton, 1, skeleton_size, file);
  free(skeleton);
  return HjFileClose(file, self->path, message) && !error_number;
}

static bool DraftXdmf(HjResult self, char message[]) {
  if (!HjXdmfCanDescribe(self->layout)) return true;
  FILE *file = HjDraftOpen(self->xdmf_path, &self->xdmf_draft, message);
  if (!file) return false;
  HjXdmfWrite(file, self->path, self->layout);
  return HjFileClose(file, self->xdmf_path, message);
}

// Collective.
static PetscErrorCode RequireOnAllRanks(HjResult self, bool has_succeeded, const char *cause) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  if (!has_succeeded)
    HjFail(message, "cannot write %s: %s; check that its disk is sound, has room and is shared by all ranks",
           self->path, cause);
  PetscCall(HjErrorShare(self->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenInParallel(HjResult self) {
  PetscFunctionBeginUser;
  PetscCall(PetscStrncpy(self->temporary, self->draft.temporary, sizeof self->temporary));
  PetscCallMPI(MPI_Bcast(self->temporary, sizeof self->temporary, MPI_CHAR, 0, self->comm));
  PetscCheck(strlen(self->temporary) <= MAX_MPI_PATH_LENGTH, self->comm, HJ_ERROR_FILE,
             "cannot write %s: the path is too long for MPI-IO; run from its folder, or choose a shorter one",
             self->path);
  // A collective open that fails on only some ranks hangs.
  PetscCall(RequireOnAllRanks(self, access(self->temporary, W_OK) == 0, "not every rank can reach it"));
  const hid_t properties = HjH5CreateAccess();
  H5Pset_fapl_mpio(properties, self->comm, MPI_INFO_NULL);
  self->file = H5Fopen(self->temporary, H5F_ACC_RDWR, properties);
  H5Pclose(properties);
  PetscCall(RequireOnAllRanks(self, self->file >= 0, "MPI-IO could not open it"));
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
  self->file = H5I_INVALID_HID;
  self->num_pages = HjCountPages(HjLayoutCountNodes(layout));
  HjXdmfGetPath(path, self->xdmf_path, sizeof self->xdmf_path);
  PetscCallMPI(MPI_Comm_rank(comm, &self->rank));
  PetscCallMPI(MPI_Comm_size(comm, &self->num_ranks));

  char message[HJ_MESSAGE_SIZE] = "";
  if (self->rank == 0 && DraftSkeleton(self, origin, message)) DraftXdmf(self, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscCall(PetscCalloc1(layout->num_fields * self->num_pages, &self->checksums));
  PetscCall(OpenInParallel(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjResultWrite(HjResult result, int field, const HjBox *box, const double values[]) {
  PetscFunctionBeginUser;
  const HjLayout *layout = result->layout;
  HjChecksumBox(layout, box, values, &result->checksums[field * result->num_pages]);

  const hid_t dataset = H5Dopen2(result->file, layout->field_names[field], H5P_DEFAULT);
  const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
  H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
  const HjH5Selection selection = HjH5Select(dataset, layout->dim, box);
  const bool is_written = H5Dwrite(dataset, H5T_NATIVE_DOUBLE, selection.memory, selection.file, transfer, values) >= 0;
  HjH5SelectionClose(selection);
  H5Pclose(transfer);
  PetscCall(RequireOnAllRanks(result, H5Dclose(dataset) >= 0 && is_written, "MPI-IO could not write the values"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteChecksums(HjResult self, int field) {
  PetscFunctionBeginUser;
  uint64_t *checksums = &self->checksums[field * self->num_pages];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, checksums, (int)self->num_pages, MPI_UINT64_T, MPI_SUM, self->comm));
  const hid_t dataset = H5Dopen2(self->file, self->layout->field_names[field], H5P_DEFAULT);
  const bool is_written = HjH5WriteNumbers(dataset, "checksums", H5T_NATIVE_UINT64, self->num_pages, checksums);
  PetscCall(RequireOnAllRanks(self, H5Dclose(dataset) >= 0 && is_written, "HDF5 could not add the checksums"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool Close(HjResult self) {
  const bool is_closed = self->file < 0 || H5Fclose(self->file) >= 0;
  self->file = H5I_INVALID_HID;
  return is_closed;
}

// The ranks take the pages in turn.
static PetscErrorCode ReadBack(HjResult self) {
  PetscFunctionBeginUser;
  double *values;
  PetscCall(PetscMalloc1(HJ_PAGE_SIZE, &values));
  char damage[HJ_MESSAGE_SIZE] = "";
  HjReader reader;
  bool is_sound = HjReaderOpen(self->temporary, &reader, damage);
  for (int field = 0; field < self->layout->num_fields; field++)
    for (size_t page = self->rank; page < self->num_pages && is_sound; page += self->num_ranks)
      is_sound = HjReaderGetPage(reader, self->layout, field, page, values, damage);
  HjReaderClose(&reader);
  PetscCall(PetscFree(values));
  PetscCall(RequireOnAllRanks(self, is_sound, "it does not read back as it was written"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void PublishDrafts(HjResult self, char message[]) {
  if (!HjDraftPublish(&self->draft, message)) return;
  if (HjXdmfCanDescribe(self->layout)) HjDraftPublish(&self->xdmf_draft, message);
  else unlink(self->xdmf_path); // That of an earlier result would misdescribe this one.
}

PetscErrorCode HjResultPublish(HjResult result, const char *status) {
  PetscFunctionBeginUser;
  for (int field = 0; field < result->layout->num_fields; field++) PetscCall(WriteChecksums(result, field));
  PetscCall(RequireOnAllRanks(result, HjH5WriteText(result->file, "status", status), "HDF5 could not add the status"));
  PetscCall(RequireOnAllRanks(result, Close(result), "MPI-IO could not close it"));
  PetscCall(RequireOnAllRanks(result, HjFileSync(result->temporary) == 0, "it did not reach the disk"));
  PetscCall(ReadBack(result));

  char message[HJ_MESSAGE_SIZE] = "";
  if (result->rank == 0) PublishDrafts(result, message);
  PetscCall(HjErrorShare(result->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjResultDestroy(HjResult *result) {
  PetscFunctionBeginUser;
  HjResult self = *result;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  Close(self);
  HjDraftDiscard(&self->draft);
  HjDraftDiscard(&self->xdmf_draft);
  PetscCall(PetscFree(self->checksums));
  PetscCall(PetscFree(*result));
  PetscFunctionReturn(PETSC_SUCCESS);
}
