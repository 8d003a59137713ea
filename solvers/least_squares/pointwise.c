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

/// Formulas at a run of points.
typedef struct {
  HjEvaluator evaluator;
  double *values; ///< Shape [dim + formula][BATCH], with the coordinates first.
  double **columns;
} Batch;

static PetscErrorCode CreateBatch(int dim, HjGraph graph, const HjFormula variables[], int count,
                                  const HjFormula formulas[], Batch *batch) {
  PetscFunctionBeginUser;
  const size_t num_columns = dim + count;
  batch->evaluator = HjEvaluatorCreate(graph, dim, variables, count, formulas);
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

// Rotate the rows at one point of a batch into `matrix`, and return their remainder.
static double RotateAt(int dim, int num_rows, const Batch *batch, size_t point, double matrix[], int *rank) {
  *rank = 0;
  for (int i = 0; i < num_rows * (dim + 1); i++) {
    matrix[i] = batch->columns[dim + i][point];
    if (!isfinite(matrix[i])) return NAN;
  }
  return HjRotateRows(num_rows, dim, matrix, rank);
}

// Make a regular triangle diagonal, with the same solution. The fit is then Poisson's equation with its anisotropy
// along the axes, where multigrid copes with any amount.
static void Decouple(int dim, double triangle[]) {
  const size_t width = dim + 1;
  double inverse[HJ_MAX_AXES][HJ_MAX_AXES + 1] = {{0}}; // Beside it, its product with b.
  for (int r = dim - 1; r >= 0; r--) {
    double *row = &triangle[r * width], length = 0;
    inverse[r][r] = 1;
    inverse[r][dim] = row[dim];
    for (int j = r; j <= dim; j++) {
      for (int k = r + 1; k < dim; k++) inverse[r][j] -= row[k] * inverse[k][j];
      inverse[r][j] /= row[r];
      if (j < dim) length = hypot(length, inverse[r][j]);
    }
    memset(row, 0, width * sizeof *row);
    row[r] = 1 / length;
    row[dim] = inverse[r][dim] / length;
  }
}

PetscErrorCode HjSampleRows(HjGrid grid, const HjGradientRows *rows, double triangles[], double remainders[]) {
  PetscFunctionBeginUser;
  const int dim = grid->dim, num_entries = rows->num_rows * (dim + 1);
  const size_t size = (size_t)dim * (dim + 1);
  Batch batch;
  double *matrix;
  PetscCall(CreateBatch(dim, rows->graph, rows->variables, num_entries, rows->rows, &batch));
  PetscCall(PetscMalloc1(num_entries + 1, &matrix));
  if (triangles) PetscCall(PetscArrayzero(triangles, grid->num_local * size));
  for (size_t first = 0; first < grid->num_local; first += BATCH) {
    const size_t count = RunBatch(grid, first, &batch);
    for (size_t n = 0; n < count; n++) {
      int rank;
      remainders[first + n] = RotateAt(dim, rows->num_rows, &batch, n, matrix, &rank);
      if (rows->is_decoupled && rank == dim) Decouple(dim, matrix);
      if (triangles) memcpy(&triangles[(first + n) * size], matrix, (size_t)rank * (dim + 1) * sizeof *matrix);
    }
  }
  PetscCall(PetscFree(matrix));
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSampleRemainders(int dim, const HjGradientRows *rows, size_t count, size_t stride,
                                  const double points[], double remainders[]) {
  PetscFunctionBeginUser;
  const int num_entries = rows->num_rows * (dim + 1);
  Batch batch;
  double *matrix;
  PetscCall(CreateBatch(dim, rows->graph, rows->variables, num_entries, rows->rows, &batch));
  PetscCall(PetscMalloc1(num_entries + 1, &matrix));
  for (size_t first = 0; first < count; first += BATCH) {
    const size_t size = PetscMin(BATCH, count - first);
    for (size_t n = 0; n < size; n++)
      for (int d = 0; d < dim; d++) batch.columns[d][n] = points[(first + n) * stride + d];
    HjEvaluatorRun(batch.evaluator, size, (const double *const *)batch.columns, &batch.columns[dim]);
    for (size_t n = 0; n < size; n++)
      remainders[first + n] = RotateAt(dim, rows->num_rows, &batch, n, matrix, &(int){0});
  }
  PetscCall(PetscFree(matrix));
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSampleAtNodes(HjGrid grid, HjGraph graph, const HjFormula variables[], HjFormula formula,
                               double values[]) {
  PetscFunctionBeginUser;
  Batch batch;
  PetscCall(CreateBatch(grid->dim, graph, variables, 1, &formula, &batch));
  for (size_t first = 0; first < grid->num_local; first += BATCH) {
    const size_t count = RunBatch(grid, first, &batch);
    memcpy(&values[first], batch.columns[grid->dim], count * sizeof *values);
  }
  PetscCall(DestroyBatch(&batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}
