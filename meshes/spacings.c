#include "meshes/spacings.h"

// Where the slope of a stretch vanishes, so do the differences of any smooth field, and their quotient is all error.
// From this share of the distance to the neighbour on, the difference to that neighbour serves instead. It is so near
// that this costs little.
#define LEAST_SHARE 0.25

static void FillSide(const HjAxis *axis, int start, int count, HjSide side, int order, HjSpacings *spacings) {
  const int face = !HjAxisHasFaces(axis) ? -1 : side == HJ_LOWER ? 0 : axis->num_nodes - 1;
  for (int i = 0; i < count; i++) {
    const double near = HjAxisGetLocalSpacing(axis, start + i, side, 1);
    const double full = HjAxisGetLocalSpacing(axis, start + i, side, order);
    spacings->near[side][i] = HjAxisGetSpacing(axis) / near;
    spacings->full[side][i] = start + i == face || full < LEAST_SHARE * near ? 0 : HjAxisGetSpacing(axis) / full;
  }
}

PetscErrorCode HjSpacingsCreate(HjGrid grid, int order, HjSpacings spacings[]) {
  PetscFunctionBeginUser;
  for (int a = 0; a < grid->dim; a++) {
    const int count = grid->block.count[a];
    for (int side = 0; side < 2 && HjAxisIsStretched(&grid->axes[a]); side++) {
      PetscCall(PetscMalloc2(count, &spacings[a].near[side], count, &spacings[a].full[side]));
      FillSide(&grid->axes[a], grid->block.start[a], count, side, order, &spacings[a]);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSpacingsDestroy(HjSpacings spacings[HJ_MAX_AXES]) {
  PetscFunctionBeginUser;
  for (int a = 0; a < HJ_MAX_AXES; a++)
    for (int side = 0; side < 2; side++) PetscCall(PetscFree2(spacings[a].near[side], spacings[a].full[side]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSpacingsDefine(HjGrid grid, char defines[], size_t size) {
  PetscFunctionBeginUser;
  unsigned stretched = 0;
  char entry[48];
  PetscCall(PetscStrlcat(defines, "#define HJ_POLAR_AXES {", size));
  for (int a = 0; a < grid->dim; a++) {
    stretched |= (unsigned)HjAxisIsStretched(&grid->axes[a]) << a;
    PetscCall(PetscSNPrintf(entry, sizeof entry, "%d,", HjAxesFindPolar(grid->dim, grid->axes, a)));
    PetscCall(PetscStrlcat(defines, entry, size));
  }
  PetscCall(PetscSNPrintf(entry, sizeof entry, "}\n#define HJ_IS_STRETCHED %u\n", stretched));
  PetscCall(PetscStrlcat(defines, entry, size));
  PetscFunctionReturn(PETSC_SUCCESS);
}
