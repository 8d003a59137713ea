#include "solvers/evolution/roughness.h"

enum { REACH = 2 };

// Of `length` consecutive nodes from `offset` on, which all lie at `index` along the axis or far from the block's ends.
static double MeasureRun(const HjView *view, size_t offset, size_t length, int axis, int index) {
  const double *at[2 * REACH + 1];
  for (int k = 0; k <= 2 * REACH; k++) at[k] = HjViewLocate(view, 0, offset, axis, index, k - REACH);
  double largest = 0;
  for (size_t i = 0; i < length; i++) {
    const double fourth = fabs(at[0][i] + at[4][i] - 4 * (at[1][i] + at[3][i]) + 6 * at[2][i]);
    largest = PetscMax(largest, fourth);
  }
  return largest;
}

static double MeasureAxis(HjGrid grid, const HjView *view, int axis) {
  const int count = view->count[axis];
  const size_t inner = view->inner[axis];
  double largest = 0;
  for (size_t line = 0; count > 2 * REACH && line < view->size; line += (size_t)count * inner) {
    largest = fmax(largest, MeasureRun(view, line + REACH * inner, (size_t)(count - 2 * REACH) * inner, axis, REACH));
    for (int side = 0; side < 2; side++)
      for (int depth = 0; depth < REACH && !HjGridHasFace(grid, axis, side); depth++) {
        const int index = side == HJ_LOWER ? depth : count - 1 - depth;
        largest = fmax(largest, MeasureRun(view, line + (size_t)index * inner, inner, axis, index));
      }
  }
  return largest;
}

PetscErrorCode HjRoughnessMeasure(HjRate rate, Vec state, double *roughness) {
  PetscFunctionBeginUser;
  const double *values;
  PetscCall(VecGetArrayRead(state, &values));
  PetscCall(HjHaloExchange(rate->halo, values));
  const HjView view = HjHaloGetView(rate->halo, values);
  *roughness = 0;
  for (int a = 0; a < rate->grid->dim; a++) *roughness = fmax(*roughness, MeasureAxis(rate->grid, &view, a));
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, roughness, 1, MPI_DOUBLE, MPI_MAX, rate->grid->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
