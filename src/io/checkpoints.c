#include "io/checkpoints.h"

#include "base/options.h"

typedef struct {
  HjRecord *record;
  int phase, num_snapshots;
  HjHistoryFn *history; // May be NULL.
  void *solver;
} Contents;

typedef struct {
  HjGrid grid;
  Vec unknowns;
} Snapshot;

static PetscErrorCode PassContents(void *context, HjArchive archive) {
  PetscFunctionBeginUser;
  Contents *contents = context;
  PetscCall(HjRecordPass(contents->record, archive));
  PetscCall(HjArchiveInteger(archive, "run/phase", &contents->phase));
  PetscCall(HjArchiveInteger(archive, "run/stored_snapshots", &contents->num_snapshots));
  if (contents->history) PetscCall(contents->history(contents->solver, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PassSnapshot(void *context, HjArchive archive) {
  const Snapshot *snapshot = context;
  return HjArchiveVector(archive, "unknowns", snapshot->grid, snapshot->unknowns);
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
    PetscCall(OpenFile(self, HJ_SNAPSHOT_FILE, i, &snapshot, fault));
    if (!snapshot) PetscFunctionReturn(HjArchiveClose(&self->found));
    PetscCall(HjArchiveClose(&snapshot));
  }
  self->current = number;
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
  Contents contents = {self->record, phase, self->num_snapshots, history, solver};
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
  PetscCall(SaveFile(checkpoints, HJ_SNAPSHOT_FILE, snapshot, false, PassSnapshot, &(Snapshot){grid, unknowns}));
  checkpoints->num_snapshots = snapshot + 1;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCheckpointsTrySnapshot(HjCheckpoints checkpoints, HjGrid grid, Vec unknowns) {
  return SaveFile(checkpoints, HJ_SNAPSHOT_FILE, checkpoints->num_snapshots, true, PassSnapshot,
                  &(Snapshot){grid, unknowns});
}

PetscErrorCode HjCheckpointsLoadSnapshot(HjCheckpoints checkpoints, int snapshot, HjGrid grid, Vec unknowns) {
  PetscFunctionBeginUser;
  HjArchive archive;
  char fault[HJ_MESSAGE_SIZE] = "";
  PetscCall(OpenFile(checkpoints, HJ_SNAPSHOT_FILE, snapshot, &archive, fault));
  PetscCheck(archive, checkpoints->directory.comm, HJ_ERROR_FILE, "%s; restore a copy and resume", fault);
  const PetscErrorCode code = PassSnapshot(&(Snapshot){grid, unknowns}, archive);
  PetscCall(HjArchiveClose(&archive));
  PetscFunctionReturn(code);
}
