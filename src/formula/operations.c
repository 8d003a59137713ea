#include "formula/operations.h"

#include <math.h>

#include "formula/lambert.h"

static inline double Sign(double a) { return a > 0 ? 1 : a < 0 ? -1 : a; }
static inline double Ratio(double a, double b) { return a == 0 ? 0 : a / b; }

// The C library's fmin, fmax and hypot can hide a NaN.
static inline double Least(double a, double b) { return a < b || isnan(a) ? a : b; }
static inline double Greatest(double a, double b) { return a > b || isnan(a) ? a : b; }
static inline double Hypot(double a, double b) { return isnan(a) || isnan(b) ? NAN : hypot(a, b); }

// The loop is inside each case so that it vectorises.
#define POINTWISE(op, value)                                                                                           \
  case op:                                                                                                             \
    for (int i = 0; i < count; i++) result[i] = (value);                                                               \
    return

// NOLINTNEXTLINE(readability-function-cognitive-complexity): a flat table.
void HjOpApply(HjOp op, int count, const double *a, const double *b, const double *c, double *restrict result) {
  switch (op) {
    POINTWISE(HJ_OP_NEGATE, -a[i]);
    POINTWISE(HJ_OP_ABS, fabs(a[i]));
    POINTWISE(HJ_OP_SIGN, Sign(a[i]));
    POINTWISE(HJ_OP_SQRT, sqrt(a[i]));
    POINTWISE(HJ_OP_EXP, exp(a[i]));
    POINTWISE(HJ_OP_LOG, log(a[i]));
    POINTWISE(HJ_OP_SIN, sin(a[i]));
    POINTWISE(HJ_OP_COS, cos(a[i]));
    POINTWISE(HJ_OP_TAN, tan(a[i]));
    POINTWISE(HJ_OP_ASIN, asin(a[i]));
    POINTWISE(HJ_OP_ACOS, acos(a[i]));
    POINTWISE(HJ_OP_ATAN, atan(a[i]));
    POINTWISE(HJ_OP_SINH, sinh(a[i]));
    POINTWISE(HJ_OP_COSH, cosh(a[i]));
    POINTWISE(HJ_OP_TANH, tanh(a[i]));
    POINTWISE(HJ_OP_ASINH, asinh(a[i]));
    POINTWISE(HJ_OP_ACOSH, acosh(a[i]));
    POINTWISE(HJ_OP_ATANH, atanh(a[i]));
    POINTWISE(HJ_OP_LAMBERTW, HjLambertW(a[i]));
    POINTWISE(HJ_OP_LAMBERTW_LOWER, HjLambertWLower(a[i]));
    POINTWISE(HJ_OP_ADD, a[i] + b[i]);
    POINTWISE(HJ_OP_SUBTRACT, a[i] - b[i]);
    POINTWISE(HJ_OP_MULTIPLY, a[i] * b[i]);
    POINTWISE(HJ_OP_DIVIDE, a[i] / b[i]);
    POINTWISE(HJ_OP_RATIO, Ratio(a[i], b[i]));
    POINTWISE(HJ_OP_POWER, pow(a[i], b[i]));
    POINTWISE(HJ_OP_ATAN2, atan2(a[i], b[i]));
    POINTWISE(HJ_OP_HYPOT, Hypot(a[i], b[i]));
    POINTWISE(HJ_OP_MIN, Least(a[i], b[i]));
    POINTWISE(HJ_OP_MAX, Greatest(a[i], b[i]));
    POINTWISE(HJ_OP_LESS, a[i] < b[i]);
    POINTWISE(HJ_OP_LESS_EQUAL, a[i] <= b[i]);
    POINTWISE(HJ_OP_EQUAL, a[i] == b[i]);
    POINTWISE(HJ_OP_IF, a[i] != 0 ? b[i] : c[i]);
  case HJ_OP_LIST: // These have no value that their operands would give.
  case HJ_OP_LOOKUP:
  case HJ_OP_NUMBER:
  case HJ_OP_PARAMETER: POINTWISE(HJ_OP_VARIABLE, NAN);
  }
}
