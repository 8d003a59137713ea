#include "solvers/jacobian/level.h"

#include "base/memory.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"

PetscErrorCode HjLevelCreate(const HjScheme *scheme, HjGrid grid, HjLevel *level) {
  PetscFunctionBeginUser;
  const size_t m = (size_t)scheme->problem->num_unknowns, size = grid->num_local, num_sides = 2 * (size_t)grid->dim;
  const int row_length = grid->block.count[grid->dim - 1];
  HjLevel self;
  PetscCall(PetscNew(&self));
  *self = (struct HjLevel_){.scheme = scheme, .grid = grid, .num_unknowns = (int)m};
  *level = self;

  HjBlock *block = &self->block;
  PetscCall(HjBlockCreate(scheme, grid, block));
  block->num_segments = HjSegmentCount(row_length);
  // A limit on S competes with the equation, so its residual must have the units of H.
  const HjScales scales = scheme->scales;
  for (int a = 0; a < grid->dim; a++)
    block->data_weight +=
        scales.rise > 0 ? grid->axes[a].num_nodes * scales.cost / scales.rise : block->inverse_spacing[a];
  self->num_segments = size ? size / (size_t)row_length * (size_t)block->num_segments : 0;
  PetscCall(HjHaloCreate(grid, (int)m, HJ_HALO_WIDTH, &self->halo));
  HjHaloSetOddUnknowns(self->halo);
  if (!HjIsStepped(scheme->problem, grid)) PetscCall(HjFacesFill(scheme->problem, grid, block->faces));
  if (scheme->order > 1) PetscCall(HjInflowCreate(scheme->problem, grid, scheme->order, &self->inflow));
  if (scheme->problem->scalar.solves_energy) PetscCall(HjCellCreate(grid, &self->cell));
  PetscCall(PetscMalloc1(self->num_segments, &self->jacobian.uses));
  PetscCall(HjLargeAllocate((num_sides + m * m) * size * sizeof(float), &self->jacobian.rates));
  self->jacobian.coupling = self->jacobian.rates + num_sides * size;
  if (scheme->problem->equation == HJ_EQUATION_SCALAR) {
    PetscCall(HjLargeAllocate(num_sides * size, &block->orders));
    if (scheme->order > 1) memset(block->orders, scheme->order, num_sides * size);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelDestroy(HjLevel *level) {
  PetscFunctionBeginUser;
  HjLevel self = *level;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  if (!HjIsStepped(self->scheme->problem, self->grid)) PetscCall(HjFacesDestroy(self->block.faces));
  PetscCall(HjBlockDestroy(&self->block));
  PetscCall(HjCellDestroy(&self->cell));
  PetscCall(HjInflowDestroy(&self->inflow));
  PetscCall(HjHaloDestroy(&self->halo));
  PetscCall(PetscFree(self->jacobian.uses));
  PetscCall(HjLargeFree(&self->jacobian.rates));
  PetscCall(HjLargeFree(&self->block.orders));
  PetscCall(PetscFree(*level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelCreateVector(HjLevel level, Vec *vector) {
  if (!level->patch) return HjGridCreateVector(level->grid, level->num_unknowns, vector);
  return VecCreateMPI(level->grid->comm, (PetscInt)level->patch->size, PETSC_DETERMINE, vector);
}

PetscErrorCode HjLevelFindInflowSlopes(HjLevel level, Vec state) {
  PetscFunctionBeginUser;
  if (!level->inflow) PetscFunctionReturn(PETSC_SUCCESS);
  const double *values;
  double size;
  PetscCall(VecNorm(state, NORM_2, &size));
  PetscCall(VecGetArrayRead(state, &values));
  HjInflowUpdate(level->inflow, values, 0, size / sqrt((double)level->grid->num_global));
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// On a patch, `*vector` becomes one on the whole grid. The caller restores its array.
static PetscErrorCode OpenView(HjLevel level, Vec *vector, bool is_change, HjView *view) {
  PetscFunctionBeginUser;
  if (level->patch) {
    Vec whole = is_change ? level->patch->change : level->patch->state;
    PetscCall(HjPatchScatter(level->patch, *vector, whole));
    *vector = whole;
  }
  const double *values;
  PetscCall(VecGetArrayRead(*vector, &values));
  PetscCall(HjHaloExchange(level->halo, values));
  if (level->inflow) HjInflowExtrapolate(level->inflow, level->halo, level->block.order, values, is_change ? 0 : 1);
  *view = HjHaloGetView(level->halo, values);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FormResidual(HjLevel level, Vec state, Vec residual, double *energy) {
  PetscFunctionBeginUser;
  HjView view;
  double *values;
  PetscCall(OpenView(level, &state, false, &view));
  PetscCall(VecGetArrayWrite(residual, &values));
  level->scheme->calls.steady->residual(&level->block, HjLevelGetSpans(level), &view, values);
  if (level->patch) HjPatchHold(level->patch, values, NULL);
  PetscCall(VecRestoreArrayWrite(residual, &values));
  PetscCall(VecRestoreArrayRead(state, &view.values));
  if (level->cell) PetscCall(HjCellClose(level->cell, state, residual, energy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelFormResidual(HjLevel level, Vec state, Vec residual) {
  return FormResidual(level, state, residual, NULL);
}

PetscErrorCode HjLevelFindEnergy(HjLevel level, Vec state, double *energy) {
  PetscFunctionBeginUser;
  double mean;
  PetscCall(VecDot(state, level->cell->weights, &mean));
  PetscCall(VecShift(state, -mean));
  PetscCall(FormResidual(level, state, level->cell->response, energy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelLinearise(HjLevel level, Vec state, double damping) {
  PetscFunctionBeginUser;
  HjView view;
  PetscCall(PetscArrayzero(level->jacobian.uses, level->num_segments)); // An empty span uses nothing.
  PetscCall(OpenView(level, &state, false, &view));
  level->scheme->calls.steady->linearise(&level->block, HjLevelGetSpans(level), &view, damping, &level->jacobian);
  if (level->patch) HjPatchHold(level->patch, NULL, &level->jacobian);
  PetscCall(VecRestoreArrayRead(state, &view.values));
  if (!level->cell) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjLevelFormResidual(level, state, level->cell->response));
  PetscCall(HjCellDamp(level->cell, damping, &level->jacobian));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelMultiply(HjLevel level, Vec vector, Vec product) {
  PetscFunctionBeginUser;
  HjView view;
  double *values;
  PetscCall(OpenView(level, &vector, true, &view));
  PetscCall(VecGetArrayWrite(product, &values));
  level->scheme->calls.steady->multiply(&level->block, HjLevelGetSpans(level), &level->jacobian, &view, values);
  PetscCall(VecRestoreArrayWrite(product, &values));
  PetscCall(VecRestoreArrayRead(vector, &view.values));
  if (level->cell) PetscCall(HjCellClose(level->cell, vector, product, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelEntersWithoutData(HjLevel level, int axis, HjSide side, bool *enters) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  const HjBox face = HjGridGetFace(grid, axis, side);
  const float *rates = level->jacobian.rates + (size_t)(2 * axis + side) * grid->num_local;
  const double per_step =
      HjIsStepped(level->scheme->problem, grid) ? level->block.shift : level->block.inverse_spacing[0];
  int is_found = 0;
  for (size_t node = 0; node < HjBoxGetSize(grid->dim, &face) && !is_found; node++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &face, node, index);
    // Other kinds of face have no rate toward the outside. A slower flow than this is an error in one along the face.
    is_found = rates[HjBoxGetOffset(grid->dim, &grid->block, index)] < -1e-4 * per_step;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_found, 1, MPI_INT, MPI_LOR, grid->comm));
  *enters = is_found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelCreateMatrix(HjLevel level, Mat *matrix) {
  PetscFunctionBeginUser;
  const PetscInt size = (PetscInt)level->grid->num_local * level->num_unknowns, num_sides = 2 * level->grid->dim;
  PetscCall(MatCreateAIJ(level->grid->comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE,
                         level->num_unknowns + num_sides, NULL, num_sides, NULL, matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `numbers` shows the global number of each unknown, in and around the block.
static PetscErrorCode AssembleRow(HjLevel level, const HjView *numbers, int unknown, size_t node, Mat matrix) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  const size_t size = grid->num_local;
  const PetscInt row = (PetscInt)numbers->values[(size_t)unknown * size + node];
  for (int c = 0; c < level->num_unknowns; c++) {
    const double entry = level->jacobian.coupling[(size_t)(unknown * level->num_unknowns + c) * size + node];
    PetscCall(MatSetValue(matrix, row, (PetscInt)numbers->values[(size_t)c * size + node], entry, ADD_VALUES));
  }
  for (int a = 0; a < grid->dim; a++) {
    const int index = (int)(node / numbers->inner[a] % (size_t)numbers->count[a]);
    for (int side = 0; side < 2; side++) {
      // On a face, the node outside is the mirror image of the one inside.
      const bool is_outside =
          level->block.faces[a][side].kind && index == (side == HJ_LOWER ? 0 : numbers->count[a] - 1);
      const int flip = is_outside ? -1 : 1;
      const double rate = level->jacobian.rates[(size_t)(2 * a + side) * size + node];
      // Across a pole, the number carries the sign that the unknown takes on.
      const double number = *HjViewLocate(numbers, unknown, node, a, index, flip * (2 * side - 1));
      const PetscInt columns[] = {row, (PetscInt)fabs(number)};
      PetscCall(MatSetValues(matrix, 1, &row, 2, columns, (double[]){rate, -rate * copysign(1, number)}, ADD_VALUES));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelAssemble(HjLevel level, Mat matrix) {
  PetscFunctionBeginUser;
  PetscInt first, end;
  double *numbers;
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  PetscCall(PetscMalloc1(end - first, &numbers));
  for (PetscInt row = first; row < end; row++) numbers[row - first] = (double)row;
  PetscCall(HjHaloExchange(level->halo, numbers));
  const HjView view = HjHaloGetView(level->halo, numbers);

  PetscCall(MatZeroEntries(matrix));
  for (int c = 0; c < level->num_unknowns; c++)
    for (size_t node = 0; node < level->grid->num_local; node++) PetscCall(AssembleRow(level, &view, c, node, matrix));
  PetscCall(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
