#include "kernel/sources.h"

#include <stdbool.h>
#include <string.h>

static bool StartsWith(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

// NOLINTBEGIN(misc-no-recursion): each embedded source is entered once.

static PetscErrorCode WriteEmbedded(const char *name, bool is_written[], FILE *file);

// The #line directives let a compiler's messages and a profiler name the original file.
static PetscErrorCode WriteExpanded(HjSourceFile source, bool is_written[], FILE *file) {
  PetscFunctionBeginUser;
  (void)fprintf(file, "#line 1 \"%s\"\n", source.name);
  const char *line = source.text;
  for (int number = 1; *line; number++) {
    const int length = (int)strcspn(line, "\n");
    char included[256];
    if (StartsWith(line, "#include \"") && sscanf(line, "#include \"%255[^\"]", included) == 1) {
      PetscCall(WriteEmbedded(included, is_written, file));
      (void)fprintf(file, "#line %d \"%s\"\n", number + 1, source.name);
    } else {
      (void)fprintf(file, "%.*s\n", StartsWith(line, "#pragma once") ? 0 : length, line);
    }
    line += length + (line[length] == '\n');
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WriteEmbedded(const char *name, bool is_written[], FILE *file) {
  PetscFunctionBeginUser;
  int index = 0;
  while (hj_embedded_sources[index].name && strcmp(hj_embedded_sources[index].name, name) != 0) index++;
  PetscCheck(hj_embedded_sources[index].name, PETSC_COMM_SELF, PETSC_ERR_PLIB, "embed.cmake does not embed %s", name);
  if (is_written[index]) PetscFunctionReturn(PETSC_SUCCESS);
  is_written[index] = true;
  PetscCall(WriteExpanded(hj_embedded_sources[index], is_written, file));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// NOLINTEND(misc-no-recursion)

PetscErrorCode HjSourceFilesWrite(int count, const HjSourceFile sources[], FILE *file) {
  PetscFunctionBeginUser;
  int num_embedded = 0;
  while (hj_embedded_sources[num_embedded].name) num_embedded++;
  bool *is_written;
  PetscCall(PetscCalloc1(num_embedded, &is_written));
  for (int i = 0; i < count; i++) {
    if (sources[i].text) PetscCall(WriteExpanded(sources[i], is_written, file));
    else PetscCall(WriteEmbedded(sources[i].name, is_written, file));
  }
  PetscCall(PetscFree(is_written));
  PetscFunctionReturn(PETSC_SUCCESS);
}
