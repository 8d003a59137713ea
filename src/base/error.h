// The three failures that a user can meet. Raise them with PetscCheck() or SETERRQ() on every rank together, with one
// sentence that gives the cause and the remedy. Any other PETSc error code is a fault of the program.
#pragma once

#include "base/compat.h"

#define HJ_ERROR_INPUT PETSC_ERR_USER_INPUT        ///< Bad input or options: exit status 2.
#define HJ_ERROR_NO_SOLUTION PETSC_ERR_CONV_FAILED ///< No valid solution: exit status 3.
#define HJ_ERROR_FILE PETSC_ERR_FILE_UNEXPECTED    ///< Reading, writing or compiling failed: exit status 4.

// PETSc's default handler ends every rank but the first of the communicator that an error names.
#define PetscError(comm, ...) ((void)(comm), PetscError(PETSC_COMM_SELF, __VA_ARGS__))

#define HJ_MESSAGE_SIZE 1024

/// Raise `code` on all ranks if any has a non-empty `message`, with that of the lowest such rank. Collective.
/// It also fails on all if any is out of memory: see base/guard.h.
PetscErrorCode HjErrorShare(MPI_Comm comm, PetscErrorCode code, const char *message);
