#include "analysis/rough.h"

#include <math.h>

#include "meshes/axis.h"

// Newton's divided differences: [k][i] is that of the k + 1 nodes from i on.
typedef struct {
  int count;
  const double *nodes;
  double differences[HJ_MAX_STENCIL_WIDTH][HJ_MAX_STENCIL_WIDTH];
} Table;

static inline double Larger(double a, double b) { return fabs(b) > a ? fabs(b) : a; }

// At a kink the fourth differences are as large as the second; in a wave, only below ten nodes to its length. A change
// of slope by less than a thousandth passes, or every flat point would count.
bool HjIsRough(int count, const double values[]) {
  double sum = 0, second = 0, fourth = 0;
  for (int i = 0; i < count; i++) sum += values[i];
  if (!isfinite(sum) || count < 5) return !isfinite(sum);
  double bends[HJ_MAX_STENCIL_WIDTH];
  for (int i = 0; i + 2 < count; i++) {
    bends[i] = values[i] - 2 * values[i + 1] + values[i + 2];
    second = Larger(second, bends[i]);
    if (i >= 2) fourth = Larger(fourth, bends[i - 2] - 2 * bends[i - 1] + bends[i]);
  }
  return fourth > 0.4 * second && fourth > 1e-3 * fabs(values[1] - values[0]) + 1e-13 * fabs(sum);
}

static HjTangent Evaluate(const Table *table, int first, int degree, double x) {
  HjTangent sum = {table->differences[degree][first], 0};
  for (int k = degree - 1; k >= 0; k--) {
    const double distance = x - table->nodes[first + k];
    sum = (HjTangent){table->differences[k][first] + distance * sum.value, sum.value + distance * sum.slope};
  }
  return sum;
}

// NaN if some of its nodes do not exist.
static double GetDifference(const Table *table, int degree, int first) {
  return first >= 0 && first + degree < table->count ? table->differences[degree][first] : NAN;
}

// ENO: take in the node on the smoother side, for as long as the terms shrink.
static HjTangent Grow(const Table *table, int first, double x) {
  const double spacing = fabs(table->nodes[first + 1] - table->nodes[first]);
  int degree = 1;
  for (;; degree++) {
    const double left = GetDifference(table, degree + 1, first - 1), right = GetDifference(table, degree + 1, first);
    const bool goes_left = fabs(left) < fabs(right) || !isfinite(right);
    const bool shrinks =
        (degree + 1) * spacing * fabs(goes_left ? left : right) <= 0.5 * fabs(table->differences[degree][first]);
    if (!(degree == 1 && isfinite(left * right) ? left * right > 0 : shrinks)) break;
    first -= goes_left;
  }
  return Evaluate(table, first, degree, x);
}

// The sign of the bend at a kink within the cell from node `first` on, or 0 if there is none (Harten, 1989).
static int FindKink(const Table *table, int first) {
  const double before = GetDifference(table, 2, first - 1), after = GetDifference(table, 2, first);
  const double around = fabs(GetDifference(table, 2, first - 2)) + fabs(GetDifference(table, 2, first + 1));
  if (!(fabs(before + after) > 4 * around && fabs(before + after) > 0.7 * (fabs(before) + fabs(after)))) return 0;
  return before + after > 0 ? 1 : -1;
}

HjTangent HjInterpolateRough(int count, const double nodes[], const double values[], double x) {
  Table table = {.count = count, .nodes = nodes};
  for (int i = 0; i < count; i++) table.differences[0][i] = values[i];
  for (int k = 1; k < count; k++)
    for (int i = 0; i + k < count; i++)
      table.differences[k][i] =
          (table.differences[k - 1][i + 1] - table.differences[k - 1][i]) / (nodes[i + k] - nodes[i]);
  if (count == 1 || !HjIsRough(count, values)) return Evaluate(&table, 0, count - 1, x);

  int first = 0;
  while (first + 2 < count && (x - nodes[first + 1]) * (nodes[1] - nodes[0]) > 0) first++;
  const int bend = FindKink(&table, first);
  if (bend) {
    const HjTangent left = Evaluate(&table, first - 2, 2, x), right = Evaluate(&table, first + 1, 2, x);
    return bend * left.value > bend * right.value ? left : right;
  }
  if (isfinite(table.differences[1][first])) return Grow(&table, first, x);
  const bool has_left = isfinite(values[first]);
  if (!has_left && !isfinite(values[first + 1])) return (HjTangent){values[first], NAN};
  const int beside = has_left ? first - 1 : first + 1;
  return isfinite(GetDifference(&table, 1, beside)) ? Grow(&table, beside, x) : Evaluate(&table, first + !has_left, 0, x);
}
