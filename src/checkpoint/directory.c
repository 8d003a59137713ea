#include "checkpoint/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_NAME "hamjac.lock"
#define NAME_SIZE 64

// The ranks of a killed job can outlive their launcher by a second.
#define LOCK_SECONDS 2.0

static const char *const prefixes[] = {
    [HJ_CHECKPOINT_FILE] = "hamjac-checkpoint-", [HJ_SNAPSHOT_FILE] = "hamjac-snapshot-"};

static const char *GetName(HjFileKind kind, int number, char name[NAME_SIZE]) {
  (void)snprintf(name, NAME_SIZE, "%s%06d.bin", prefixes[kind], number);
  return name;
}

// HjDirectoryOpen() has made sure that there is room.
static const char *Join(const HjDirectory *directory, const char *name, char path[PATH_MAX]) {
  (void)snprintf(path, PATH_MAX, "%.*s/%.*s", PATH_MAX - 2 * NAME_SIZE, directory->path, NAME_SIZE, name);
  return path;
}

const char *HjDirectoryGetPath(const HjDirectory *directory, HjFileKind kind, int number, char path[PATH_MAX]) {
  char name[NAME_SIZE];
  return Join(directory, GetName(kind, number, name), path);
}

// The number of the file of a kind that has this name or, with `is_draft`, was to get it. Otherwise -1.
static int ReadNumber(HjFileKind kind, const char *name, bool is_draft) {
  if (strncmp(name, prefixes[kind], strlen(prefixes[kind])) != 0) return -1;
  const long number = strtol(name + strlen(prefixes[kind]), NULL, 10);
  if (number < 0 || number >= INT_MAX) return -1;
  char own[NAME_SIZE];
  GetName(kind, (int)number, own);
  return (is_draft ? HjIsDraftOf(name, own) : strcmp(name, own) == 0) ? (int)number : -1;
}

static bool IsDraft(const char *name, const void *context) {
  (void)context;
  return ReadNumber(HJ_CHECKPOINT_FILE, name, true) >= 0 || ReadNumber(HJ_SNAPSHOT_FILE, name, true) >= 0;
}

static bool Lock(HjDirectory *directory, char message[]) {
  char path[PATH_MAX];
  directory->lock = open(Join(directory, LOCK_NAME, path), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (directory->lock < 0) return HjFailToWrite(message, directory->path, errno);
  const double began = MPI_Wtime();
  while (flock(directory->lock, LOCK_EX | LOCK_NB)) {
    if (errno != EWOULDBLOCK)
      return HjFail(message, "cannot lock %s: %s; keep checkpoints on a file system that has locks", path,
                    strerror(errno));
    if (MPI_Wtime() - began > LOCK_SECONDS)
      return HjFail(message, "%s is in use by a job that is still running; wait for it, or choose another directory",
                    directory->path);
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  }
  return true;
}

PetscErrorCode HjDirectoryOpen(MPI_Comm comm, const char *path, bool may_create, HjDirectory *directory) {
  PetscFunctionBeginUser;
  *directory = (HjDirectory){.comm = comm, .lock = -1};
  PetscCallMPI(MPI_Comm_rank(comm, &directory->rank));
  size_t length = strlen(path);
  PetscCheck(length > 0 && length < PATH_MAX - 2 * NAME_SIZE, comm, HJ_ERROR_INPUT,
             "the name of the checkpoint directory is empty or too long; choose another");
  while (length > 1 && path[length - 1] == '/') length--;
  PetscCall(PetscArraycpy(directory->path, path, length));

  int newest = 0;
  if (!may_create) PetscCall(HjDirectoryFindCheckpoint(directory, INT_MAX, &newest));
  PetscCheck(
      may_create || newest, comm, HJ_ERROR_FILE,
      "%s holds no checkpoint; give the directory that 'hamjac solve' had as -checkpoint, or repeat that command",
      path);
  char message[HJ_MESSAGE_SIZE] = "";
  if (directory->rank == 0) {
    HjMakeDirectories(directory->path, 0777);
    if (Lock(directory, message)) HjRemoveFiles(directory->path, IsDraft, NULL);
  }
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The lock's file stays: a job that is waiting for it would otherwise lock a file that no later job can see.
void HjDirectoryClose(HjDirectory *directory) {
  if (directory->lock >= 0) close(directory->lock);
  directory->lock = -1;
}

PetscErrorCode HjDirectoryFindCheckpoint(const HjDirectory *directory, int limit, int *number) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  DIR *listing = directory->rank == 0 ? opendir(directory->path) : NULL;
  if (directory->rank == 0 && !listing)
    HjFail(message, "cannot read the checkpoint directory %s: %s; check the path", directory->path, strerror(errno));
  *number = 0;
  for (const struct dirent *file; listing && (file = readdir(listing));) {
    const int found = ReadNumber(HJ_CHECKPOINT_FILE, file->d_name, false);
    if (found > *number && found < limit) *number = found;
  }
  if (listing) closedir(listing);
  PetscCall(HjErrorShare(directory->comm, HJ_ERROR_FILE, message));
  PetscCallMPI(MPI_Bcast(number, 1, MPI_INT, 0, directory->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  HjFileKind kind;
  int spared, also_spared;
} Pruning;

static bool IsPruned(const char *name, const void *context) {
  const Pruning *pruning = context;
  const int number = ReadNumber(pruning->kind, name, false);
  return number >= 0 && number != pruning->spared && number != pruning->also_spared;
}

void HjDirectoryPrune(const HjDirectory *directory, HjFileKind kind, int spared, int also_spared) {
  if (directory->rank == 0) HjRemoveFiles(directory->path, IsPruned, &(Pruning){kind, spared, also_spared});
}
