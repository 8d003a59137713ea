#include "solvers/least_squares/rotation.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/sizes.h"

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

void HjDecoupleRows(int dim, double triangle[]) {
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
