#include "formula/interval.h"

#include "formula/calculus.h"
#include "formula/range.h"

static HjRange GetEnds(HjGraph graph, HjInterval a) {
  return (HjRange){HjSub(graph, a.centre, a.radius), HjAdd(graph, a.centre, a.radius)};
}

static HjInterval Between(HjGraph graph, HjFormula low, HjFormula high) {
  const HjFormula half = HjNumber(graph, 0.5);
  return (HjInterval){HjMul(graph, half, HjAdd(graph, high, low)), HjMul(graph, half, HjSub(graph, high, low))};
}

static HjFormula Clip(HjGraph graph, HjFormula a) { return HjMin(graph, HJ_ONE, HjMax(graph, HjNumber(graph, -1), a)); }

// The part of an interval within [-1, 1].
static HjInterval ClipToUnit(HjGraph graph, HjInterval a) {
  const HjRange ends = GetEnds(graph, a);
  return Between(graph, Clip(graph, ends.low), Clip(graph, ends.high));
}

static HjInterval Multiply(HjGraph graph, HjInterval a, HjInterval b) {
  const HjFormula from_a = HjMul(graph, a.radius, HjAdd(graph, HjAbs(graph, b.centre), b.radius));
  return (HjInterval){HjMul(graph, a.centre, b.centre),
                      HjAdd(graph, from_a, HjMul(graph, HjAbs(graph, a.centre), b.radius))};
}

// The sign of an interval. Its ends move continuously, reaching the sign itself one radius after the interval has left
// zero: a scheme built on a bound that jumps would chatter, and let round-off decide.
static HjInterval EncloseSign(HjGraph graph, HjInterval a) {
  const HjFormula place = HjMul(graph, HjNumber(graph, 2), HjBinary(graph, HJ_OP_RATIO, a.centre, a.radius));
  return ClipToUnit(graph, (HjInterval){place, HjNumber(graph, 3)});
}

// The two branches, mixed by a condition that ranges within [0, 1]. A branch that it rules out may be non-finite.
static HjInterval Choose(HjGraph graph, HjInterval condition, HjInterval then, HjInterval otherwise) {
  const HjInterval gap = {HjSub(graph, then.centre, otherwise.centre), HjAdd(graph, then.radius, otherwise.radius)};
  const HjFormula share = condition.centre, rest = HjSub(graph, HJ_ONE, share);
  const HjFormula own = HjAdd(graph, HjMul(graph, share, then.radius), HjMul(graph, rest, otherwise.radius));
  const HjInterval mixed = {
      HjAdd(graph, otherwise.centre, HjMul(graph, share, gap.centre)),
      HjAdd(graph, own, HjMul(graph, condition.radius, HjAdd(graph, HjAbs(graph, gap.centre), gap.radius)))};
  return (HjInterval){HjIf(graph, condition.radius, mixed.centre, HjIf(graph, share, then.centre, otherwise.centre)),
                      HjIf(graph, condition.radius, mixed.radius, HjIf(graph, share, then.radius, otherwise.radius))};
}

// Whether a quotient is a component of a vector over its length, as in the derivative of hypot.
static bool IsCosine(HjGraph graph, HjNode quotient) {
  const HjNode length = HjGraphGetNode(graph, quotient.operands[1]);
  return length.op == HJ_OP_HYPOT &&
         (length.operands[0] == quotient.operands[0] || length.operands[1] == quotient.operands[0]);
}

