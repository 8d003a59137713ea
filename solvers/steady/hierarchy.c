#include "solvers/steady/hierarchy.h"

#include "meshes/transfer.h"

// Halve every axis that stays long enough. The levels need not nest. Returns whether any axis was halved.
static bool Coarsen(HjGrid finer, HjAxis axes[]) {
  bool is_coarser = false;
  for (int a = 0; a < finer->dim; a++) {
    axes[a] = finer->axes[a];
    const int halved = (axes[a].num_nodes + (axes[a].is_periodic ? 1 : 2)) / 2;
    // The shortest axes give a poor guess, and pay only where there are many.
    if (halved < (finer->dim > 3 && a < finer->dim - 1 ? HJ_MIN_BLOCK : HJ_MIN_ROW)) continue;
    axes[a].num_nodes = halved;
    is_coarser = true;
  }
  return is_coarser;
}

PetscErrorCode HjHierarchyCreate(HjGrid finest, int order, int num_unknowns, HjHierarchy *hierarchy) {
  PetscFunctionBeginUser;
  *hierarchy = (HjHierarchy){.order = order, .num_unknowns = num_unknowns, .grids = {finest}};
  HjAxis axes[HJ_MAX_AXES];
  for (int *depth = &hierarchy->guess.depth; Coarsen(hierarchy->grids[*depth], axes); ++*depth)
    PetscCall(HjGridCreate(finest->comm, finest->dim, axes, &hierarchy->grids[*depth + 1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyDestroy(HjHierarchy *hierarchy) {
  PetscFunctionBeginUser;
  PetscCall(VecDestroy(&hierarchy->guess.values));
  for (int depth = 1; depth < HJ_MAX_LEVELS; depth++) PetscCall(HjGridDestroy(&hierarchy->grids[depth]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyAdvance(HjHierarchy *hierarchy, Vec solution, HjQuality quality) {
  PetscFunctionBeginUser;
  HjGuess *guess = &hierarchy->guess;
  PetscCall(VecDestroy(&guess->values));
  *guess = (HjGuess){.quality = quality, .depth = guess->depth - 1};
  if (quality == HJ_QUALITY_NONE) PetscFunctionReturn(PETSC_SUCCESS);
  // Newton's method removes smooth errors at once and rough ones slowly, so interpolate beyond the scheme's order.
  const int width = quality == HJ_QUALITY_SMOOTH ? PetscMin(hierarchy->order + 3, HJ_MAX_STENCIL_WIDTH) : 2;
  const HjGrid *grids = &hierarchy->grids[guess->depth];
  PetscCall(HjGridCreateVector(grids[0], hierarchy->num_unknowns, &guess->values));
  PetscCall(HjGridInterpolate(grids[1], solution, width, grids[0], guess->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyEstimateError(HjHierarchy *hierarchy, Vec solution, HjQuality quality, double *error) {
  PetscFunctionBeginUser;
  HjGuess *guess = &hierarchy->guess;
  *error = NAN;
  // At a kink the difference shows little but the error of interpolating across it.
  if (guess->quality == HJ_QUALITY_SMOOTH && quality == HJ_QUALITY_SMOOTH) {
    PetscCall(VecAXPY(guess->values, -1, solution));
    PetscCall(VecNorm(guess->values, NORM_INFINITY, error));
    *error /= (1 << hierarchy->order) - 1;
  }
  PetscCall(VecDestroy(&guess->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
