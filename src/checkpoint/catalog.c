#include "checkpoint/catalog.h"

#include <errno.h>
#include <sys/stat.h>

#include "io/checksum.h"
#include "io/file.h"

#define WORD sizeof(uint64_t)
#define MAX_CATALOG_SIZE (1 << 28)

static const char magic[] = {'h', 'a', 'm', 'j', 'a', 'c', '\r', '\n'};

static size_t MeasureEntry(size_t size) { return sizeof(HjCatalogEntry) + (size + WORD - 1) / WORD * WORD; }

PetscErrorCode HjCatalogCreate(HjCatalog **catalog) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc(sizeof **catalog, catalog));
  **catalog = (HjCatalog){.version = HJ_CHECKPOINT_VERSION, .size = sizeof **catalog};
  PetscCall(PetscArraycpy((*catalog)->magic, magic, sizeof magic));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCatalogAdd(HjCatalog **catalog, const char *name, size_t size, HjCatalogEntry **entry) {
  PetscFunctionBeginUser;
  PetscCheck(strlen(name) < HJ_ENTRY_NAME_SIZE && !HjCatalogFind(*catalog, name), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "The name '%s' is too long for an archive, or is used twice", name);
  const size_t start = (*catalog)->size, length = MeasureEntry(size);
  PetscCall(PetscRealloc(start + length, catalog));
  (*catalog)->size += length;
  *entry = (HjCatalogEntry *)((char *)*catalog + start);
  PetscCall(PetscMemzero(*entry, length));
  PetscCall(PetscArraycpy((*entry)->name, name, strlen(name)));
  (*entry)->size = size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjCatalogEntry *HjCatalogGetNext(HjCatalog *catalog, HjCatalogEntry *entry) {
  char *next = entry ? (char *)entry + MeasureEntry(entry->size) : (char *)(catalog + 1);
  return next < (char *)catalog + catalog->size ? (HjCatalogEntry *)next : NULL;
}

HjCatalogEntry *HjCatalogFind(HjCatalog *catalog, const char *name) {
  HjCatalogEntry *entry = HjCatalogGetNext(catalog, NULL);
  while (entry && strcmp(entry->name, name) != 0) entry = HjCatalogGetNext(catalog, entry);
  return entry;
}

static uint64_t Sum(const HjCatalog *catalog) {
  const size_t start = offsetof(HjCatalog, version);
  return HjChecksumValues(0, (catalog->size - start) / WORD, (const double *)((const char *)catalog + start));
}

void HjCatalogSeal(HjCatalog *catalog) { catalog->checksum = Sum(catalog); }

static bool ReadStart(int file, HjCatalog *start, size_t *file_size, char damage[]) {
  struct stat status;
  if (fstat(file, &status)) return HjFail(damage, "cannot be read");
  *file_size = status.st_size;
  if (!HjFileReadAt(file, 0, sizeof *start, start)) return HjFail(damage, "is cut short");
  if (memcmp(start->magic, magic, sizeof magic) != 0 || start->size < sizeof *start || start->size > MAX_CATALOG_SIZE)
    return HjFail(damage, "does not begin like a checkpoint");
  return start->size <= *file_size || HjFail(damage, "is cut short");
}

// The checksum comes first, so that a damaged version number does not pass for a newer one.
static bool Verify(const HjCatalog *catalog, size_t file_size, char damage[]) {
  if (catalog->checksum != Sum(catalog)) return HjFail(damage, "does not match its checksum");
  if (catalog->version > HJ_CHECKPOINT_VERSION)
    return HjFail(damage, "has format version %d, which needs a newer hamjac", (int)catalog->version);
  return catalog->file_size == file_size ||
         HjFail(damage, "has %zu bytes in place of %zu", file_size, (size_t)catalog->file_size);
}

PetscErrorCode HjCatalogRead(MPI_Comm comm, int file, HjCatalog **catalog, char damage[]) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  *catalog = NULL;
  HjCatalog start = {0};
  size_t file_size = 0;
  if (rank == 0 && ReadStart(file, &start, &file_size, damage)) {
    PetscCall(PetscMalloc(start.size, catalog));
    if (HjFileReadAt(file, 0, start.size, *catalog)) Verify(*catalog, file_size, damage);
    else HjFail(damage, "cannot be read (%s)", strerror(errno));
  }
  PetscCallMPI(MPI_Bcast(damage, HJ_MESSAGE_SIZE, MPI_CHAR, 0, comm));
  if (damage[0]) PetscFunctionReturn(PetscFree(*catalog));
  PetscCallMPI(MPI_Bcast(&start.size, 1, MPI_UINT64_T, 0, comm));
  if (rank != 0) PetscCall(PetscMalloc(start.size, catalog));
  PetscCallMPI(MPI_Bcast(*catalog, (int)start.size, MPI_BYTE, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
