#include "solvers/evolution/roughness.h"

enum { REACH = 2 };

typedef struct {
  const HjView *view;
  int unknown, axis;
  double largest, sum;
} Tally;

// `length` consecutive nodes from `offset` on, which all lie at `index` along the axis or far from the block's ends.
static void AddRun(Tally *tally, size_t offset, size_t length, int index) {
  const double *at[2 * REACH + 1];
  for (int k = 0; k <= 2 * REACH; k++)
    at[k] = HjViewLocate(tally->view, tally->unknown, offset, tally->axis, index, k - REACH);
  double largest = tally->largest, sum = 0;
  for (size_t i = 0; i < length; i++) {
    const double fourth = fabs(at[0][i] + at[4][i] - 4 * (at[1][i] + at[3][i]) + 6 * at[2][i]);
    largest = PetscMax(largest, fourth);
    sum += fourth;
  }
  tally->largest = largest;
  tally->sum += sum;
}

static void AddBlock(HjGrid grid, Tally *tally) {
  const int count = tally->view->count[tally->axis];
  const size_t inner = tally->view->inner[tally->axis];
  for (size_t line = 0; count > 2 * REACH && line < tally->view->size; line += (size_t)count * inner) {
    AddRun(tally, line + REACH * inner, (size_t)(count - 2 * REACH) * inner, REACH);
    for (int side = 0; side < 2; side++)
      for (int depth = 0; depth < REACH && !HjGridHasFace(grid, tally->axis, side); depth++) {
        const int index = side == HJ_LOWER ? depth : count - 1 - depth;
        AddRun(tally, line + (size_t)index * inner, inner, index);
      }
  }
}

PetscErrorCode HjRoughnessMeasure(HjRate rate, Vec state, HjRoughness *roughness) {
  PetscFunctionBeginUser;
  HjGrid grid = rate->grid;
  const int count = rate->problem->num_unknowns * grid->dim;
  const double *values;
  double sums[HJ_MAX_RANK * HJ_MAX_AXES];
  PetscCall(VecGetArrayRead(state, &values));
  PetscCall(HjHaloExchange(rate->halo, values));
  const HjView view = HjHaloGetView(rate->halo, values);
  *roughness = (HjRoughness){0};
  for (int k = 0; k < count; k++) {
    Tally tally = {.view = &view, .unknown = k / grid->dim, .axis = k % grid->dim};
    AddBlock(grid, &tally);
    roughness->largest = fmax(roughness->largest, tally.largest);
    sums[k] = tally.sum;
  }
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &roughness->largest, 1, MPI_DOUBLE, MPI_MAX, grid->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, count, MPI_DOUBLE, MPI_SUM, grid->comm));
  for (int k = 0; k < count; k++) roughness->mean = fmax(roughness->mean, sums[k] / (double)grid->num_global);
  PetscFunctionReturn(PETSC_SUCCESS);
}
