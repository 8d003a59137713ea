#include "base/error.h"

#include "base/guard.h"

PetscErrorCode HjErrorShare(MPI_Comm comm, PetscErrorCode code, const char *message) {
  PetscFunctionBeginUser;
  int rank, size;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  int speaker = message[0] ? rank : size;
  PetscCall(HjMeet(comm, &speaker));
  if (speaker == size) PetscFunctionReturn(PETSC_SUCCESS);

  char shared[HJ_MESSAGE_SIZE];
  PetscCall(PetscStrncpy(shared, message, sizeof shared));
  PetscCallMPI(MPI_Bcast(shared, sizeof shared, MPI_CHAR, speaker, comm));
  SETERRQ(comm, code, "%s", shared);
}
