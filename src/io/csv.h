// Columns of numbers, read by name from a CSV file as people and spreadsheets save it.
#pragma once

#include "base/error.h"

#define HJ_MAX_COLUMNS 128

typedef struct {
  size_t num_rows;
  double *columns[HJ_MAX_COLUMNS]; ///< Each has the shape [num_rows]; NULL for an optional one that the file lacks.
  int *lines;                      ///< Where each row is in the file.
} HjTable;

/// Read the columns `names[num_columns]`, of which the first `num_optional` may be missing. Rank 0 gets all the rows.
/// Collective. Release with HjTableDestroy(), also after a failure.
PetscErrorCode HjTableRead(MPI_Comm comm, const char *path, int num_columns, const char *const names[],
                           int num_optional, HjTable *table);
PetscErrorCode HjTableDestroy(HjTable *table);

/// The same for a table that a program wrote, where numbers may be nan or inf.
PetscErrorCode HjTableReadWithGaps(MPI_Comm comm, const char *path, int num_columns, const char *const names[],
                                   int num_optional, HjTable *table);

/// Copy the rows of rank 0 to all ranks. Collective.
PetscErrorCode HjTableShare(MPI_Comm comm, HjTable *table);
