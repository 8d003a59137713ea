#include "io/joint.h"

#include <fcntl.h>
#include <unistd.h>

static void Reserve(HjDraft *draft, size_t size, const void *head, size_t head_size, char message[]) {
  FILE *file = HjDraftOpen(draft->path, draft, message);
  if (!file) return;
  const int error_number = posix_fallocate(fileno(file), 0, (off_t)size);
  if (error_number) HjFailToWrite(message, draft->path, error_number);
  else fwrite(head, 1, head_size, file);
  HjFileClose(file, draft->path, message);
}

PetscErrorCode HjJointDraftCreate(MPI_Comm comm, const char *path, size_t size, const void *head, size_t head_size,
                                  HjJointDraft *joint) {
  PetscFunctionBeginUser;
  *joint = (HjJointDraft){.comm = comm, .draft.path = path};
  PetscCallMPI(MPI_Comm_rank(comm, &joint->rank));
  char message[HJ_MESSAGE_SIZE] = "";
  if (joint->rank == 0) Reserve(&joint->draft, size, head, head_size, message);
  PetscCall(HjErrorShare(comm, HJ_ERROR_FILE, message));
  PetscCall(PetscStrncpy(joint->temporary, joint->draft.temporary, sizeof joint->temporary));
  PetscCallMPI(MPI_Bcast(joint->temporary, sizeof joint->temporary, MPI_CHAR, 0, comm));
  // A collective open that fails on only some ranks hangs.
  PetscCall(HjJointDraftRequire(joint, access(joint->temporary, W_OK) == 0, "not every rank can reach it"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjJointDraftRequire(const HjJointDraft *joint, bool has_succeeded, const char *cause) {
  PetscFunctionBeginUser;
  char message[HJ_MESSAGE_SIZE] = "";
  if (!has_succeeded)
    HjFail(message, "cannot write %s: %s; check that its disk is sound, has room and is shared by all ranks",
           joint->draft.path, cause);
  PetscCall(HjErrorShare(joint->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjJointDraftSync(const HjJointDraft *joint) {
  return HjJointDraftRequire(joint, HjFileSync(joint->temporary) == 0, "it did not reach the disk");
}

PetscErrorCode HjJointDraftPublish(HjJointDraft *joint, bool has_read_back) {
  PetscFunctionBeginUser;
  PetscCall(HjJointDraftRequire(joint, has_read_back, "it does not read back as it was written"));
  char message[HJ_MESSAGE_SIZE] = "";
  if (joint->rank == 0) HjDraftPublish(&joint->draft, message);
  PetscCall(HjErrorShare(joint->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}
