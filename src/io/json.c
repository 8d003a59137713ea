#include "io/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "io/file.h"

struct HjJson_ {
  MPI_Comm comm;
  char *path;
  FILE *file; // NULL on every rank but the first.
  int depth;
  bool is_empty; // Whether the innermost object has no member yet.
};

static void WriteString(FILE *file, const char *text) {
  fputc('"', file);
  for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
    if (*c == '"' || *c == '\\') fprintf(file, "\\%c", *c);
    else if (*c < ' ') fprintf(file, "\\u%04x", *c);
    else fputc(*c, file);
  }
  fputc('"', file);
}

static void StartLine(HjJson json) { fprintf(json->file, "\n%*s", 2 * json->depth, ""); }

// Returns whether this rank writes.
static bool StartMember(HjJson json, const char *key) {
  if (!json->file) return false;
  if (!json->is_empty) fputc(',', json->file);
  json->is_empty = false;
  StartLine(json);
  WriteString(json->file, key);
  fputs(": ", json->file);
  return true;
}

static void StartObject(HjJson json) {
  fputc('{', json->file);
  json->depth++;
  json->is_empty = true;
}

PetscErrorCode HjJsonOpen(MPI_Comm comm, const char *path, HjJson *json) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  char message[HJ_MESSAGE_SIZE] = "";
  FILE *file = rank == 0 ? fopen(path, "w") : NULL;
  if (rank == 0 && !file) HjFailToWrite(message, path, errno);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));

  PetscCall(PetscNew(json));
  **json = (struct HjJson_){.comm = comm, .file = file};
  PetscCall(PetscStrallocpy(path, &(*json)->path));
  if (file) StartObject(*json);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjJsonClose(HjJson *json) {
  PetscFunctionBeginUser;
  HjJson self = *json;
  MPI_Comm comm = self->comm;
  char message[HJ_MESSAGE_SIZE] = "";
  if (self->file) {
    HjJsonEndObject(self);
    fputc('\n', self->file);
    HjFileClose(self->file, self->path, message);
  }
  PetscCall(PetscFree(self->path));
  PetscCall(PetscFree(*json));
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjJsonAddString(HjJson json, const char *key, const char *value) {
  if (StartMember(json, key)) WriteString(json->file, value);
}

void HjJsonAddInteger(HjJson json, const char *key, int64_t value) {
  if (StartMember(json, key)) fprintf(json->file, "%" PRId64, value);
}

void HjJsonAddNumber(HjJson json, const char *key, double value) {
  char text[HJ_NUMBER_SIZE];
  if (StartMember(json, key)) fputs(isfinite(value) ? HjFormatNumber(value, text) : "null", json->file);
}

void HjJsonBeginObject(HjJson json, const char *key) {
  if (StartMember(json, key)) StartObject(json);
}

void HjJsonEndObject(HjJson json) {
  if (!json->file) return;
  json->depth--;
  if (!json->is_empty) StartLine(json);
  json->is_empty = false;
  fputc('}', json->file);
}
