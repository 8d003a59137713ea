#include "base/guard.h"

#include <hamjac.h>

#include "base/allocate.h"
#include "base/error.h"

#define PATIENCE_SECONDS 60

/// The outermost public call.
static struct Call {
  int depth;
  MPI_Comm comm; ///< For its meetings alone.
  enum { RUNNING, ALL_ARE_TOLD, ABANDONED } state;
  int vote; ///< It must outlive a meeting that is abandoned.
  int line; ///< Of the first error, as is what follows.
  const char *function, *file;
  char message[2 * HJ_MESSAGE_SIZE];
} call;

static PetscErrorCode KeepFirstError(MPI_Comm comm, int line, const char *function, const char *file,
                                     PetscErrorCode code, PetscErrorType type, const char *message, void *context) {
  (void)comm, (void)context;
  if (call.message[0]) return code;
  if (type != PETSC_ERROR_INITIAL || !message) (void)PetscErrorMessage(code, &message, NULL);
  (void)snprintf(call.message, sizeof call.message, "%s", message ? message : "no message");
  call.line = line;
  call.function = function;
  call.file = file;
  return code;
}

// The others may be in a collective of PETSc's, if that has failed here too. Then this rank must get back to its
// caller.
static PetscErrorCode Vote(MPI_Comm comm, bool *is_complete) {
  PetscFunctionBeginUser;
  MPI_Request request;
  int is_done = !HjIsOutOfMemory();
  PetscCallMPI(MPI_Iallreduce(MPI_IN_PLACE, &call.vote, 1, MPI_INT, MPI_MIN, comm, &request));
  if (is_done) PetscCallMPI(MPI_Wait(&request, MPI_STATUS_IGNORE));
  for (const double began = MPI_Wtime(); !is_done && MPI_Wtime() - began < PATIENCE_SECONDS;)
    PetscCallMPI(MPI_Test(&request, &is_done, MPI_STATUS_IGNORE));
  *is_complete = is_done;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMeet(MPI_Comm comm, int *number) {
  PetscFunctionBeginUser;
  if (call.state == RUNNING) {
    int relation = MPI_UNEQUAL;
    if (call.depth) PetscCallMPI(MPI_Comm_compare(comm, call.comm, &relation));
    const bool is_of_all = relation == MPI_IDENT || relation == MPI_CONGRUENT;
    bool is_complete = false;
    call.vote = HjIsOutOfMemory() ? -1 : *number;
    PetscCall(Vote(is_of_all ? call.comm : comm, &is_complete));
    *number = call.vote;
    HjSetOutOfMemory(!is_complete || call.vote < 0);
    if (is_of_all && HjIsOutOfMemory()) call.state = is_complete ? ALL_ARE_TOLD : ABANDONED;
  }
  PetscCheck(!HjIsOutOfMemory(), PETSC_COMM_SELF, PETSC_ERR_MEM, "Out of memory");
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjGuardEnter(MPI_Comm comm) {
  if (call.depth++) return;
  call = (struct Call){.depth = 1};
  (void)MPI_Comm_dup(comm, &call.comm);
  (void)PetscPushErrorHandler(KeepFirstError, NULL);
}

PetscErrorCode HjGuardLeave(PetscErrorCode status) {
  if (call.depth > 1) {
    call.depth--;
    return status;
  }
  // After any other error the ranks are no longer in step.
  if (!status || HjErrorIsShared(status) || HjIsOutOfMemory()) (void)HjRequireMemory(call.comm);
  if (HjIsOutOfMemory()) {
    status = call.state == ALL_ARE_TOLD ? HJ_ERROR_INPUT : PETSC_ERR_MEM;
    (void)snprintf(call.message, sizeof call.message, "%s",
                   "Out of memory for the formulas; use shorter ones, fewer ranks on each machine, or more memory");
  }
  if (call.state != ABANDONED) (void)MPI_Comm_free(&call.comm);
  (void)PetscPopErrorHandler();
  HjSetOutOfMemory(false);
  call.depth = 0;
  call.state = RUNNING;
  if (!status) return PETSC_SUCCESS;
  return PetscError(PETSC_COMM_SELF, call.line, call.function, call.file, status, PETSC_ERROR_INITIAL, "%s",
                    call.message);
}
