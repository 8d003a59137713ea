#include "base/options.h"

PetscErrorCode HjHasAnyOption(const char *prefix, const char *const names[], bool *has_any) {
  PetscFunctionBeginUser;
  *has_any = false;
  for (; *names; names++) {
    PetscBool is_given;
    PetscCall(PetscOptionsHasName(NULL, prefix, *names, &is_given));
    *has_any |= is_given;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPushStage(const char *name) {
  PetscFunctionBeginUser;
  PetscLogStage stage;
  PetscCall(PetscLogStageGetId(name, &stage));
  if (stage < 0) PetscCall(PetscLogStageRegister(name, &stage));
  PetscCall(PetscLogStagePush(stage));
  PetscFunctionReturn(PETSC_SUCCESS);
}
