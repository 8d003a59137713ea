#include "mechanics/linear.h"

#include <string.h>

typedef struct HjEliminationStep Step;

HjFormula HjDot(HjGraph graph, int count, const HjFormula a[], const HjFormula b[]) {
  HjFormula sum = HJ_ZERO;
  for (int i = 0; i < count; i++) sum = HjAdd(graph, sum, HjMul(graph, a[i], b[i]));
  return sum;
}

void HjAddMultiple(HjGraph graph, int count, HjFormula factor, const HjFormula vector[], HjFormula sum[]) {
  for (int i = 0; i < count; i++) sum[i] = HjAdd(graph, sum[i], HjMul(graph, factor, vector[i]));
}

// A pivot is often constant along a grid line, and then a kernel computes its reciprocal once.
static HjFormula DivideByPivot(HjGraph graph, const Step *step, HjFormula formula) {
  return HjMul(graph, formula, HjDiv(graph, HJ_ONE, step->equation[step->unknown]));
}

// Remove an unknown from `matrix` by means of one row or, if `row` is -1, of all rows weighted by its column. The
// latter is a step of modified Gram-Schmidt: its pivot is the column's squared length, which no rotation brings to
// zero.
static HjFormula Eliminate(HjGraph graph, HjMatrix *matrix, int unknown, int row, Step *step) {
  const int size = matrix->size;
  *step = (Step){.unknown = unknown, .spent_row = row};
  for (int i = 0; i < size; i++) {
    if (row < 0) step->weights[i] = matrix->entries[i][unknown];
    if (row == i) step->weights[i] = HJ_ONE;
    HjAddMultiple(graph, size, step->weights[i], matrix->entries[i], step->equation);
  }
  if (row >= 0) memset(matrix->entries[row], 0, sizeof matrix->entries[row]);
  for (int i = 0; i < size; i++) {
    step->multipliers[i] = DivideByPivot(graph, step, matrix->entries[i][unknown]);
    HjAddMultiple(graph, size, HjNegate(graph, step->multipliers[i]), step->equation, matrix->entries[i]);
    matrix->entries[i][unknown] = HJ_ZERO;
  }
  return step->equation[unknown];
}

int HjFactorDefinite(const HjSamples *samples, const HjMatrix *matrix, HjFactors *factors) {
  HjGraph graph = factors->graph = samples->graph;
  factors->size = matrix->size;
  HjMatrix rest = *matrix;
  for (int k = 0; k < matrix->size; k++) {
    const HjFormula pivot = Eliminate(graph, &rest, k, k, &factors->steps[k]);
    // A pivot's error is a few roundings of its diagonal entry. The general bound would grow with every step.
    const HjFormula noise = HjMul(graph, HjNumber(graph, HJ_ROUNDING), matrix->entries[k][k]);
    const int signs = HjSamplesGetSigns(samples, HjUnary(graph, HJ_OP_SIGN, HjSub(graph, pivot, noise)));
    if (samples->has_no_box ? !(signs & HJ_SIGN_POSITIVE) : signs != HJ_SIGN_POSITIVE) return k;
  }
  return -1;
}

// A row whose entry cannot vanish in a regular matrix, because it is 1 or -1 or alone in its column; otherwise -1.
static int FindSafeRow(HjGraph graph, const HjMatrix *matrix, int column) {
  int num_entries = 0, last = -1;
  for (int i = 0; i < matrix->size; i++) {
    const HjFormula entry = matrix->entries[i][column];
    if (entry == HJ_ONE || entry == HjNumber(graph, -1)) return i;
    if (entry == HJ_ZERO) continue;
    num_entries++;
    last = i;
  }
  return num_entries == 1 ? last : -1;
}

bool HjFactorRegular(const HjSamples *samples, const HjMatrix *matrix, HjFactors *factors) {
  HjMatrix rest = *matrix;
  factors->graph = samples->graph;
  factors->size = matrix->size;
  bool is_eliminated[HJ_MAX_RANK] = {false};
  for (int k = 0; k < matrix->size; k++) {
    int unknown = 0, row = -1;
    for (int column = 0; column < matrix->size && row < 0; column++) {
      if (is_eliminated[column]) continue;
      unknown = column;
      row = FindSafeRow(samples->graph, &rest, column);
    }
    is_eliminated[unknown] = true;
    const int signs = HjSamplesGetSigns(samples, Eliminate(samples->graph, &rest, unknown, row, &factors->steps[k]));
    const bool keeps_sign = signs == HJ_SIGN_POSITIVE || signs == HJ_SIGN_NEGATIVE;
    if (samples->has_no_box ? !(signs & ~HJ_SIGN_ZERO) : !keeps_sign) return false;
  }
  return true;
}

void HjFactorsSolve(const HjFactors *factors, const HjFormula right_side[], HjFormula solution[]) {
  HjGraph graph = factors->graph;
  const int size = factors->size;
  HjFormula rest[HJ_MAX_RANK], combined[HJ_MAX_RANK] = {HJ_ZERO};
  memcpy(rest, right_side, size * sizeof *rest);
  for (int k = 0; k < size; k++) {
    const Step *step = &factors->steps[k];
    combined[k] = HjDot(graph, size, step->weights, rest);
    if (step->spent_row >= 0) rest[step->spent_row] = HJ_ZERO;
    HjAddMultiple(graph, size, HjNegate(graph, combined[k]), step->multipliers, rest);
  }
  memset(solution, 0, size * sizeof *solution);
  for (int k = size - 1; k >= 0; k--) {
    const Step *step = &factors->steps[k];
    const HjFormula known = HjDot(graph, size, step->equation, solution);
    solution[step->unknown] = DivideByPivot(graph, step, HjSub(graph, combined[k], known));
  }
}
