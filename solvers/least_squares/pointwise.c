#include "solvers/least_squares/pointwise.h"

#include <math.h>

#include "formula/evaluate.h"

enum { BATCH = 480 };

// The rows at a run of points.
typedef struct {
  int dim, num_rows;
  HjEvaluator evaluator;
  double *values, **columns; // Shape [dim + entry][BATCH], with the coordinates first.
  double *matrix;            // The entries at one point.
} Batch;

static PetscErrorCode CreateBatch(int dim, const HjGradientRows *rows, Batch *batch) {
  PetscFunctionBeginUser;
  const int num_entries = rows->num_rows * (dim + 1);
  const size_t num_columns = dim + num_entries;
  *batch = (Batch){.dim = dim, .num_rows = rows->num_rows};
  batch->evaluator = HjEvaluatorCreate(rows->graph, dim, rows->variables, num_entries, rows->rows);
  PetscCall(
      PetscMalloc3(num_columns * BATCH, &batch->values, num_columns, &batch->columns, num_entries + 1, &batch->matrix));
  for (size_t i = 0; i < num_columns; i++) batch->columns[i] = &batch->values[i * BATCH];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyBatch(Batch *batch) {
  HjEvaluatorDestroy(&batch->evaluator);
  return PetscFree3(batch->values, batch->columns, batch->matrix);
}

static void RunBatch(const Batch *batch, size_t count) {
  HjEvaluatorRun(batch->evaluator, count, (const double *const *)batch->columns, &batch->columns[batch->dim]);
}

// Rotate the rows at one point into the batch's matrix, and return their remainder.
static double RotateAt(const Batch *batch, size_t point, int *rank) {
  *rank = 0;
  for (int i = 0; i < batch->num_rows * (batch->dim + 1); i++) {
    batch->matrix[i] = batch->columns[batch->dim + i][point];
    if (!isfinite(batch->matrix[i])) return NAN;
  }
  return HjRotateRows(batch->num_rows, batch->dim, batch->matrix, rank);
}

PetscErrorCode HjSampleRows(HjGrid grid, const HjGradientRows *rows, double triangles[], double remainders[]) {
  PetscFunctionBeginUser;
  const int dim = grid->dim;
  const size_t size = (size_t)dim * (dim + 1);
  Batch batch;
  PetscCall(CreateBatch(dim, rows, &batch));
  if (triangles) PetscCall(PetscArrayzero(triangles, grid->num_local * size));
  for (size_t first = 0; first < grid->num_local; first += BATCH) {
    const size_t count = PetscMin(BATCH, grid->num_local - first);
    HjGridGetPoints(grid, &grid->block, first, count, BATCH, batch.values);
    RunBatch(&batch, count);
    for (size_t n = 0; n < count; n++) {
      int rank;
      remainders[first + n] = RotateAt(&batch, n, &rank);
      if (rows->is_decoupled && rank == dim) HjDecoupleRows(dim, batch.matrix);
      if (triangles) memcpy(&triangles[(first + n) * size], batch.matrix, (size_t)rank * (dim + 1) * sizeof(double));
    }
  }
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSampleRemainders(int dim, const HjGradientRows *rows, size_t count, size_t stride,
                                  const double points[], double remainders[]) {
  PetscFunctionBeginUser;
  Batch batch;
  PetscCall(CreateBatch(dim, rows, &batch));
  for (size_t first = 0; first < count; first += BATCH) {
    const size_t size = PetscMin(BATCH, count - first);
    for (size_t n = 0; n < size; n++)
      for (int d = 0; d < dim; d++) batch.columns[d][n] = points[(first + n) * stride + d];
    RunBatch(&batch, size);
    for (size_t n = 0; n < size; n++) remainders[first + n] = RotateAt(&batch, n, &(int){0});
  }
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}
