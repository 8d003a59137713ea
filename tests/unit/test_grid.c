// The distributed grid: its blocks, their halos, and values moved from one grid to another.
#include "grid_fixture.h"
#include "meshes/halo.h"
#include "meshes/transfer.h"

enum { NUM_COMPONENTS = 2, NUM_GHOSTS = 2 };

#define LINE(n, from, to)                                                                                              \
  { .num_nodes = (n), .lower = (from), .upper = (to) }
#define LOOP(n, from, to)                                                                                              \
  { .num_nodes = (n), .lower = (from), .upper = (to), .is_periodic = true }

typedef struct {
  int dim;
  HjAxis axes[HJ_MAX_AXES];
} Shape;

// On three ranks these are cut along the first, a middle or the last axis, in three, in two or not at all.
static const Shape shapes[] = {
    {1, {LINE(37, -1, 2)}},
    {1, {LOOP(17, 0, 1)}},
    {2, {LINE(9, 0, 1), LOOP(8, -1, 1)}},
    {2, {LOOP(26, 0, 2), LINE(11, -1, 1)}},
    {2, {LINE(8, 1, -1), LINE(25, 0, 1)}},
    {3, {LOOP(9, 0, 1), LINE(31, 0, 1), LINE(10, -1, 0)}},
    {3, {LINE(16, 0, 1), LOOP(9, 0, 1), LOOP(8, 0, 2)}},
    {4, {LINE(8, 0, 1), LOOP(8, 0, 1), LINE(9, 0, 1), LOOP(24, 0, 1)}},
};

static int degree; // Of Smooth().

// A polynomial, or a wave on a periodic axis. Neither exceeds 1 in size.
static double Factor(HjGrid grid, int component, const int index[], int axis, bool is_slope) {
  const HjAxis *line = &grid->axes[axis];
  const double length = line->upper - line->lower, shift = 0.3 + 0.1 * axis + 0.2 * component;
  const double s = (GetCoordinate(grid, index, axis) - line->lower) / length - shift;
  if (line->is_periodic) return is_slope ? PETSC_PI / length * cos(2 * PETSC_PI * s) : 0.5 + sin(2 * PETSC_PI * s) / 2;
  return is_slope ? (1 + degree * pow(s, degree - 1)) / (2 * length) : (s + pow(s, degree)) / 2;
}

static double Product(HjGrid grid, int component, const int index[], int differentiated_axis) {
  double product = 1;
  for (int a = 0; a < grid->dim; a++) product *= Factor(grid, component, index, a, a == differentiated_axis);
  return product;
}

static double Smooth(HjGrid grid, int component, const int index[]) { return Product(grid, component, index, -1); }

static void OnEachGrid(void (*check)(HjGrid)) {
  for (int k = 0; k < LENGTH(shapes); k++) {
    HjGrid grid;
    CALL(HjGridCreate(PETSC_COMM_WORLD, shapes[k].dim, shapes[k].axes, &grid));
    check(grid);
    CALL(HjGridDestroy(&grid));
  }
}

static void CheckTiling(HjGrid grid) {
  HjBox whole = {0};
  for (int a = 0; a < grid->dim; a++) whole.count[a] = grid->axes[a].num_nodes;
  const size_t size = HjBoxGetSize(grid->dim, &whole);
  assert_int_equal(size, grid->num_global);
  int *owners = calloc(size, sizeof *owners), num_faults = 0;
  for (size_t node = 0; node < grid->num_local; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &grid->block, node, index);
    num_faults += HjBoxGetOffset(grid->dim, &grid->block, index) != node;
    owners[HjBoxGetOffset(grid->dim, &whole, index)]++;
  }
  MPI_Allreduce(MPI_IN_PLACE, owners, (int)size, MPI_INT, MPI_SUM, grid->comm);
  for (size_t node = 0; node < size; node++) num_faults += owners[node] != 1;
  free(owners);

  for (int a = 0; a < grid->dim; a++) {
    num_faults += grid->num_local && grid->block.count[a] < HJ_MIN_BLOCK;
    for (int side = 0; side < 2; side++) {
      const HjBox face = HjGridGetFace(grid, a, side);
      int face_size = (int)HjBoxGetSize(grid->dim, &face);
      num_faults += face_size && face.start[a] != (side == HJ_LOWER ? 0 : whole.count[a] - 1);
      MPI_Allreduce(MPI_IN_PLACE, &face_size, 1, MPI_INT, MPI_SUM, grid->comm);
      num_faults += face_size * whole.count[a] != (grid->axes[a].is_periodic ? 0 : (int)size);
    }
  }
  ASSERT_SMALL(num_faults, 0);
}

TEST(BlocksAndTheirFacesTileTheGrid) { OnEachGrid(CheckTiling); }

TEST(LargeGridIsSharedEvenly) {
  HjGrid grid;
  int num_ranks;
  MPI_Comm_size(PETSC_COMM_WORLD, &num_ranks);
  CALL(HjGridCreate(PETSC_COMM_WORLD, 2, (HjAxis[]){LINE(1025, 0, 1), LOOP(1024, 0, 1)}, &grid));
  ASSERT_SMALL(Worst(0, (double)grid->num_local * num_ranks / (1025 * 1024) - 1), 0.01);
  CALL(HjGridDestroy(&grid));
}

