// A study's folder: its tables as CSV and LaTeX, and its figure. Each file appears whole or not at all. The calls are
// collective.
#pragma once

#include "analysis/study/table.h"

/// Ended by NULL.
extern const char *const hj_study_file_names[];

/// Create the folder if need be, and fail now if its files cannot be written. It changes none of them.
PetscErrorCode HjStudyFilesPrepare(MPI_Comm comm, const char *folder);

/// Write the levels that are done, and remove any file that then no longer agrees with them.
PetscErrorCode HjStudyFilesWrite(MPI_Comm comm, const char *folder, const HjStudyTable *table, bool has_figure);
