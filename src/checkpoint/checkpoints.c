#include "checkpoint/checkpoints.h"

#include <time.h>
#include <unistd.h>

#include "base/options.h"

typedef struct {
  HjRecord *record;
  HjIdentity identity;
  int phase, num_snapshots;
  HjHistoryFn *history; // May be NULL.
  void *solver;
} Contents;

typedef struct {
  HjIdentity identity;
  int number;
  HjGrid grid;
  Vec unknowns; // NULL to leave them out.
} Snapshot;

static PetscErrorCode CreateIdentity(MPI_Comm comm, HjIdentity *identity) {
  PetscFunctionBeginUser;
  struct timespec now;
  (void)timespec_get(&now, TIME_UTC);
  *identity = (HjIdentity){{(double)now.tv_sec, (double)now.tv_nsec, getpid()}};
  PetscCallMPI(MPI_Bcast(identity, sizeof *identity, MPI_BYTE, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PassIdentity(HjIdentity *identity, HjArchive archive) {
  return HjArchiveNumbers(archive, "run/identity", sizeof identity->numbers / sizeof(double), identity->numbers);
}

static bool IsSameRun(const HjIdentity *a, const HjIdentity *b) {
  return a->numbers[0] == b->numbers[0] && a->numbers[1] == b->numbers[1] && a->numbers[2] == b->numbers[2];
}

static PetscErrorCode PassContents(void *context, HjArchive archive) {
  PetscFunctionBeginUser;
  Contents *contents = context;
  PetscCall(HjRecordPass(contents->record, archive));
  PetscCall(PassIdentity(&contents->identity, archive));
  PetscCall(HjArchiveInteger(archive, "run/phase", &contents->phase));
  PetscCall(HjArchiveInteger(archive, "run/stored_snapshots", &contents->num_snapshots));
  if (contents->history) PetscCall(contents->history(contents->solver, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PassSnapshot(void *context, HjArchive archive) {
  PetscFunctionBeginUser;
  Snapshot *snapshot = context;
  PetscCall(PassIdentity(&snapshot->identity, archive));
  PetscCall(HjArchiveInteger(archive, "number", &snapshot->number));
  if (snapshot->unknowns) PetscCall(HjArchiveVector(archive, "unknowns", snapshot->grid, snapshot->unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// If the file is not sound, the archive is NULL and `fault`, unless it has a text already, names the file and says why.
static PetscErrorCode OpenFile(HjCheckpoints self, HjFileKind kind, int number, HjArchive *archive, char fault[]) {
  PetscFunctionBeginUser;
  char path[PATH_MAX], damage[HJ_MESSAGE_SIZE];
  HjDirectoryGetPath(&self->directory, kind, number, path);
  PetscCall(HjArchiveOpen(self->directory.comm, path, archive, damage));
  if (!*archive) HjFail(fault, "%s %s", path, damage);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// As OpenFile(). A whole file is not sound either if it was written for another run or another time.
static PetscErrorCode OpenSnapshot(HjCheckpoints self, const HjIdentity *identity, int number, HjArchive *archive,
                                   char fault[]) {
  PetscFunctionBeginUser;
  PetscCall(OpenFile(self, HJ_SNAPSHOT_FILE, number, archive, fault));
  if (!*archive) PetscFunctionReturn(PETSC_SUCCESS);
  Snapshot found = {0};
  const PetscErrorCode code = PassSnapshot(&found, *archive);
  const bool is_ours = IsSameRun(&found.identity, identity);
  if (!code && is_ours && found.number == number) PetscFunctionReturn(PETSC_SUCCESS);
  char path[PATH_MAX];
  HjFail(fault, "%s belongs to another %s", HjDirectoryGetPath(&self->directory, HJ_SNAPSHOT_FILE, number, path),
         is_ours ? "time" : "run");
  PetscCall(HjArchiveClose(archive));
  PetscFunctionReturn(code);
}

// Leave it as the one found, if it and its snapshots are sound.
static PetscErrorCode Examine(HjCheckpoints self, int number, char fault[]) {
  PetscFunctionBeginUser;
  PetscCall(OpenFile(self, HJ_CHECKPOINT_FILE, number, &self->found, fault));
  if (!self->found) PetscFunctionReturn(PETSC_SUCCESS);
  Contents contents = {.record = &self->found_record};
  PetscCall(HjRecordClear(contents.record));
  PetscCall(PassContents(&contents, self->found));
  for (int i = 0; i < contents.num_snapshots; i++) {
    HjArchive snapshot;
    PetscCall(OpenSnapshot(self, &contents.identity, i, &snapshot, fault));
    if (!snapshot) PetscFunctionReturn(HjArchiveClose(&self->found));
    PetscCall(HjArchiveClose(&snapshot));
  }
  self->current = number;
  self->identity = contents.identity;
  self->phase = (HjPhase)contents.phase;
  self->num_snapshots = contents.num_snapshots;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindNewestSound(HjCheckpoints self, FILE *warnings) {
  PetscFunctionBeginUser;
  const HjDirectory *directory = &self->directory;
  char fault[HJ_MESSAGE_SIZE] = "", path[PATH_MAX];
  PetscCall(HjDirectoryFindCheckpoint(directory, INT_MAX, &self->highest));
  for (int number = self->highest; number && !self->found;) {
    PetscCall(Examine(self, number, fault));
    PetscCall(HjDirectoryFindCheckpoint(directory, number, &number));
  }
  if (!fault[0]) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(self->found, directory->comm, HJ_ERROR_FILE,
             "no checkpoint in %s is sound: %s; restore a copy, or solve anew with another directory", directory->path,
             fault);
  if (warnings && directory->rank == 0)
    (void)fprintf(warnings, "hamjac: the newest checkpoint is damaged: %s; falling back to the previous one, %s\n",
                  fault, HjDirectoryGetPath(directory, HJ_CHECKPOINT_FILE, self->current, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCheckpointsOpen(MPI_Comm comm, const char *path, bool must_exist, FILE *warnings, HjRecord *record,
                                 HjCheckpoints *checkpoints) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(checkpoints));
  (*checkpoints)->record = record;
  PetscCall(HjDirectoryOpen(comm, path, !must_exist, &(*checkpoints)->directory));
  PetscCall(FindNewestSound(*checkpoints, warnings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCheckpointsClose(HjCheckpoints *checkpoints) {
  PetscFunctionBeginUser;
  HjCheckpoints self = *checkpoints;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjArchiveClose(&self->found));
  PetscCall(HjRecordClear(&self->found_record));
  HjDirectoryClose(&self->directory);
  PetscCall(PetscFree(*checkpoints));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCheckpointsLoad(HjCheckpoints checkpoints, HjHistoryFn *history, void *solver) {
  PetscFunctionBeginUser;
  PetscCall(history(solver, checkpoints->found));
  PetscCall(HjArchiveClose(&checkpoints->found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SaveFile(HjCheckpoints self, HjFileKind kind, int number, bool is_trial, HjHistoryFn *history,
                               void *context) {
  PetscFunctionBeginUser;
  char path[PATH_MAX];
  HjDirectoryGetPath(&self->directory, kind, number, path);
  PetscCall(HjPushStage("Checkpoints"));
  const PetscErrorCode code = HjArchiveSave(self->directory.comm, path, is_trial, history, context);
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(code);
}

PetscErrorCode HjCheckpointsSave(HjCheckpoints checkpoints, HjPhase phase, HjHistoryFn *history, void *solver) {
  PetscFunctionBeginUser;
  HjCheckpoints self = checkpoints;
  if (phase == HJ_PHASE_BEGUN) PetscCall(CreateIdentity(self->directory.comm, &self->identity));
  Contents contents = {self->record, self->identity, phase, self->num_snapshots, history, solver};
  PetscCall(HjArchiveClose(&self->found));
  PetscCall(SaveFile(self, HJ_CHECKPOINT_FILE, self->highest + 1, false, PassContents, &contents));
  // A checkpoint without work is not kept, since falling back to it would hide the loss of the whole run.
  const int previous = self->phase == HJ_PHASE_BEGUN ? -1 : self->current;
  self->current = ++self->highest;
  self->phase = phase;
  HjDirectoryPrune(&self->directory, HJ_CHECKPOINT_FILE, self->current, previous);
  if (phase == HJ_PHASE_BEGUN) HjDirectoryPrune(&self->directory, HJ_SNAPSHOT_FILE, -1, -1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCheckpointsSaveSnapshot(HjCheckpoints checkpoints, int snapshot, HjGrid grid, Vec unknowns) {
  PetscFunctionBeginUser;
  PetscCall(SaveFile(checkpoints, HJ_SNAPSHOT_FILE, snapshot, false, PassSnapshot,
                     &(Snapshot){checkpoints->identity, snapshot, grid, unknowns}));
  checkpoints->num_snapshots = snapshot + 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCheckpointsTrySnapshot(HjCheckpoints checkpoints, HjGrid grid, Vec unknowns) {
  return SaveFile(checkpoints, HJ_SNAPSHOT_FILE, checkpoints->num_snapshots, true, PassSnapshot,
                  &(Snapshot){checkpoints->identity, checkpoints->num_snapshots, grid, unknowns});
}

PetscErrorCode HjCheckpointsLoadSnapshot(HjCheckpoints checkpoints, int snapshot, HjGrid grid, Vec unknowns) {
  PetscFunctionBeginUser;
  HjArchive archive;
  char fault[HJ_MESSAGE_SIZE] = "";
  PetscCall(OpenSnapshot(checkpoints, &checkpoints->identity, snapshot, &archive, fault));
  PetscCheck(archive, checkpoints->directory.comm, HJ_ERROR_FILE, "%s; restore a copy and resume", fault);
  const PetscErrorCode code = PassSnapshot(&(Snapshot){.grid = grid, .unknowns = unknowns}, archive);
  PetscCall(HjArchiveClose(&archive));
  PetscFunctionReturn(code);
}
