// A folder that all ranks of a test share, as its working directory.
#pragma once

#include <glob.h>
#include <petscsys.h>
#include <stdlib.h>
#include <unistd.h>

static inline int GetRank(void) {
  int rank;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  return rank;
}

/// A cmocka set-up. Collective.
static inline int EnterScratch(void **state) {
  char folder[] = "/tmp/hamjac-XXXXXX";
  if (GetRank() == 0 && !mkdtemp(folder)) folder[0] = '\0';
  PetscCallMPI(MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, PETSC_COMM_WORLD));
  *state = strdup(folder);
  return chdir(folder);
}

/// A cmocka teardown. Collective.
static inline int LeaveScratch(void **state) {
  const int status = chdir("/");
  MPI_Barrier(PETSC_COMM_WORLD);
  const PetscErrorCode code = GetRank() == 0 ? PetscRMTree(*state) : 0;
  free(*state);
  return status || code;
}

/// Collective.
static inline size_t CountFiles(void) {
  MPI_Barrier(PETSC_COMM_WORLD);
  glob_t found = {0};
  const size_t count = glob("*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
  globfree(&found);
  MPI_Barrier(PETSC_COMM_WORLD);
  return count;
}
