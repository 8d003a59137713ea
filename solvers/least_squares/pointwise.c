#include "solvers/least_squares/pointwise.h"

#include <math.h>

#include "formula/evaluate.h"

enum { BATCH = 480 };

// The share of a column below which what the earlier columns leave of it is a rounding error.
#define DEPENDENT 1e-10

static double MeasureColumn(int first_row, int num_rows, int width, const double column[]) {
  double sum = 0;
  for (size_t r = first_row; r < (size_t)num_rows; r++) sum += column[r * width] * column[r * width];
  return sqrt(sum);
}

// A Givens rotation of two rows of `count` entries, which zeroes the first entry of the lower.
static void Rotate(int count, double upper[], double lower[]) {
  if (lower[0] == 0 && upper[0] >= 0) return;
  const double length = sqrt(upper[0] * upper[0] + lower[0] * lower[0]);
  const double cosine = length > 0 ? upper[0] / length : 1, sine = length > 0 ? lower[0] / length : 0;
  for (int i = 0; i < count; i++) {
    const double rotated = cosine * upper[i] + sine * lower[i];
    lower[i] = cosine * lower[i] - sine * upper[i];
    upper[i] = rotated;
  }
  lower[0] = 0;
}

double HjRotateRows(int num_rows, int dim, double rows[], int *rank) {
  const int width = dim + 1;
  *rank = 0;
  for (int j = 0; j < dim; j++) {
    double *column = &rows[j], *pivot = &column[(size_t)*rank * width];
    const bool is_new =
        MeasureColumn(*rank, num_rows, width, column) > DEPENDENT * MeasureColumn(0, num_rows, width, column);
    for (size_t r = *rank + is_new; r < (size_t)num_rows; r++) {
      if (is_new) Rotate(width - j, pivot, &column[r * width]);
      else column[r * width] = 0;
    }
    *rank += is_new;
  }
  return *rank == dim && num_rows == width ? rows[width * width - 1]
                                           : MeasureColumn(*rank, num_rows, width, &rows[dim]);
}

/// Formulas at a run of the nodes of a block.
typedef struct {
  HjEvaluator evaluator;
  double *values; ///< Shape [dim + formula][BATCH], with the coordinates first.
  double **columns;
} Batch;

static PetscErrorCode CreateBatch(HjGrid grid, HjGraph graph, const HjFormula variables[], int count,
                                  const HjFormula formulas[], Batch *batch) {
  PetscFunctionBeginUser;
  const size_t num_columns = grid->dim + count;
  batch->evaluator = HjEvaluatorCreate(graph, grid->dim, variables, count, formulas);
  PetscCall(PetscMalloc2(num_columns * BATCH, &batch->values, num_columns, &batch->columns));
  for (size_t i = 0; i < num_columns; i++) batch->columns[i] = &batch->values[i * BATCH];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyBatch(Batch *batch) {
  HjEvaluatorDestroy(&batch->evaluator);
  return PetscFree2(batch->values, batch->columns);
}

// Returns the number of nodes.
static size_t RunBatch(HjGrid grid, size_t first, const Batch *batch) {
  const size_t count = PetscMin(BATCH, grid->num_local - first);
  for (size_t n = 0; n < count; n++) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(grid->dim, &grid->block, first + n, index);
    for (int d = 0; d < grid->dim; d++) batch->columns[d][n] = HjAxisGetCoordinate(&grid->axes[d], index[d]);
  }
  HjEvaluatorRun(batch->evaluator, count, (const double *const *)batch->columns, &batch->columns[grid->dim]);
  return count;
}

PetscErrorCode HjSampleRows(HjGrid grid, const HjGradientRows *rows, double triangles[], double remainders[]) {
  PetscFunctionBeginUser;
  const int dim = grid->dim, num_entries = rows->num_rows * (dim + 1);
  const size_t size = (size_t)dim * (dim + 1);
  Batch batch;
  double *matrix;
  PetscCall(CreateBatch(grid, rows->graph, rows->variables, num_entries, rows->rows, &batch));
  PetscCall(PetscMalloc1(num_entries + 1, &matrix));
  if (triangles) PetscCall(PetscArrayzero(triangles, grid->num_local * size));
  for (size_t first = 0; first < grid->num_local; first += BATCH) {
    const size_t count = RunBatch(grid, first, &batch);
    for (size_t n = 0; n < count; n++) {
      bool is_finite = true;
      for (int i = 0; i < num_entries; i++) {
        matrix[i] = batch.columns[dim + i][n];
        is_finite &= isfinite(matrix[i]) != 0;
      }
      int rank = 0;
      remainders[first + n] = is_finite ? HjRotateRows(rows->num_rows, dim, matrix, &rank) : NAN;
      if (triangles) memcpy(&triangles[(first + n) * size], matrix, (size_t)rank * (dim + 1) * sizeof *matrix);
    }
  }
  PetscCall(PetscFree(matrix));
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSampleAtNodes(HjGrid grid, HjGraph graph, const HjFormula variables[], HjFormula formula,
                               double values[]) {
  PetscFunctionBeginUser;
  Batch batch;
  PetscCall(CreateBatch(grid, graph, variables, 1, &formula, &batch));
  for (size_t first = 0; first < grid->num_local; first += BATCH) {
    const size_t count = RunBatch(grid, first, &batch);
    memcpy(&values[first], batch.columns[grid->dim], count * sizeof *values);
  }
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}
