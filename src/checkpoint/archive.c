#include "checkpoint/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "checkpoint/blocks.h"
#include "checkpoint/catalog.h"
#include "io/joint.h"

struct HjArchive_ {
  MPI_Comm comm;
  int rank, num_ranks;
  char path[PATH_MAX];
  bool is_loading;
  const char *prefix;
  int file; // -1 unless it is open.
  HjCatalog *catalog;
  int num_vectors;
  Vec *vectors; // Those to be saved, in the order of their entries.
};

static PetscErrorCode Create(MPI_Comm comm, const char *path, HjArchive *archive) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(archive));
  HjArchive self = *archive;
  self->comm = comm;
  self->file = -1;
  self->prefix = "";
  PetscCall(PetscStrncpy(self->path, path, sizeof self->path));
  PetscCallMPI(MPI_Comm_rank(comm, &self->rank));
  PetscCallMPI(MPI_Comm_size(comm, &self->num_ranks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveClose(HjArchive *archive) {
  PetscFunctionBeginUser;
  HjArchive self = *archive;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  if (self->file >= 0) close(self->file);
  PetscCall(PetscFree(self->catalog));
  PetscCall(PetscFree(self->vectors));
  PetscCall(PetscFree(*archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HjArchiveIsLoading(HjArchive archive) { return archive->is_loading; }

typedef struct {
  char text[HJ_ENTRY_NAME_SIZE];
} FullName;

static FullName Prefix(HjArchive self, const char *name) {
  FullName full;
  (void)snprintf(full.text, sizeof full.text, "%s%s", self->prefix, name);
  return full;
}

void HjArchiveSetPrefix(HjArchive archive, const char *prefix) { archive->prefix = prefix; }

void HjArchiveAskFor(HjArchive archive, const char *name, bool *is_present) {
  const FullName full = Prefix(archive, name);
  if (archive->is_loading) *is_present = HjCatalogFind(archive->catalog, full.text);
}

static PetscErrorCode Add(HjArchive self, const char *name, size_t size, HjCatalogEntry **entry) {
  const FullName full = Prefix(self, name);
  return HjCatalogAdd(&self->catalog, full.text, size, entry);
}

static PetscErrorCode RequireFit(HjArchive self, const char *name, bool does_fit) {
  PetscFunctionBeginUser;
  PetscCheck(does_fit, self->comm, HJ_ERROR_FILE,
             "%s holds no '%s' that fits this run; resume with the hamjac and the options that wrote it", self->path,
             name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Find(HjArchive self, const char *name, bool is_vector, HjCatalogEntry **entry) {
  const FullName full = Prefix(self, name);
  *entry = HjCatalogFind(self->catalog, full.text);
  return RequireFit(self, full.text, *entry && (*entry)->is_vector == is_vector);
}

static PetscErrorCode PassBytes(HjArchive self, const char *name, size_t size, void *bytes) {
  PetscFunctionBeginUser;
  HjCatalogEntry *entry;
  if (self->is_loading) {
    PetscCall(Find(self, name, false, &entry));
    PetscCall(RequireFit(self, name, entry->size == size));
    PetscCall(PetscMemcpy(bytes, entry->data, size));
  } else {
    PetscCall(Add(self, name, size, &entry));
    PetscCall(PetscMemcpy(entry->data, bytes, size));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveNumbers(HjArchive archive, const char *name, int count, double values[]) {
  return PassBytes(archive, name, count * sizeof *values, values);
}

PetscErrorCode HjArchiveInteger(HjArchive archive, const char *name, int *value) {
  PetscFunctionBeginUser;
  double number = archive->is_loading ? 0 : *value;
  PetscCall(HjArchiveNumbers(archive, name, 1, &number));
  if (archive->is_loading) *value = (int)number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveFlag(HjArchive archive, const char *name, bool *value) {
  PetscFunctionBeginUser;
  int number = !archive->is_loading && *value;
  PetscCall(HjArchiveInteger(archive, name, &number));
  if (archive->is_loading) *value = number;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveText(HjArchive archive, const char *name, char **text) {
  PetscFunctionBeginUser;
  if (!archive->is_loading) PetscFunctionReturn(PassBytes(archive, name, *text ? strlen(*text) : 0, *text));
  HjCatalogEntry *entry;
  PetscCall(Find(archive, name, false, &entry));
  PetscCall(PetscCalloc1(entry->size + 1, text));
  PetscCall(PetscMemcpy(*text, entry->data, entry->size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SumVector(HjArchive self, const HjBlocks *blocks, HjGrid grid, Vec vector, uint64_t *sum) {
  PetscFunctionBeginUser;
  const double *values;
  PetscCall(VecGetArrayRead(vector, &values));
  *sum = HjBlocksSumBox(blocks, &grid->block, values);
  PetscCall(VecRestoreArrayRead(vector, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_UINT64_T, MPI_SUM, self->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Its values are written once the size of the file is known.
static PetscErrorCode AddVector(HjArchive self, const char *name, HjGrid grid, Vec vector) {
  PetscFunctionBeginUser;
  HjCatalogEntry *entry;
  PetscCall(Add(self, name, sizeof(HjBlocks) + self->num_ranks * sizeof(HjBox), &entry));
  entry->is_vector = true;
  HjBlocks *blocks = (HjBlocks *)entry->data;
  blocks->dim = grid->dim;
  blocks->num_blocks = self->num_ranks;
  for (int d = 0; d < grid->dim; d++) blocks->num_nodes[d] = grid->axes[d].num_nodes;
  for (int rank = 0; rank < self->num_ranks; rank++) blocks->boxes[rank] = HjGridGetBlock(grid, rank);
  PetscCall(HjGridCountComponents(grid, vector, &blocks->num_components));
  PetscCall(SumVector(self, blocks, grid, vector, &blocks->checksum));
  PetscCall(PetscRealloc((self->num_vectors + 1) * sizeof(Vec), &self->vectors));
  self->vectors[self->num_vectors++] = vector;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LoadVector(HjArchive self, const char *name, HjGrid grid, Vec vector) {
  PetscFunctionBeginUser;
  HjCatalogEntry *entry;
  int num_components;
  PetscCall(Find(self, name, true, &entry));
  PetscCall(HjGridCountComponents(grid, vector, &num_components));
  const HjBlocks *blocks = (const HjBlocks *)entry->data;
  bool has_shape = blocks->dim == grid->dim && blocks->num_components == num_components;
  for (int d = 0; d < grid->dim; d++) has_shape &= blocks->num_nodes[d] == grid->axes[d].num_nodes;
  PetscCall(RequireFit(self, name, has_shape));

  double *values;
  uint64_t sum;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCall(VecGetArrayWrite(vector, &values));
  if (!HjBlocksRead(blocks, self->file, &grid->block, values))
    HjFail(message, "cannot read %s: %s; check its disk, and resume again", self->path, strerror(errno));
  PetscCall(VecRestoreArrayWrite(vector, &values));
  PetscCall(HjErrorShare(self->comm, HJ_ERROR_FILE, message));
  PetscCall(SumVector(self, blocks, grid, vector, &sum));
  PetscCheck(sum == blocks->checksum, self->comm, HJ_ERROR_FILE,
             "%s changed while it was read; check its disk, and resume again", self->path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveVector(HjArchive archive, const char *name, HjGrid grid, Vec vector) {
  return archive->is_loading ? LoadVector(archive, name, grid, vector) : AddVector(archive, name, grid, vector);
}

// Go on from `*entry`, or from the start if that is NULL, to the next vector. NULL after the last.
static HjBlocks *GetNextVector(HjArchive self, HjCatalogEntry **entry) {
  while ((*entry = HjCatalogGetNext(self->catalog, *entry)))
    if ((*entry)->is_vector) return (HjBlocks *)(*entry)->data;
  return NULL;
}

// The ranks take the blocks in turn.
static PetscErrorCode VerifyVectors(HjArchive self, char damage[]) {
  PetscFunctionBeginUser;
  HjCatalogEntry *entry = NULL;
  for (const HjBlocks *blocks; !damage[0] && (blocks = GetNextVector(self, &entry));) {
    uint64_t totals[2] = {0}, *sum = &totals[0], *num_unread = &totals[1];
    for (int block = self->rank; block < blocks->num_blocks; block += self->num_ranks)
      *num_unread += !HjBlocksSumStored(blocks, self->file, block, sum);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, 2, MPI_UINT64_T, MPI_SUM, self->comm));
    if (*num_unread) HjFail(damage, "cannot be read in full");
    else if (*sum != blocks->checksum) HjFail(damage, "does not match its checksum");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveOpen(MPI_Comm comm, const char *path, HjArchive *archive, char damage[]) {
  PetscFunctionBeginUser;
  PetscCall(Create(comm, path, archive));
  HjArchive self = *archive;
  self->is_loading = true;
  self->file = open(path, O_RDONLY | O_CLOEXEC);
  int error_number = self->file < 0 ? errno : 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &error_number, 1, MPI_INT, MPI_MAX, comm));
  damage[0] = '\0';
  if (error_number) HjFail(damage, "cannot be opened (%s)", strerror(error_number));
  else PetscCall(HjCatalogRead(comm, self->file, &self->catalog, damage));
  PetscCall(VerifyVectors(self, damage));
  if (damage[0]) PetscCall(HjArchiveClose(archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void PlaceVectors(HjArchive self) {
  HjCatalog *catalog = self->catalog;
  HjCatalogEntry *entry = NULL;
  catalog->file_size = catalog->size;
  for (HjBlocks *blocks; (blocks = GetNextVector(self, &entry));) {
    blocks->offset = catalog->file_size;
    catalog->file_size += HjBlocksCountBytes(blocks);
  }
}

static PetscErrorCode WriteVectors(HjArchive self, const HjJointDraft *joint) {
  PetscFunctionBeginUser;
  const int file = open(joint->temporary, O_WRONLY | O_CLOEXEC);
  int error_number = file < 0 ? errno : 0;
  HjCatalogEntry *entry = NULL;
  for (int i = 0; i < self->num_vectors && !error_number; i++) {
    const double *values;
    PetscCall(VecGetArrayRead(self->vectors[i], &values));
    if (!HjBlocksWrite(GetNextVector(self, &entry), file, self->rank, values)) error_number = errno;
    PetscCall(VecRestoreArrayRead(self->vectors[i], &values));
  }
  if (file >= 0 && close(file)) error_number = errno;
  PetscCall(HjJointDraftRequire(joint, !error_number, strerror(error_number)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Write(HjArchive self, bool is_trial, HjJointDraft *joint) {
  PetscFunctionBeginUser;
  HjCatalog *catalog = self->catalog;
  PlaceVectors(self);
  HjCatalogSeal(catalog);
  PetscCall(HjJointDraftCreate(self->comm, self->path, catalog->file_size, catalog, catalog->size, joint));
  PetscCall(WriteVectors(self, joint));

  HjArchive copy;
  char damage[HJ_MESSAGE_SIZE];
  PetscCall(HjArchiveOpen(self->comm, joint->temporary, &copy, damage));
  PetscCall(HjArchiveClose(&copy));
  PetscCall(HjJointDraftSync(joint));
  if (!is_trial) PetscCall(HjJointDraftPublish(joint, !damage[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArchiveSave(MPI_Comm comm, const char *path, bool is_trial, HjHistoryFn *history, void *solver) {
  PetscFunctionBeginUser;
  HjArchive self;
  HjJointDraft joint = {0};
  PetscCall(Create(comm, path, &self));
  PetscCall(HjCatalogCreate(&self->catalog));
  PetscErrorCode code = history(solver, self);
  if (!code) code = Write(self, is_trial, &joint);
  HjDraftDiscard(&joint.draft);
  PetscCall(HjArchiveClose(&self));
  PetscFunctionReturn(code);
}
