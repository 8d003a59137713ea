#include "formula/range.h"

#include <math.h>

#include "formula/calculus.h"
#include "formula/lookup.h"

static HjRange Between(HjGraph graph, double low, double high) {
  return (HjRange){HjNumber(graph, low), HjNumber(graph, high)};
}

static HjRange Choose(HjGraph graph, HjFormula condition, HjRange then, HjRange otherwise) {
  return (HjRange){HjIf(graph, condition, then.low, otherwise.low), HjIf(graph, condition, then.high, otherwise.high)};
}

static HjRange Join(HjGraph graph, HjRange a, HjRange b) {
  return (HjRange){HjMin(graph, a.low, b.low), HjMax(graph, a.high, b.high)};
}

static HjRange Abs(HjGraph graph, HjRange a) {
  return (HjRange){HjMax(graph, HJ_ZERO, HjMax(graph, a.low, HjNegate(graph, a.high))),
                   HjMax(graph, a.high, HjNegate(graph, a.low))};
}

static HjRange Rise(HjGraph graph, HjOp op, HjRange a) {
  return (HjRange){HjUnary(graph, op, a.low), HjUnary(graph, op, a.high)};
}

static HjRange RiseInBoth(HjGraph graph, HjOp op, HjRange a, HjRange b) {
  return (HjRange){HjBinary(graph, op, a.low, b.low), HjBinary(graph, op, a.high, b.high)};
}

static HjRange Reverse(HjRange a) { return (HjRange){a.high, a.low}; }

// For an operation whose extremes lie at the corners.
static HjRange TryCorners(HjGraph graph, HjOp op, HjRange a, HjRange b) {
  const HjRange along = RiseInBoth(graph, op, a, b), across = RiseInBoth(graph, op, a, Reverse(b));
  return Join(graph, Join(graph, along, Reverse(along)), Join(graph, across, Reverse(across)));
}

// A sine or a cosine strays from its chord by at most an eighth of the chord's square.
static HjRange Wave(HjGraph graph, HjOp op, HjRange a) {
  const HjRange ends = Rise(graph, op, a), chord = Join(graph, ends, Reverse(ends));
  const HjFormula width = HjSub(graph, a.high, a.low);
  const HjFormula sag = HjMul(graph, HjNumber(graph, 0.125), HjMul(graph, width, width));
  return (HjRange){HjMax(graph, HjNumber(graph, -1), HjSub(graph, chord.low, sag)),
                   HjMin(graph, HJ_ONE, HjAdd(graph, chord.high, sag))};
}

static HjRange Tangent(HjGraph graph, HjRange a) {
  const HjRange ends = Rise(graph, HJ_OP_TAN, a);
  const HjFormula is_short = HjBinary(graph, HJ_OP_LESS, HjSub(graph, a.high, a.low), HjNumber(graph, 3));
  return Choose(graph, HjMul(graph, is_short, HjBinary(graph, HJ_OP_LESS_EQUAL, ends.low, ends.high)), ends,
                Between(graph, -INFINITY, INFINITY));
}

static HjRange Angle(HjGraph graph, HjRange y, HjRange x) {
  const HjFormula avoids_cut = HjMax(graph, Abs(graph, y).low, HjMax(graph, x.low, HJ_ZERO));
  return Choose(graph, avoids_cut, TryCorners(graph, HJ_OP_ATAN2, y, x), Between(graph, -M_PI, M_PI));
}

// A power may be defined for a negative base, and then turns at zero.
static HjRange Power(HjGraph graph, HjRange a, HjRange b) {
  const HjFormula nearest_zero = HjMin(graph, HjMax(graph, a.low, HJ_ZERO), a.high);
  return Join(graph, TryCorners(graph, HJ_OP_POWER, a, b),
              TryCorners(graph, HJ_OP_POWER, (HjRange){nearest_zero, nearest_zero}, b));
}

static HjRange Branch(HjGraph graph, HjRange condition, HjRange then, HjRange otherwise) {
  const HjRange size = Abs(graph, condition);
  return Choose(graph, size.low, then, Choose(graph, size.high, Join(graph, then, otherwise), otherwise));
}

