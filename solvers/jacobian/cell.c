#include "solvers/jacobian/cell.h"

// The scheme's Jacobian is singular, and more than once if the optimal paths end in several places. This share of its
// mean rate on the diagonal lets the sweep invert it, and leaves alone what the equation does not determine.
#define SHIFT 1e-7

PetscErrorCode HjCellCreate(HjGrid grid, HjCell *cell) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(cell));
  HjCell self = *cell;
  self->grid = grid;
  PetscCall(HjGridCreateVector(grid, 1, &self->weights));
  PetscCall(HjGridCreateVector(grid, 1, &self->response));
  double *weights, sum;
  PetscCall(VecSet(self->weights, 1));
  PetscCall(VecGetArray(self->weights, &weights));
  for (int a = 0; a < grid->dim; a++) {
    const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, a), slab = inner * (size_t)grid->block.count[a];
    for (int i = 0; i < grid->block.count[a]; i++) {
      const double weight = HjGridGetWeight(grid, a, grid->block.start[a] + i);
      for (size_t first = (size_t)i * inner; first < grid->num_local; first += slab)
        for (size_t node = first; node < first + inner; node++) weights[node] *= weight;
    }
  }
  PetscCall(VecRestoreArray(self->weights, &weights));
  PetscCall(VecSum(self->weights, &sum));
  PetscCall(VecScale(self->weights, 1 / sum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCellDestroy(HjCell *cell) {
  PetscFunctionBeginUser;
  if (!*cell) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecDestroy(&(*cell)->weights));
  PetscCall(VecDestroy(&(*cell)->response));
  PetscCall(PetscFree(*cell));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCellClose(HjCell cell, Vec vector, Vec image, double *mean) {
  PetscFunctionBeginUser;
  double means[2];
  PetscCall(VecMDot(cell->weights, 2, (Vec[]){vector, image}, means));
  PetscCall(VecShift(image, means[0] - means[1]));
  if (mean) *mean = means[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjCellDamp(HjCell cell, double damping, const HjLinearisation *jacobian) {
  PetscFunctionBeginUser;
  HjGrid grid = cell->grid;
  const double *residual;
  double rates = 0;
  for (size_t i = 0; i < 2 * (size_t)grid->dim * grid->num_local; i++) rates += fabsf(jacobian->rates[i]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &rates, 1, MPI_DOUBLE, MPI_SUM, grid->comm));
  const double shift = SHIFT * rates / (double)grid->num_global;
  PetscCall(VecGetArrayRead(cell->response, &residual));
  for (size_t node = 0; node < grid->num_local; node++)
    jacobian->coupling[node] = (float)(shift + damping * fabs(residual[node]));
  PetscCall(VecRestoreArrayRead(cell->response, &residual));
  cell->has_response = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The change of the energy is the multiple of the response that gives the solution the mean that is asked for.
PetscErrorCode HjCellCorrect(HjCell cell, Vec rhs, Vec solution) {
  PetscFunctionBeginUser;
  double means[3];
  PetscCall(VecMDot(cell->weights, 3, (Vec[]){rhs, solution, cell->response}, means));
  PetscCall(VecAXPY(solution, (means[0] - means[1]) / means[2], cell->response));
  PetscFunctionReturn(PETSC_SUCCESS);
}
