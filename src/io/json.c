#include "io/json.h"

#include <inttypes.h>
#include <math.h>

#include "io/file.h"

struct HjJson_ {
  MPI_Comm comm;
  HjDraft draft;
  FILE *file; // NULL on every rank but the first.
  int depth;
  bool is_empty; // Whether the innermost object or array has no member yet.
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
  if (!key) return true;
  WriteString(json->file, key);
  fputs(": ", json->file);
  return true;
}

static void Open(HjJson json, char bracket) {
  fputc(bracket, json->file);
  json->depth++;
  json->is_empty = true;
}

PetscErrorCode HjJsonOpen(MPI_Comm comm, const char *path, HjJson *json) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  char message[HJ_MESSAGE_SIZE] = "";
  HjDraft draft = {0};
  FILE *file = rank == 0 ? HjDraftOpen(path, &draft, message) : NULL;
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));

  PetscCall(PetscNew(json));
  **json = (struct HjJson_){.comm = comm, .draft = draft, .file = file};
  if (file) Open(*json, '{');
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
    HjDraftFinish(&self->draft, self->file, message);
  }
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

static void WriteNumber(FILE *file, double value) {
  char text[HJ_NUMBER_SIZE];
  fputs(isfinite(value) ? HjFormatNumber(value, text) : "null", file);
}

void HjJsonAddNumber(HjJson json, const char *key, double value) {
  if (StartMember(json, key)) WriteNumber(json->file, value);
}

void HjJsonAddBoolean(HjJson json, const char *key, bool value) {
  if (StartMember(json, key)) fputs(value ? "true" : "false", json->file);
}

void HjJsonAddNumbers(HjJson json, const char *key, int count, const double values[]) {
  if (!StartMember(json, key)) return;
  fputc('[', json->file);
  for (int i = 0; i < count; i++) {
    if (i) fputs(", ", json->file);
    WriteNumber(json->file, values[i]);
  }
  fputc(']', json->file);
}

static void Close(HjJson json, char bracket) {
  if (!json->file) return;
  json->depth--;
  if (!json->is_empty) StartLine(json);
  json->is_empty = false;
  fputc(bracket, json->file);
}

void HjJsonBeginObject(HjJson json, const char *key) {
  if (StartMember(json, key)) Open(json, '{');
}

void HjJsonBeginArray(HjJson json, const char *key) {
  if (StartMember(json, key)) Open(json, '[');
}

void HjJsonEndObject(HjJson json) { Close(json, '}'); }
void HjJsonEndArray(HjJson json) { Close(json, ']'); }
