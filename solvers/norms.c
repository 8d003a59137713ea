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

bool HjGridsNest(HjGrid coarse, HjGrid fine) {
  for (int a = 0; a < fine->dim; a++)
    if (HjAxisCountCells(&fine->axes[a]) % HjAxisCountCells(&coarse->axes[a]) || HjAxisHasPoles(&fine->axes[a]))
      return false;
  return true;
}

// Whether this rank's fine block holds all nodes of its coarse one. They are then `strides` apart along each axis.
static bool HoldsCoarseBlock(HjGrid coarse, HjGrid fine, int strides[]) {
  for (int a = 0; a < fine->dim; a++) {
    strides[a] = HjAxisCountCells(&fine->axes[a]) / HjAxisCountCells(&coarse->axes[a]);
    const int first = coarse->block.start[a] * strides[a] - fine->block.start[a];
    if (coarse->num_local && (first < 0 || first + (coarse->block.count[a] - 1) * strides[a] >= fine->block.count[a]))
      return false;
  }
  return true;
}

// Interpolating would copy the whole fine solution first, which costs a tenth of a fast solve.
static void SubtractNested(HjGrid coarse, double values[], HjGrid fine, const double finer_values[],
                           const int strides[]) {
  const int dim = coarse->dim;
  const size_t length = (size_t)coarse->block.count[dim - 1], stride = (size_t)strides[dim - 1];
  for (size_t row = 0; row < coarse->num_local; row += length) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(dim, &coarse->block, row, index);
    for (int a = 0; a < dim; a++) index[a] *= strides[a];
    const double *finer_row = finer_values + HjBoxGetOffset(dim, &fine->block, index);
    for (size_t i = 0; i < length; i++) values[row + i] -= finer_row[i * stride];
  }
}

static PetscErrorCode SubtractInterpolated(HjGrid coarse, Vec values, HjGrid fine, Vec finer_values) {
  PetscFunctionBeginUser;
  Vec interpolated;
  PetscCall(VecDuplicate(values, &interpolated));
  PetscCall(HjGridInterpolate(fine, finer_values, HJ_MAX_STENCIL_WIDTH, coarse, interpolated));
  PetscCall(VecAXPY(values, -1, interpolated));
  PetscCall(VecDestroy(&interpolated));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSubtractFiner(HjGrid coarse, Vec values, HjGrid fine, Vec finer_values) {
  PetscFunctionBeginUser;
  int strides[HJ_MAX_AXES] = {0}, is_nested = HjGridsNest(coarse, fine) && HoldsCoarseBlock(coarse, fine, strides);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_nested, 1, MPI_INT, MPI_LAND, coarse->comm));
  if (!is_nested) PetscFunctionReturn(SubtractInterpolated(coarse, values, fine, finer_values));
  double *own;
  const double *finer;
  int num_components;
  PetscCall(HjGridCountComponents(coarse, values, &num_components));
  PetscCall(VecGetArray(values, &own));
  PetscCall(VecGetArrayRead(finer_values, &finer));
  for (size_t c = 0; c < (size_t)num_components; c++)
    SubtractNested(coarse, own + c * coarse->num_local, fine, finer + c * fine->num_local, strides);
  PetscCall(VecRestoreArrayRead(finer_values, &finer));
  PetscCall(VecRestoreArray(values, &own));
  PetscFunctionReturn(PETSC_SUCCESS);
}
