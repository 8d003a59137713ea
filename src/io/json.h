// A JSON object, written member by member to a file that appears whole or not at all.
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct HjJson_ *HjJson;

/// Begin the outermost object. Rank 0 writes; the calls below do nothing on the others. `path` must outlive the
/// object. Collective.
PetscErrorCode HjJsonOpen(MPI_Comm comm, const char *path, HjJson *json);

/// End the outermost object, and give the file its name unless a write failed. Collective.
PetscErrorCode HjJsonClose(HjJson *json);

void HjJsonAddString(HjJson json, const char *key, const char *value);
void HjJsonAddInteger(HjJson json, const char *key, int64_t value);
void HjJsonAddNumber(HjJson json, const char *key, double value); ///< Reads back exactly; null unless it is finite.
void HjJsonAddBoolean(HjJson json, const char *key, bool value);
void HjJsonAddNumbers(HjJson json, const char *key, int count, const double values[]);

/// The members added between these two calls, whose keys must be NULL, are the items of an array.
void HjJsonBeginArray(HjJson json, const char *key);
void HjJsonEndArray(HjJson json);

/// Members added between these two calls belong to a nested object.
void HjJsonBeginObject(HjJson json, const char *key);
void HjJsonEndObject(HjJson json);
