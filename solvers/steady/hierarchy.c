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
  *hierarchy = (HjHierarchy){.order = order, .num_unknowns = num_unknowns, .grids = {finest}, .change = NAN};
  HjAxis axes[HJ_MAX_AXES];
  for (int *depth = &hierarchy->guess.depth; Coarsen(hierarchy->grids[*depth], axes); ++*depth)
    PetscCall(HjGridCreate(finest->comm, finest->dim, axes, &hierarchy->grids[*depth + 1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyDestroy(HjHierarchy *hierarchy) {
  PetscFunctionBeginUser;
  PetscCall(VecDestroy(&hierarchy->guess.values));
  for (int depth = 0; depth < HJ_MAX_LEVELS; depth++) PetscCall(VecDestroy(&hierarchy->starts[depth]));
  for (int depth = 1; depth < HJ_MAX_LEVELS; depth++) PetscCall(HjGridDestroy(&hierarchy->grids[depth]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// One level at a time, so that no rank needs more than its share of any grid.
PetscErrorCode HjHierarchySetStart(HjHierarchy *hierarchy, Vec start) {
  PetscFunctionBeginUser;
  for (int depth = 0; depth < HJ_MAX_LEVELS; depth++) PetscCall(VecDestroy(&hierarchy->starts[depth]));
  hierarchy->starts[0] = start;
  for (int depth = 1; depth <= hierarchy->guess.depth; depth++) {
    HjGrid grid = hierarchy->grids[depth];
    PetscCall(HjGridCreateVector(grid, hierarchy->num_unknowns, &hierarchy->starts[depth]));
    PetscCall(HjGridInterpolate(hierarchy->grids[depth - 1], hierarchy->starts[depth - 1], 2, grid,
                                hierarchy->starts[depth]));
  }
  hierarchy->guess.start = hierarchy->starts[hierarchy->guess.depth];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyArchive(HjHierarchy *hierarchy, HjArchive archive) {
  PetscFunctionBeginUser;
  HjGuess *guess = &hierarchy->guess;
  const bool is_loading = HjArchiveIsLoading(archive);
  int quality = (int)guess->quality;
  bool has_start = guess->start;
  PetscCall(HjArchiveInteger(archive, "depth", &guess->depth));
  PetscCall(HjArchiveInteger(archive, "guess_quality", &quality));
  PetscCall(HjArchiveNumbers(archive, "change", 1, &hierarchy->change));
  PetscCall(HjArchiveFlag(archive, "has_start", &has_start));
  guess->quality = (HjQuality)quality;
  if (quality != HJ_QUALITY_NONE) {
    if (is_loading)
      PetscCall(HjGridCreateVector(hierarchy->grids[guess->depth], hierarchy->num_unknowns, &guess->values));
    PetscCall(HjArchiveVector(archive, "guess", hierarchy->grids[guess->depth], guess->values));
  }
  Vec start = is_loading ? NULL : hierarchy->starts[0];
  if (has_start && is_loading) PetscCall(HjGridCreateVector(hierarchy->grids[0], hierarchy->num_unknowns, &start));
  if (has_start) PetscCall(HjArchiveVector(archive, "start", hierarchy->grids[0], start));
  if (is_loading && has_start) PetscCall(HjHierarchySetStart(hierarchy, start));
  guess->start = hierarchy->starts[guess->depth];
  PetscFunctionReturn(PETSC_SUCCESS);
}

// This uses up the guess. At a kink the change shows little but the error of interpolating across it.
static PetscErrorCode MeasureChange(HjHierarchy *hierarchy, Vec solution, HjQuality quality) {
  PetscFunctionBeginUser;
  HjGuess *guess = &hierarchy->guess;
  hierarchy->change = NAN;
  if (guess->quality == HJ_QUALITY_SMOOTH && quality == HJ_QUALITY_SMOOTH) {
    PetscCall(VecAXPY(guess->values, -1, solution));
    PetscCall(VecNorm(guess->values, NORM_INFINITY, &hierarchy->change));
  }
  PetscCall(VecDestroy(&guess->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyAdvance(HjHierarchy *hierarchy, Vec solution, HjQuality quality) {
  PetscFunctionBeginUser;
  HjGuess *guess = &hierarchy->guess;
  PetscCall(MeasureChange(hierarchy, solution, quality));
  *guess = (HjGuess){.quality = quality, .depth = guess->depth - 1, .start = hierarchy->starts[guess->depth - 1]};
  if (quality == HJ_QUALITY_NONE) PetscFunctionReturn(PETSC_SUCCESS);
  // Newton's method removes smooth errors at once and rough ones slowly, so interpolate beyond the scheme's order.
  const int width = quality >= HJ_QUALITY_ROUGH ? PetscMin(hierarchy->order + 3, HJ_MAX_STENCIL_WIDTH) : 2;
  const HjGrid *grids = &hierarchy->grids[guess->depth];
  PetscCall(HjGridCreateVector(grids[0], hierarchy->num_unknowns, &guess->values));
  PetscCall(HjGridInterpolate(grids[1], solution, width, grids[0], guess->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHierarchyEstimateError(HjHierarchy *hierarchy, Vec solution, HjQuality quality, double *error) {
  PetscFunctionBeginUser;
  const double before = hierarchy->change;
  PetscCall(MeasureChange(hierarchy, solution, quality));
  // Until the grids resolve the solution, its changes fall more slowly than the order says.
  const double fall = fmax(1.5, fmin(before / hierarchy->change, 1 << hierarchy->order));
  *error = hierarchy->change / (fall - 1);
  // The change shows nothing of an axis that is too short to halve.
  for (int a = 0; hierarchy->grids[1] && a < hierarchy->grids[0]->dim; a++)
    if (hierarchy->grids[1]->axes[a].num_nodes == hierarchy->grids[0]->axes[a].num_nodes) *error = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}
