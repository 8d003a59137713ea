#include "solvers/norms.h"

#include "meshes/transfer.h"

PetscErrorCode HjNormsMeasure(MPI_Comm comm, int count, size_t size, const double values[], HjNorms norms[]) {
  PetscFunctionBeginUser;
  struct {
    double nodes, magnitudes, squares;
  } sums[HJ_MAX_RANK] = {0};
  double largest[HJ_MAX_RANK] = {0};
  for (int c = 0; c < count; c++)
    for (size_t node = 0; node < size; node++) {
      const double magnitude = fabs(values[(size_t)c * size + node]);
      if (!isfinite(magnitude)) continue;
      sums[c].nodes++;
      sums[c].magnitudes += magnitude;
      sums[c].squares += magnitude * magnitude;
      largest[c] = PetscMax(largest[c], magnitude);
    }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 3 * count, MPI_DOUBLE, MPI_SUM, comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, largest, count, MPI_DOUBLE, MPI_MAX, comm));
  for (int c = 0; c < count; c++) {
    const double nodes = sums[c].nodes;
    norms[c] = nodes > 0 ? (HjNorms){{sums[c].magnitudes / nodes, sqrt(sums[c].squares / nodes), largest[c]}}
                         : (HjNorms){{NAN, NAN, NAN}};
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNormsMeasureVector(HjGrid grid, int count, Vec vector, HjNorms norms[]) {
  PetscFunctionBeginUser;
  const double *values;
  PetscCall(VecGetArrayRead(vector, &values));
  PetscCall(HjNormsMeasure(grid->comm, count, grid->num_local, values, norms));
  PetscCall(VecRestoreArrayRead(vector, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSubtractFiner(HjGrid coarse, Vec values, HjGrid fine, Vec finer_values, Vec *difference) {
  PetscFunctionBeginUser;
  PetscCall(VecDuplicate(values, difference));
  PetscCall(HjGridInterpolate(fine, finer_values, HJ_MAX_STENCIL_WIDTH, coarse, *difference));
  PetscCall(VecAYPX(*difference, -1, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
