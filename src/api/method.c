#include "api/method.h"

#include "base/guard.h"

PetscErrorCode HjMethodCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjMethod *method) {
  PetscFunctionBeginUser;
  if (HjSettingsAreStepped(problem, settings)) {
    PetscCall(HjEvolutionCreate(comm, problem, settings, &method->evolution));
    method->solution = HjEvolutionGetSolution(method->evolution);
  } else {
    PetscCall(HjSteadyCreate(comm, problem, settings, &method->steady));
    method->solution = HjSteadyGetSolution(method->steady);
  }
  const PetscErrorCode status = HjRequireMemory(comm);
  if (status) PetscCall(HjMethodDestroy(method));
  PetscFunctionReturn(status);
}

PetscErrorCode HjMethodDestroy(HjMethod *method) {
  PetscFunctionBeginUser;
  if (method->evolution) PetscCall(HjEvolutionDestroy(&method->evolution));
  if (method->steady) PetscCall(HjSteadyDestroy(&method->steady));
  method->solution = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMethodSolve(const HjMethod *method, HjSnapshotFn *on_snapshot, void *context) {
  if (method->evolution) return HjEvolutionSolve(method->evolution, on_snapshot, context);
  PetscCall(HjSteadySolve(method->steady));
  return method->solution->is_stopped || !on_snapshot ? PETSC_SUCCESS : on_snapshot(context, 0);
}
