// The constructors of graph.h. Each looks only at the top of its operands, so it takes constant time.
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "formula/graph.h"
#include "formula/intern.h"
#include "formula/operations.h"

enum { MAX_EXPANDED_POWER = 32 };

/// A formula as factor * core. The core of a number is HJ_ONE.
typedef struct {
  double factor;
  HjFormula core;
} Term;

static bool IsNumber(HjGraph graph, HjFormula a) { return HjGraphGetNode(graph, a).op == HJ_OP_NUMBER; }
static double ValueOf(HjGraph graph, HjFormula a) { return HjGraphGetNode(graph, a).value; }

static HjFormula Fold(HjGraph graph, HjOp op, HjFormula a, HjFormula b) {
  const double first = ValueOf(graph, a), second = ValueOf(graph, b);
  double result;
  HjOpApply(op, 1, &first, &second, NULL, &result);
  return HjNumber(graph, result);
}

static HjFormula InternCommutative(HjGraph graph, HjOp op, HjFormula a, HjFormula b) {
  return HjPrecedes(graph, a, b) ? HjIntern(graph, op, a, b, HJ_ZERO) : HjIntern(graph, op, b, a, HJ_ZERO);
}

static Term Split(HjGraph graph, HjFormula a) {
  const HjNode node = HjGraphGetNode(graph, a);
  if (node.op == HJ_OP_NUMBER) return (Term){node.value, HJ_ONE};
  if (node.op == HJ_OP_NEGATE) return (Term){-1, node.operands[0]};
  if (node.op == HJ_OP_MULTIPLY && IsNumber(graph, node.operands[0]))
    return (Term){ValueOf(graph, node.operands[0]), node.operands[1]};
  return (Term){1, a};
}

static HjFormula Join(HjGraph graph, double factor, HjFormula core) {
  if (factor == 0 || core == HJ_ONE) return HjNumber(graph, factor);
  if (factor == 1) return core;
  if (factor == -1) return HjIntern(graph, HJ_OP_NEGATE, core, HJ_ZERO, HJ_ZERO);
  return HjIntern(graph, HJ_OP_MULTIPLY, HjNumber(graph, factor), core, HJ_ZERO);
}

static HjFormula Scale(HjGraph graph, double factor, HjFormula a) {
  const Term term = Split(graph, a);
  return Join(graph, factor * term.factor, term.core);
}

/// The same formula with nothing but its sign as the factor.
static Term KeepOnlySign(HjGraph graph, Term term) {
  return (Term){copysign(1, term.factor), Join(graph, fabs(term.factor), term.core)};
}

static bool AreOppositeDifferences(HjGraph graph, HjFormula a, HjFormula b) {
  const HjNode first = HjGraphGetNode(graph, a), second = HjGraphGetNode(graph, b);
  return first.op == HJ_OP_SUBTRACT && second.op == HJ_OP_SUBTRACT && first.operands[0] == second.operands[1] &&
         first.operands[1] == second.operands[0];
}

// A difference is never turned round, which would change the sign of its zero: exp(-1/(1 - x^2)) must be 0 at x = 1.
static HjFormula InternSum(HjGraph graph, Term a, Term b) {
  const bool keep_order = (a.factor < 0) == (b.factor < 0) ? HjPrecedes(graph, a.core, b.core) : b.factor < 0;
  const Term left = keep_order ? a : b, right = keep_order ? b : a;
  const HjFormula first = Join(graph, left.factor, left.core), second = Join(graph, fabs(right.factor), right.core);
  return HjIntern(graph, right.factor < 0 ? HJ_OP_SUBTRACT : HJ_OP_ADD, first, second, HJ_ZERO);
}

// What is left of 0.1*3*x - 0.3*x is a rounding error, which nothing could later tell from a real term.
static double AddFactors(double a, double b) { return fabs(a + b) < 4 * DBL_EPSILON * fabs(a) ? 0 : a + b; }

/// a + sign * b.
static HjFormula Sum(HjGraph graph, HjFormula a, double sign, HjFormula b) {
  if (b == HJ_ZERO) return a;
  if (a == HJ_ZERO) return Scale(graph, sign, b);
  Term left = Split(graph, a), right = Split(graph, b);
  right.factor *= sign;
  if (left.core == right.core) return Join(graph, AddFactors(left.factor, right.factor), left.core);
  if (AreOppositeDifferences(graph, left.core, right.core))
    return Join(graph, AddFactors(left.factor, -right.factor), left.core);
  const double common = fabs(left.factor) == fabs(right.factor) && isfinite(left.factor) ? fabs(left.factor) : 1;
  left.factor /= common;
  right.factor /= common;
  return Join(graph, common, InternSum(graph, left, right));
}

