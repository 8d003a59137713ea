// From an error on any rank to one message and one exit status.
#pragma once

#include <hamjac.h>
#include <stdbool.h>

/// Keep the first error's message in place of PETSc's traceback. Call it between MPI_Init() and PetscInitialize().
PetscErrorCode FailureCapture(void);
void FailureRelease(void);

/// Record bad input and return its error code. Unlike SETERRQ(), it works before PetscInitialize().
PetscErrorCode FailureRefuse(const char *format, ...) PETSC_ATTRIBUTE_FORMAT(1, 2);

/// Note one word of the user's PETSc options. They take the blame if PETSc rejects an argument.
void FailureNotePetscWord(const char *word);

/// Note, on all ranks, that the run has stopped with a checkpoint. That is no error, but has a status of its own.
void FailureNoteStop(void);

/// Meet the other ranks, print the message of the lowest that failed, and return its exit status on all.
/// A rank that failed and waits in vain prints its own message and aborts the job.
int FailureConclude(PetscErrorCode code);
