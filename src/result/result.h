// Writing a result file, in the format of docs/formats.md.
#pragma once

#include "result/layout.h"

/// A result that is being written under a temporary name. Every call is collective, and fails with HJ_ERROR_FILE.
typedef struct HjResult_ *HjResult;

/// Create the temporary file and reserve all its space. `path` and `layout` must outlive the result.
/// Release with HjResultDestroy(), also after a failure.
PetscErrorCode HjResultCreate(MPI_Comm comm, const char *path, const HjLayout *layout, const HjOrigin *origin,
                              HjResult *result);

/// Write this rank's box of a field, which may be empty. Over all calls, each node must be written once.
PetscErrorCode HjResultWrite(HjResult result, int field, const HjBox *box, const double values[]);

/// Close the file, read it back, and only then give it and its XDMF file their names.
PetscErrorCode HjResultPublish(HjResult result, const char *status);

/// Remove whatever was not published.
PetscErrorCode HjResultDestroy(HjResult *result);

/// Remove what a run that was killed while it wrote this result has left. Only one rank makes this call.
void HjResultRemoveDrafts(const char *path);
