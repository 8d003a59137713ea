// What a checkpoint keeps of a finished solve besides its snapshots.
#include "solvers/solution.h"

static PetscErrorCode ArchiveEstimate(HjSolution *solution, HjArchive archive) {
  PetscFunctionBeginUser;
  HjEstimate *estimate = &solution->estimate;
  bool is_present = !isnan(solution->error_estimate);
  HjArchiveAskFor(archive, "estimate_mean", &is_present);
  if (!is_present) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjArchiveNumbers(archive, "error_estimate", 1, &solution->error_estimate));
  PetscCall(HjArchiveNumbers(archive, "estimate_mean", 1, &estimate->mean));
  PetscCall(HjArchiveFlag(archive, "estimate_has_kinks", &estimate->has_kinks));
  PetscCall(HjArchiveFlag(archive, "estimate_is_doubtful", &estimate->is_doubtful));
  PetscCall(HjArchiveInteger(archive, "estimate_unseen_axes", &estimate->unseen_axes));
  PetscCall(HjArchiveNumbers(archive, "estimate_seconds", 1, &estimate->seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolutionArchiveFigures(void *solution, HjArchive archive) {
  PetscFunctionBeginUser;
  HjSolution *self = solution;
  PetscCall(HjArchiveInteger(archive, "steps", &self->steps));
  PetscCall(HjArchiveInteger(archive, "nonlinear_iterations", &self->nonlinear_iterations));
  PetscCall(HjArchiveInteger(archive, "linear_iterations", &self->linear_iterations));
  PetscCall(HjArchiveNumbers(archive, "solve_seconds", 1, &self->solve_seconds));
  PetscCall(HjArchiveNumbers(archive, "error_linf", 1, &self->error_linf));
  PetscCall(ArchiveEstimate(self, archive));
  HjArchiveAskFor(archive, "energy", &self->has_energy);
  if (self->has_energy) PetscCall(HjArchiveNumbers(archive, "energy", 1, &self->energy));
  PetscFunctionReturn(PETSC_SUCCESS);
}
