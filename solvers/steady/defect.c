#include "solvers/steady/defect.h"

#define GREATEST_SHARE 0.8 // Of the cost of standing still, which is minus the residual of a constant.

static PetscErrorCode FormResidual(HjLevel level, int order, Vec state, Vec residual) {
  level->block.order = order;
  return HjLevelFormResidual(level, state, residual);
}

PetscErrorCode HjFormDefect(HjLevel level, Vec state, Vec defect) {
  PetscFunctionBeginUser;
  Vec limit, work;
  double least;
  PetscCall(VecDuplicate(state, &limit));
  PetscCall(VecDuplicate(state, &work));
  PetscCall(FormResidual(level, 1, state, defect));
  PetscCall(FormResidual(level, 3, state, work));
  PetscCall(VecAXPY(defect, -1, work));

  PetscCall(VecMin(state, NULL, &least));
  PetscCall(VecSet(work, least));
  PetscCall(FormResidual(level, 1, work, limit));
  PetscCall(VecZeroEntries(work));
  PetscCall(VecPointwiseMin(limit, limit, work));
  PetscCall(VecScale(limit, GREATEST_SHARE));
  PetscCall(VecPointwiseMax(defect, defect, limit));
  PetscCall(VecScale(limit, -1));
  PetscCall(VecPointwiseMin(defect, defect, limit));
  PetscCall(VecDestroy(&limit));
  PetscCall(VecDestroy(&work));
  PetscFunctionReturn(PETSC_SUCCESS);
}