// The largest error of a view within `reach` nodes along an axis, either at nodes of the grid or beyond its faces.
static double GetViewError(HjGrid grid, const HjView *view, Field *field, int axis, int reach, bool is_beyond_faces) {
  double error = 0;
  for (size_t node = 0; node < grid->num_local; node++)
    for (int step = -reach; step <= reach; step++) {
      int index[HJ_MAX_AXES];
      HjBoxGetIndex(grid->dim, &grid->block, node, index);
      const int local = index[axis] - grid->block.start[axis];
      index[axis] += step;
      const bool is_outside = index[axis] < 0 || index[axis] >= grid->axes[axis].num_nodes;
      if ((is_outside && !grid->axes[axis].is_periodic) != is_beyond_faces) continue;
      for (int c = 0; c < NUM_COMPONENTS; c++)
        error = Worst(error, *HjViewLocate(view, c, node, axis, local, step) - field(grid, c, index));
    }
  return error;
}

static void CheckExchange(HjGrid grid) {
  Vec vector = CreateField(grid, NUM_COMPONENTS, Noise);
  const double *values;
  CALL(VecGetArrayRead(vector, &values));
  for (int width = 1; width <= HJ_HALO_WIDTH; width++) {
    HjHalo halo;
    CALL(HjHaloCreate(grid, NUM_COMPONENTS, width, &halo));
    CALL(HjHaloExchange(halo, values));
    const HjView view = HjHaloGetView(halo, values);
    for (int a = 0; a < grid->dim; a++) ASSERT_SMALL(GetViewError(grid, &view, Noise, a, width, false), 0);
    CALL(HjHaloDestroy(&halo));
  }
  CALL(VecRestoreArrayRead(vector, &values));
  CALL(VecDestroy(&vector));
}

TEST(HalosHoldTheNeighbouringNodes) { OnEachGrid(CheckExchange); }

// With the slope of Smooth() at every other node of the face, and none at the rest.
static void Extrapolate(HjGrid grid, HjHalo halo, const double values[], int axis, HjSide side) {
  const HjBox face = HjGridGetFace(grid, axis, side);
  const size_t size = HjBoxGetSize(grid->dim, &face);
  double *slopes = calloc(NUM_COMPONENTS * size + 1, sizeof *slopes);
  for (size_t node = 0; node < size; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &face, node, index);
    for (int c = 0; c < NUM_COMPONENTS; c++)
      slopes[c * size + node] = (node + c) % 2 ? NAN : Product(grid, c, index, axis);
  }
  const double inward = (side == HJ_LOWER ? 1 : -1) * HjAxisGetSpacing(&grid->axes[axis]);
  HjHaloExtrapolate(halo, degree, values, axis, side, slopes, inward);
  free(slopes);
}

static void CheckExtrapolation(HjGrid grid) {
  Vec vector = CreateField(grid, NUM_COMPONENTS, Smooth);
  const double *values;
  HjHalo halo;
  CALL(VecGetArrayRead(vector, &values));
  CALL(HjHaloCreate(grid, NUM_COMPONENTS, HJ_HALO_WIDTH, &halo));
  const HjView view = HjHaloGetView(halo, values);
  for (int a = 0; a < grid->dim; a++) {
    for (int side = 0; side < 2; side++) Extrapolate(grid, halo, values, a, side);
    ASSERT_SMALL(GetViewError(grid, &view, Smooth, a, NUM_GHOSTS, true), 1e-12);
  }
  CALL(HjHaloDestroy(&halo));
  CALL(VecRestoreArrayRead(vector, &values));
  CALL(VecDestroy(&vector));
}

TEST(ExtrapolationIsExactForPolynomials) {
  for (degree = 3; degree <= 5; degree += 2) OnEachGrid(CheckExtrapolation);
}

// Lagrange's remainder for Factor(), between the middle two of `degree + 1` nodes. Polynomials have none.
static double GetRemainder(const HjAxis *axis) {
  double remainder = axis->is_periodic ? 0.5 : 0;
  for (int k = 0; k <= degree; k++) remainder *= 2 * PETSC_PI / axis->num_nodes * fabs(k - 0.5 * degree) / (k + 1);
  return remainder;
}

static void CheckInterpolation(HjGrid from, HjGrid to) {
  double bound = 1e-13;
  for (int a = 0; a < from->dim; a++) bound += GetRemainder(&from->axes[a]);
  Vec source = CreateField(from, NUM_COMPONENTS, Smooth), target = CreateField(to, NUM_COMPONENTS, Noise);
  CALL(HjGridInterpolate(from, source, degree + 1, to, target));
  CALL(VecDestroy(&source));
  ASSERT_SMALL(ConsumeDifference(target, CreateField(to, NUM_COMPONENTS, Smooth)), bound);
}

static void CheckInterpolationBothWays(HjGrid grid) {
  for (int is_nested = 0; is_nested < 2; is_nested++) {
    HjAxis axes[HJ_MAX_AXES];
    for (int a = 0; a < grid->dim; a++) {
      axes[a] = grid->axes[a];
      axes[a].num_nodes += is_nested ? axes[a].num_nodes - !axes[a].is_periodic : 7 * ((a + 1) % 3);
    }
    HjGrid finer;
    CALL(HjGridCreate(grid->comm, grid->dim, axes, &finer));
    CheckInterpolation(grid, finer);
    CheckInterpolation(finer, grid);
    CALL(HjGridDestroy(&finer));
  }
}

TEST(InterpolationLeavesLagrangesRemainder) {
  for (degree = 1; degree < HJ_MAX_STENCIL_WIDTH; degree += 2) OnEachGrid(CheckInterpolationBothWays);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(BlocksAndTheirFacesTileTheGrid),        cmocka_unit_test(LargeGridIsSharedEvenly),
      cmocka_unit_test(HalosHoldTheNeighbouringNodes),         cmocka_unit_test(ExtrapolationIsExactForPolynomials),
      cmocka_unit_test(InterpolationLeavesLagrangesRemainder),
  };
  PetscCall(PetscInitializeNoArguments());
  const int num_failed = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return num_failed;
}