// `centre` is the operation at the centres of its operands a, b and c, of which some has a radius.
static bool EncloseOperation(HjGraph graph, HjNode node, HjFormula centre, const HjInterval operands[3],
                             HjInterval *result) {
  const HjInterval a = operands[0], b = operands[1];
  switch (node.op) {
  case HJ_OP_NEGATE: *result = (HjInterval){centre, a.radius}; return true;
  case HJ_OP_ADD:
  case HJ_OP_SUBTRACT:
  case HJ_OP_HYPOT: *result = (HjInterval){centre, HjAdd(graph, a.radius, b.radius)}; return true;
  case HJ_OP_MULTIPLY: *result = Multiply(graph, a, b); return true;
  case HJ_OP_DIVIDE:
  case HJ_OP_RATIO:
    if (b.radius == HJ_ZERO) *result = (HjInterval){centre, HjBinary(graph, node.op, a.radius, HjAbs(graph, b.centre))};
    else if (IsCosine(graph, node)) // A unit vector moves by at most twice the relative change of its vector.
      *result = ClipToUnit(
          graph, (HjInterval){centre, HjBinary(graph, HJ_OP_RATIO, HjAdd(graph, b.radius, b.radius), b.centre)});
    else return false;
    return true;
  case HJ_OP_ABS:
    *result = Between(graph, HjMax(graph, HjSub(graph, centre, a.radius), HJ_ZERO), HjAdd(graph, centre, a.radius));
    return true;
  case HJ_OP_SIN:
  case HJ_OP_COS: *result = ClipToUnit(graph, (HjInterval){centre, a.radius}); return true;
  case HJ_OP_SIGN: *result = EncloseSign(graph, a); return true;
  case HJ_OP_EXP:
  case HJ_OP_ATAN:
  case HJ_OP_SINH:
  case HJ_OP_TANH:
  case HJ_OP_ASINH:
  case HJ_OP_MIN:
  case HJ_OP_MAX: {
    const HjRange range = HjRangeApply(graph, node, (HjRange[3]){GetEnds(graph, a), GetEnds(graph, b)});
    *result = Between(graph, range.low, range.high);
    return true;
  }
  case HJ_OP_LESS:
  case HJ_OP_LESS_EQUAL: {
    const HjInterval sign =
        EncloseSign(graph, (HjInterval){HjSub(graph, b.centre, a.centre), HjAdd(graph, a.radius, b.radius)});
    const HjFormula half = HjNumber(graph, 0.5);
    *result = (HjInterval){HjMul(graph, half, HjAdd(graph, sign.centre, HJ_ONE)), HjMul(graph, half, sign.radius)};
    return true;
  }
  case HJ_OP_IF: {
    const HjOp test = HjGraphGetNode(graph, node.operands[0]).op;
    *result = Choose(graph, a, b, operands[2]);
    return a.radius == HJ_ZERO || test == HJ_OP_LESS || test == HJ_OP_LESS_EQUAL;
  }
  default: return false;
  }
}

typedef struct {
  int count;
  const HjFormula *variables;
  const HjInterval *ranges;
  bool *is_bounded;
} Box;

// The image of a node is its centre and radius, packed into one HJ_OP_LIST.
static HjFormula EncloseNode(HjGraph graph, HjFormula formula, const HjFormula pairs[], const void *context) {
  const Box *box = context;
  const HjNode node = HjGraphGetNode(graph, formula);
  HjInterval operands[3];
  HjFormula centres[3];
  bool has_radius = false;
  for (int k = 0; k < 3; k++) {
    const HjNode pair = HjGraphGetNode(graph, pairs[k]);
    operands[k] = (HjInterval){centres[k] = pair.operands[0], pair.operands[1]};
    has_radius |= operands[k].radius != HJ_ZERO;
  }
  HjInterval result = {HjOpGetArity(node.op) ? HjCompose(graph, node.op, centres) : formula, HJ_ZERO};
  for (int k = 0; k < box->count; k++)
    if (box->variables[k] == formula) result = box->ranges[k];
  if (has_radius && *box->is_bounded)
    *box->is_bounded = EncloseOperation(graph, node, result.centre, operands, &result);
  return HjBinary(graph, HJ_OP_LIST, result.centre, result.radius);
}

bool HjEnclose(HjGraph graph, HjFormula formula, int count, const HjFormula variables[], const HjInterval ranges[],
               HjInterval *enclosure) {
  bool is_bounded = true;
  HjRewrite(graph, EncloseNode, &(Box){count, variables, ranges, &is_bounded}, 1, &formula, &formula);
  const HjNode pair = HjGraphGetNode(graph, formula);
  *enclosure = (HjInterval){pair.operands[0], pair.operands[1]};
  return is_bounded;
}
