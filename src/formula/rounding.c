#include "formula/rounding.h"

#include <math.h>

#include "formula/operations.h"

// Far enough above the precision to show in the result, and small enough to act like a rounding error.
#define NUDGE 0x1p-43

// Add what becomes of the error of one operand, by moving it that far.
static void Inherit(HjOp op, int count, const HjRounded operands[], int moved, const double values[], double bounds[]) {
  double nudged[HJ_BLOCK], results[HJ_BLOCK];
  for (int i = 0; i < count; i++) nudged[i] = operands[moved].values[i] + NUDGE * operands[moved].bounds[i];
  HjOpApply(op, count, moved ? operands[0].values : nudged, moved ? nudged : operands[1].values, nudged, results);
  for (int i = 0; i < count; i++) bounds[i] += fabs(results[i] - values[i]) / NUDGE;
}

#define POINTWISE(bound)                                                                                               \
  for (int i = 0; i < count; i++) bounds[i] = (bound);                                                                 \
  return

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a flat table.
void HjOpBound(HjOp op, int count, const HjRounded operands[], const double values[], double *restrict bounds) {
  const double *a = operands[0].values, *b = operands[1].values;
  const double *of_a = operands[0].bounds, *of_b = operands[1].bounds;
  switch (op) {
  case HJ_OP_NEGATE: POINTWISE(of_a[i]);
  case HJ_OP_ADD:
  case HJ_OP_SUBTRACT: POINTWISE(of_a[i] + of_b[i]);
  case HJ_OP_MULTIPLY: POINTWISE(fabs(values[i]) + of_a[i] * fabs(b[i]) + fabs(a[i]) * of_b[i]);
  case HJ_OP_DIVIDE: POINTWISE(fabs(values[i]) + (of_a[i] + fabs(values[i]) * of_b[i]) / fabs(b[i]));
  case HJ_OP_RATIO: POINTWISE(fabs(values[i]) + (b[i] != 0 ? (of_a[i] + fabs(values[i]) * of_b[i]) / fabs(b[i]) : 0));
  case HJ_OP_MIN:
  case HJ_OP_MAX: POINTWISE(fabs(values[i]) + (values[i] == a[i] ? of_a[i] : of_b[i]));
  case HJ_OP_IF: POINTWISE(a[i] != 0 ? of_b[i] : operands[2].bounds[i]);
  case HJ_OP_SIGN:
  case HJ_OP_LESS:
  case HJ_OP_LESS_EQUAL:
  case HJ_OP_EQUAL:
  case HJ_OP_LOOKUP: POINTWISE(fabs(values[i]));
  default:
    for (int i = 0; i < count; i++) bounds[i] = fabs(values[i]);
    // An exponent counts as exact, since a negative base allows no other.
    for (int k = 0; k < (op == HJ_OP_POWER ? 1 : HjOpGetArity(op)); k++)
      Inherit(op, count, operands, k, values, bounds);
  }
}
