// A JSON object, written to a file member by member.
#pragma once

#include "base/error.h"

typedef struct HjJson_ *HjJson;

/// Begin the outermost object. Rank 0 writes; the calls below do nothing on the others. Collective.
PetscErrorCode HjJsonOpen(MPI_Comm comm, const char *path, HjJson *json);

/// End the outermost object, and report any write that failed. Collective.
PetscErrorCode HjJsonClose(HjJson *json);

void HjJsonAddString(HjJson json, const char *key, const char *value);
void HjJsonAddInteger(HjJson json, const char *key, int64_t value);
void HjJsonAddNumber(HjJson json, const char *key, double value); ///< Reads back exactly; null unless it is finite.

/// Members added between these two calls belong to a nested object.
void HjJsonBeginObject(HjJson json, const char *key);
void HjJsonEndObject(HjJson json);