static HjRange LookUp(HjGraph graph, HjNode node, HjRange list) {
  HjLookup lookup = HjLookupDecompose(graph, node);
  const int dim = lookup.num_arguments;
  for (int axis = 0; axis < dim; axis++)
    if (lookup.query.orders[axis]) return Between(graph, -INFINITY, INFINITY);
  HjListGetMembers(graph, list.low, dim, lookup.arguments);
  HjListGetMembers(graph, list.high, dim, lookup.arguments + dim);
  lookup.num_arguments = 2 * dim;
  lookup.query.kind = HJ_QUERY_LEAST;
  const HjFormula low = HjLookupCompose(graph, &lookup);
  lookup.query.kind = HJ_QUERY_GREATEST;
  return (HjRange){low, HjLookupCompose(graph, &lookup)};
}

HjRange HjRangeApply(HjGraph graph, HjNode node, const HjRange operands[]) {
  const HjOp op = node.op;
  const HjRange a = operands[0], b = operands[1];
  switch (op) {
  case HJ_OP_NEGATE:
  case HJ_OP_ACOS:
  case HJ_OP_LAMBERTW_LOWER: return Reverse(Rise(graph, op, a));
  case HJ_OP_ABS: return Abs(graph, a);
  case HJ_OP_SQRT: return Rise(graph, op, (HjRange){HjMax(graph, a.low, HJ_ZERO), a.high});
  case HJ_OP_COSH: return Rise(graph, op, Abs(graph, a));
  case HJ_OP_SIN:
  case HJ_OP_COS: return Wave(graph, op, a);
  case HJ_OP_TAN: return Tangent(graph, a);
  case HJ_OP_LIST:
  case HJ_OP_ADD:
  case HJ_OP_MIN:
  case HJ_OP_MAX: return RiseInBoth(graph, op, a, b);
  case HJ_OP_SUBTRACT: return RiseInBoth(graph, op, a, Reverse(b));
  case HJ_OP_MULTIPLY:
    if (node.operands[0] == node.operands[1]) return RiseInBoth(graph, op, Abs(graph, a), Abs(graph, a));
    return TryCorners(graph, op, a, b);
  case HJ_OP_DIVIDE:
  case HJ_OP_RATIO:
    return Choose(graph, Abs(graph, b).low, TryCorners(graph, op, a, b), Between(graph, -INFINITY, INFINITY));
  case HJ_OP_POWER: return Power(graph, a, b);
  case HJ_OP_ATAN2: return Angle(graph, a, b);
  case HJ_OP_HYPOT: return RiseInBoth(graph, op, Abs(graph, a), Abs(graph, b));
  case HJ_OP_LESS:
  case HJ_OP_LESS_EQUAL: return RiseInBoth(graph, op, Reverse(a), b);
  case HJ_OP_EQUAL:
    return RiseInBoth(graph, op, Reverse(Abs(graph, RiseInBoth(graph, HJ_OP_SUBTRACT, a, Reverse(b)))), (HjRange){0});
  case HJ_OP_IF: return Branch(graph, a, b, operands[2]);
  case HJ_OP_LOOKUP: return LookUp(graph, node, b);
  default: return Rise(graph, op, a);
  }
}

typedef struct {
  int count;
  const HjFormula *variables;
  const HjRange *ranges;
} Box;

static HjRange Unpack(HjGraph graph, HjFormula pair) {
  const HjNode node = HjGraphGetNode(graph, pair);
  return (HjRange){node.operands[0], node.operands[1]};
}

// The image of a node is its range, packed into one HJ_OP_LIST.
static HjFormula FindRangeOfNode(HjGraph graph, HjFormula formula, const HjFormula pairs[], const void *context) {
  const Box *box = context;
  const HjNode node = HjGraphGetNode(graph, formula);
  HjRange operands[3], range = {formula, formula};
  bool varies = false;
  for (int k = 0; k < 3; k++) {
    operands[k] = Unpack(graph, pairs[k]);
    varies |= operands[k].low != node.operands[k];
  }
  if (varies) range = HjRangeApply(graph, node, operands);
  for (int k = 0; k < box->count; k++)
    if (box->variables[k] == formula) range = box->ranges[k];
  return HjBinary(graph, HJ_OP_LIST, range.low, range.high);
}

HjRange HjFindRange(HjGraph graph, HjFormula formula, int count, const HjFormula variables[], const HjRange ranges[]) {
  HjRewrite(graph, FindRangeOfNode, &(Box){count, variables, ranges}, 1, &formula, &formula);
  return Unpack(graph, formula);
}