// Here and in Quotient(), factors combine only if that rounds nothing, so that sqrt(1 - (x/0.7)^2) is 0 at x = 0.7.
static HjFormula Product(HjGraph graph, HjFormula a, HjFormula b) {
  if (a == HJ_ZERO || b == HJ_ZERO) return HJ_ZERO;
  Term left = Split(graph, a), right = Split(graph, b);
  const double factor = left.factor * right.factor;
  if (isnormal(factor) && (left.core == HJ_ONE || right.core == HJ_ONE))
    return Join(graph, factor, left.core == HJ_ONE ? right.core : left.core);
  if (!isnormal(factor) || fma(left.factor, right.factor, -factor) != 0) {
    left = KeepOnlySign(graph, left);
    right = KeepOnlySign(graph, right);
  }
  return Scale(graph, left.factor * right.factor, InternCommutative(graph, HJ_OP_MULTIPLY, left.core, right.core));
}

/// `op` is HJ_OP_DIVIDE or HJ_OP_RATIO.
static HjFormula Quotient(HjGraph graph, HjOp op, HjFormula a, HjFormula b) {
  if (a == HJ_ZERO) return HJ_ZERO;
  Term top = Split(graph, a), bottom = Split(graph, b);
  const double factor = top.factor / bottom.factor;
  if (op == HJ_OP_DIVIDE && top.core == bottom.core) return HjNumber(graph, factor);
  if (top.core == HJ_ONE || !isnormal(factor) || fma(factor, bottom.factor, -top.factor) != 0) {
    top = KeepOnlySign(graph, top);
    bottom = KeepOnlySign(graph, bottom);
  }
  const HjFormula core = bottom.core == HJ_ONE ? top.core : HjIntern(graph, op, top.core, bottom.core, HJ_ZERO);
  return Scale(graph, top.factor / bottom.factor, core);
}

// Other fractional powers stay whole: the product rule on x sqrt(x) would give 0 times infinity at x = 0.
static HjFormula Power(HjGraph graph, HjFormula base, HjFormula exponent) {
  const double value = IsNumber(graph, exponent) ? ValueOf(graph, exponent) : NAN;
  HjFormula power = HJ_ONE;
  if (fabs(value) == 0.5) {
    power = HjSqrt(graph, base);
  } else if (value == round(value) && fabs(value) <= MAX_EXPANDED_POWER) {
    for (int rest = abs((int)value); rest > 0; rest /= 2) {
      if (rest % 2) power = Product(graph, power, base);
      if (rest > 1) base = Product(graph, base, base);
    }
  } else {
    return HjIntern(graph, HJ_OP_POWER, base, exponent, HJ_ZERO);
  }
  return value < 0 ? Quotient(graph, HJ_OP_DIVIDE, HJ_ONE, power) : power;
}

HjFormula HjUnary(HjGraph graph, HjOp op, HjFormula a) {
  if (IsNumber(graph, a)) return Fold(graph, op, a, HJ_ZERO);
  if (op == HJ_OP_NEGATE) return Scale(graph, -1, a);
  return HjIntern(graph, op, a, HJ_ZERO, HJ_ZERO);
}

HjFormula HjBinary(HjGraph graph, HjOp op, HjFormula a, HjFormula b) {
  if (op == HJ_OP_LIST) return HjIntern(graph, op, a, b, HJ_ZERO);
  if (IsNumber(graph, a) && IsNumber(graph, b)) return Fold(graph, op, a, b);
  switch (op) {
  case HJ_OP_ADD: return Sum(graph, a, 1, b);
  case HJ_OP_SUBTRACT: return Sum(graph, a, -1, b);
  case HJ_OP_MULTIPLY: return Product(graph, a, b);
  case HJ_OP_DIVIDE:
  case HJ_OP_RATIO: return Quotient(graph, op, a, b);
  case HJ_OP_POWER: return Power(graph, a, b);
  case HJ_OP_MIN:
  case HJ_OP_MAX: return a == b ? a : InternCommutative(graph, op, a, b);
  case HJ_OP_HYPOT:
  case HJ_OP_EQUAL: return InternCommutative(graph, op, a, b);
  default: return HjIntern(graph, op, a, b, HJ_ZERO);
  }
}

HjFormula HjIf(HjGraph graph, HjFormula condition, HjFormula then, HjFormula otherwise) {
  if (IsNumber(graph, condition)) return condition == HJ_ZERO ? otherwise : then;
  return then == otherwise ? then : HjIntern(graph, HJ_OP_IF, condition, then, otherwise);
}

HjFormula HjCompose(HjGraph graph, HjOp op, const HjFormula operands[]) {
  switch (HjOpGetArity(op)) {
  case 1: return HjUnary(graph, op, operands[0]);
  case 2: return HjBinary(graph, op, operands[0], operands[1]);
  default: return HjIf(graph, operands[0], operands[1], operands[2]);
  }
}
