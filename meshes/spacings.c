#include "meshes/spacings.h"

// The speed that damps a ring at a pole, as a share of that across it, and the radius at which this has faded.
#define RING_DAMPING 0.25
#define DAMPED_RADIUS 0.4

enum { CENTRE = HJ_HALO_WIDTH, NUM_NODES = 2 * HJ_HALO_WIDTH + 1 };

// The entries for one side, given the distances to the nodes `behind` on that side and to those `ahead` on the other.
static void FillSide(const double behind[], const double ahead[], int order, double entries[]) {
  entries[HJ_SIDE_GAP] = behind[1];
  // Newton's form: each term has the distances to the nodes before it, here over those of an even stencil.
  const double factors[] = {behind[1], behind[2] / 2, ahead[1], behind[3] / 3};
  for (int k = 0; k < 4; k++) entries[HJ_SIDE_WEIGHTS + k] = factors[k] * (k ? entries[HJ_SIDE_WEIGHTS + k - 1] : 1);
  double *ideal = entries + HJ_SIDE_IDEAL;
  if (order == 5) {
    ideal[0] = ahead[1] / (behind[3] + ahead[1]) * ahead[2] / (behind[3] + ahead[2]);
    ideal[2] = behind[2] / (behind[2] + ahead[2]) * behind[3] / (behind[3] + ahead[2]);
  } else ideal[0] = ahead[1] / (behind[2] + ahead[1]);
  ideal[1] = 1 - ideal[0] - ideal[2];
}

static void FillNode(const HjAxis *axis, int node, int order, double entries[HJ_NUM_SPACINGS]) {
  double x[NUM_NODES], distances[2][CENTRE + 1];
  for (int k = 0; k < NUM_NODES; k++) x[k] = HjAxisGetCoordinate(axis, node + k - CENTRE);
  const double unit = (x[CENTRE + 1] - x[CENTRE - 1]) / 2;
  for (int n = 1; n < NUM_NODES - 1; n++)
    for (int k = 0; k + n < NUM_NODES; k++) entries[HJ_SPACING_DIVISOR(n, k)] = n * unit / (x[k + n] - x[k]);
  for (int k = 1; k <= CENTRE; k++) {
    distances[HJ_LOWER][k] = (x[CENTRE] - x[CENTRE - k]) / unit;
    distances[HJ_UPPER][k] = (x[CENTRE + k] - x[CENTRE]) / unit;
  }
  for (int side = 0; side < 2; side++) {
    FillSide(distances[side], distances[!side], order, entries + HJ_SPACING_SIDE(side, 0));
    entries[HJ_SPACING_SIDE(side, HJ_SIDE_DENSITY)] = HjAxisGetSpacing(axis) / HjAxisGetGap(axis, node, side);
  }
}

static PetscErrorCode CreateRingDamping(HjGrid grid, int polar, double **damping) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(grid->block.count[polar], damping));
  for (int i = 0; i < grid->block.count[polar]; i++) {
    const double radius = HjAxisGetRadius(&grid->axes[polar], grid->block.start[polar] + i);
    (*damping)[i] = RING_DAMPING * PetscSqr(fmax(0, 1 - PetscSqr(radius / DAMPED_RADIUS))) / radius;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSpacingsCreate(HjGrid grid, int order, HjSpacings spacings[]) {
  PetscFunctionBeginUser;
  for (int a = 0; a < grid->dim; a++) {
    if (HjAxisHasPoles(&grid->axes[a])) PetscCall(CreateRingDamping(grid, a, &spacings[a].ring_damping));
    if (!HjAxisIsStretched(&grid->axes[a])) continue;
    const size_t count = spacings[a].count = (size_t)grid->block.count[a];
    PetscCall(PetscMalloc1(HJ_NUM_SPACINGS * count, &spacings[a].entries));
    for (size_t i = 0; i < count; i++) {
      double entries[HJ_NUM_SPACINGS] = {0};
      FillNode(&grid->axes[a], grid->block.start[a] + (int)i, order, entries);
      for (size_t k = 0; k < HJ_NUM_SPACINGS; k++) spacings[a].entries[k * count + i] = entries[k];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSpacingsDestroy(HjSpacings spacings[HJ_MAX_AXES]) {
  PetscFunctionBeginUser;
  for (int a = 0; a < HJ_MAX_AXES; a++) {
    PetscCall(PetscFree(spacings[a].entries));
    PetscCall(PetscFree(spacings[a].ring_damping));
  }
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
