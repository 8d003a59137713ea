#include "solvers/steady/hierarchy.h"

#include "meshes/transfer.h"

// Halve every axis that stays long enough. The levels need not nest. Returns whether any axis was halved.
static bool Coarsen(HjGrid finer, bool is_finest, HjAxis axes[]) {
  bool is_coarser = false;
  for (int a = 0; a < finer->dim; a++) {
    const HjAxis halved = HjGridCoarsenAxis(finer, a);
    // The shortest axes give a poor guess. They pay only where there are many, or for a small grid's error estimate.
    const bool may_be_short = a < finer->dim - 1 && (finer->dim > 3 || is_finest);
    axes[a] = finer->axes[a];
    if (halved.num_nodes < (may_be_short ? HJ_MIN_BLOCK : HJ_MIN_ROW)) continue;
    axes[a] = halved;
    is_coarser = true;
  }
  return is_coarser;
}

PetscErrorCode HjHierarchyCreate(HjGrid finest, int order, int num_unknowns, HjHierarchy *hierarchy) {
  PetscFunctionBeginUser;
  *hierarchy = (HjHierarchy){.order = order, .num_unknowns = num_unknowns, .grids = {finest}};
  HjAxis axes[HJ_MAX_AXES];
  for (int *depth = &hierarchy->guess.depth; Coarsen(hierarchy->grids[*depth], !*depth, axes); ++*depth)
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

PetscErrorCode HjHierarchyAdvance(HjHierarchy *hierarchy, Vec solution, HjQuality quality) {
  PetscFunctionBeginUser;
  HjGuess *guess = &hierarchy->guess;
  PetscCall(VecDestroy(&guess->values));
  *guess = (HjGuess){.quality = quality, .depth = guess->depth - 1, .start = hierarchy->starts[guess->depth - 1]};
  if (quality == HJ_QUALITY_NONE) PetscFunctionReturn(PETSC_SUCCESS);
  // Newton's method removes smooth errors at once and rough ones slowly, so interpolate beyond the scheme's order.
  const int width = quality >= HJ_QUALITY_ROUGH ? PetscMin(hierarchy->order + 3, HJ_MAX_STENCIL_WIDTH) : 2;
  const HjGrid *grids = &hierarchy->grids[guess->depth];
  PetscCall(HjGridCreateVector(grids[0], hierarchy->num_unknowns, &guess->values));
  PetscCall(HjGridInterpolate(grids[1], solution, width, grids[0], guess->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
