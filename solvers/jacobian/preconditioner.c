#include "solvers/jacobian/preconditioner.h"

#include "solvers/jacobian/sweep.h"

struct HjPreconditioner_ {
  HjLevel level;
  HjSweep sweep;
  bool is_fresh;
  int num_axes, axes[HJ_MAX_AXES]; // Those with a face through which flow enters without data.
  Vec work[HJ_MAX_AXES];
  Vec first;
};

PetscErrorCode HjPreconditionerCreate(HjLevel level, HjPreconditioner *preconditioner) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(preconditioner));
  (*preconditioner)->level = level;
  PetscCall(HjSweepCreate(level, &(*preconditioner)->sweep));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPreconditionerDestroy(HjPreconditioner *preconditioner) {
  PetscFunctionBeginUser;
  if (!*preconditioner) PetscFunctionReturn(PETSC_SUCCESS);
  for (int k = 0; k < HJ_MAX_AXES; k++) PetscCall(VecDestroy(&(*preconditioner)->work[k]));
  PetscCall(HjSweepDestroy(&(*preconditioner)->sweep));
  PetscCall(PetscFree(*preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPreconditionerUpdate(HjPreconditioner preconditioner) {
  PetscFunctionBeginUser;
  HjLevel level = preconditioner->level;
  HjProblem problem = level->scheme->problem;
  HjSweepReset(preconditioner->sweep);
  preconditioner->is_fresh = true;
  preconditioner->num_axes = 0;
  for (int a = 0; a < level->grid->dim && problem->has_time && problem->equation == HJ_EQUATION_SCALAR; a++) {
    bool enters[2];
    for (int side = 0; side < 2; side++) PetscCall(HjLevelEntersWithoutData(level, a, side, &enters[side]));
    if (!enters[HJ_LOWER] && !enters[HJ_UPPER]) continue;
    const int k = preconditioner->num_axes++;
    preconditioner->axes[k] = a;
    if (!preconditioner->work[k]) PetscCall(HjGridCreateVector(level->grid, 1, &preconditioner->work[k]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// At the nodes where flow enters along an axis, add to `target` either the normal difference of `source`, or the
// outward rate times `source`.
static PetscErrorCode AddOnFaces(HjLevel level, int axis, bool is_difference, Vec source, Vec target) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, axis), slab = inner * (size_t)grid->block.count[axis];
  const double *from;
  double *to;
  PetscCall(VecGetArrayRead(source, &from));
  PetscCall(VecGetArray(target, &to));
  for (int side = 0; side < 2; side++) {
    if (level->block.faces[axis][side].kind != HJ_FACE_LINEAR) continue;
    const float *rates = level->jacobian.rates + (size_t)(2 * axis + side) * grid->num_local;
    for (size_t first = side == HJ_LOWER ? 0 : slab - inner; first < grid->num_local; first += slab)
      for (size_t node = first; node < first + inner; node++) {
        if (rates[node] >= 0) continue;
        to[node] += is_difference ? from[side == HJ_LOWER ? node + inner : node - inner] - from[node]
                                  : rates[node] * from[node];
      }
  }
  PetscCall(VecRestoreArray(target, &to));
  PetscCall(VecRestoreArrayRead(source, &from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Solve with the corrections for the axes from the k-th on. Nesting them serves the edges where such faces meet.
static PetscErrorCode Solve(HjPreconditioner preconditioner, int k, Vec rhs, Vec solution) {
  PetscFunctionBeginUser;
  if (k == preconditioner->num_axes) PetscFunctionReturn(HjSweepSolve(preconditioner->sweep, rhs, solution));
  Vec work = preconditioner->work[k];
  PetscCall(VecZeroEntries(work));
  PetscCall(AddOnFaces(preconditioner->level, preconditioner->axes[k], true, rhs, work));
  PetscCall(Solve(preconditioner, k + 1, work, solution));
  PetscCall(VecCopy(rhs, work));
  PetscCall(AddOnFaces(preconditioner->level, preconditioner->axes[k], false, solution, work));
  PetscCall(Solve(preconditioner, k + 1, work, solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Vec rhs, Vec solution) {
  PetscFunctionBeginUser;
  HjPreconditioner *context;
  PetscCall(PCShellGetContext(pc, &context));
  HjPreconditioner preconditioner = *context;
  // The sweep must find its order from a right-hand side on the whole grid, not on faces alone.
  if (preconditioner->is_fresh && preconditioner->num_axes)
    PetscCall(HjSweepSolve(preconditioner->sweep, rhs, solution));
  HjCell cell = preconditioner->level->cell;
  if (cell && !cell->has_response) {
    PetscCall(VecSet(solution, 1));
    PetscCall(HjSweepSolve(preconditioner->sweep, solution, cell->response));
    cell->has_response = true;
  }
  PetscCall(Solve(preconditioner, 0, rhs, solution));
  if (cell) PetscCall(HjCellCorrect(cell, rhs, solution));
  if (preconditioner->is_fresh && preconditioner->first) PetscCall(VecCopy(solution, preconditioner->first));
  preconditioner->is_fresh = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjPreconditionerKeepFirst(HjPreconditioner preconditioner, Vec first) {
  preconditioner->first = first;
  HjSweepSetFine(preconditioner->sweep);
}

PetscErrorCode HjPreconditionerAttach(PC pc, HjPreconditioner *preconditioner) {
  PetscFunctionBeginUser;
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetName(pc, "first-order sweep along the flow"));
  PetscCall(PCShellSetContext(pc, preconditioner));
  PetscCall(PCShellSetApply(pc, Apply));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjPreconditionerIsAttached(SNES snes, bool *is_attached) {
  PetscFunctionBeginUser;
  KSP ksp;
  PC pc;
  PetscBool is_shell;
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCSHELL, &is_shell));
  *is_attached = is_shell;
  PetscFunctionReturn(PETSC_SUCCESS);
}
