#include "grid_fixture.h"
#include "meshes/fourier.h"
#include "meshes/halo.h"

#define POLAR(n, turns)                                                                                                \
  { .num_nodes = (n), .upper = PETSC_PI, .turned = (turns) }
#define ANGLE(n)                                                                                                       \
  { .num_nodes = (n), .upper = 2 * PETSC_PI, .is_periodic = true }

// The first component is smooth on SO(3), or on the sphere if there is no third angle. The second is its slope along
// the polar angle, which is odd.
static double Attitude(HjGrid grid, int component, const int index[]) {
  double theta = 0, angles[2] = {0};
  for (int a = 0, k = 0; a < grid->dim; a++) {
    if (HjAxisHasPoles(&grid->axes[a])) theta = (index[a] + 0.5) * PETSC_PI / grid->axes[a].num_nodes;
    else angles[k++] = 2 * PETSC_PI * index[a] / grid->axes[a].num_nodes;
  }
  const double even = grid->dim == 3 ? sin(angles[0]) * cos(angles[1]) : 1, odd = cos(angles[0] + 1);
  return component ? odd * cos(theta) - even * sin(theta) : odd * sin(theta) + even * cos(theta);
}

static void CheckHalo(int dim, const HjAxis axes[], int polar) {
  HjGrid grid;
  HjHalo halo;
  const double *values;
  CALL(HjGridCreate(PETSC_COMM_WORLD, dim, axes, &grid));
  Vec vector = CreateField(grid, 2, Attitude);
  CALL(HjHaloCreate(grid, 2, HJ_HALO_WIDTH, &halo));
  for (int side = 0; side < 2; side++) grid->axes[polar].odd[side] = 1U << 1;
  HjHaloSetOddUnknowns(halo);
  CALL(VecGetArrayRead(vector, &values));
  CALL(HjHaloExchange(halo, values));
  const HjView view = HjHaloGetView(halo, values);
  double error = 0;
  for (size_t node = 0; node < grid->num_local; node++)
    for (int step = -HJ_HALO_WIDTH; step <= HJ_HALO_WIDTH; step++) {
      int index[HJ_MAX_AXES];
      HjBoxGetIndex(dim, &grid->block, node, index);
      const int local = index[polar] - grid->block.start[polar];
      index[polar] += step;
      for (int c = 0; c < 2; c++)
        error = Worst(error, *HjViewLocate(&view, c, node, polar, local, step) - Attitude(grid, c, index));
    }
  ASSERT_SMALL(error, 1e-14);
  CALL(VecRestoreArrayRead(vector, &values));
  CALL(VecDestroy(&vector));
  CALL(HjHaloDestroy(&halo));
  CALL(HjGridDestroy(&grid));
}

TEST(HalosContinueSmoothFieldsAcrossThePoles) {
  CheckHalo(2, (HjAxis[]){POLAR(19, 1), ANGLE(10)}, 0);
  CheckHalo(2, (HjAxis[]){ANGLE(36), POLAR(25, 2)}, 1);
  CheckHalo(3, (HjAxis[]){ANGLE(8), POLAR(13, 5), ANGLE(12)}, 1);
  CheckHalo(3, (HjAxis[]){ANGLE(8), ANGLE(6), POLAR(24, 6)}, 2);
}

TEST(FoldingKeepsThePointOnTheSphere) {
  const HjAxis axes[] = {POLAR(8, 1), ANGLE(8)};
  for (int k = -9; k <= 9; k++) {
    const double theta = 0.9 * k;
    double point[] = {theta, 1};
    assert_int_equal(HjAxesFold(2, axes, point), sin(theta) < 0 ? HJ_AXIS_BIT(2, 0) : 0);
    assert_true(point[0] >= 0 && point[0] <= PETSC_PI);
    ASSERT_SMALL(hypot(cos(point[0]) - cos(theta), sin(point[0]) * sin(point[1]) - sin(theta) * sin(1)), 1e-14);
  }
}

TEST(TransformIsTheFourierSum) {
  enum { OUTER = 2, INNER = 3, LONGEST = 60, SIZE = OUTER * LONGEST * INNER };
  for (int length = 1; length <= LONGEST; length++) {
    double memory[4][SIZE], error = 0;
    for (int i = 0; i < SIZE; i++) {
      memory[0][i] = sin(i * i);
      memory[1][i] = cos(7 * i);
    }
    HjComplexArray values = {memory[0], memory[1]}, work = {memory[2], memory[3]};
    HjFourier fourier;
    CALL(HjFourierCreate(length, &fourier));
    HjFourierTransform(&fourier, OUTER, INNER, &values, &work);
    CALL(HjFourierDestroy(&fourier));
    for (int place = 0; place < OUTER * length * INNER; place++) {
      const int mode = place / INNER % length;
      double real = 0, imaginary = 0;
      for (int node = 0; node < length; node++) {
        const int i = place + (node - mode) * INNER;
        const double angle = -2 * PETSC_PI * mode * node / length;
        real += sin(i * i) * cos(angle) - cos(7 * i) * sin(angle);
        imaginary += sin(i * i) * sin(angle) + cos(7 * i) * cos(angle);
      }
      error = Worst(error, hypot(values.real[place] - real, values.imaginary[place] - imaginary));
    }
    ASSERT_SMALL(error, 1e-11);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(HalosContinueSmoothFieldsAcrossThePoles),
                                     cmocka_unit_test(FoldingKeepsThePointOnTheSphere),
                                     cmocka_unit_test(TransformIsTheFourierSum)};
  PetscCall(PetscInitializeNoArguments());
  const int num_failed = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return num_failed;
}
