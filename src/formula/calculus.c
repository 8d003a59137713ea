#include "formula/calculus.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"
#include "formula/lookup.h"

void HjRewrite(HjGraph graph, HjRewriteFn *rule, const void *context, int count, const HjFormula formulas[],
               HjFormula results[]) {
  HjFormula *nodes = NULL;
  HjFormula *image = HjGraphIsExhausted(graph) ? NULL : HjResize(NULL, HjGraphGetSize(graph), sizeof(HjFormula));
  const int num_nodes = image ? HjGraphSchedule(graph, count, formulas, NULL, &nodes) : 0;
  for (int n = 0; n < num_nodes; n++) {
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    HjFormula operands[3] = {HJ_ZERO, HJ_ZERO, HJ_ZERO};
    for (int i = 0; i < HjOpGetArity(node.op); i++) operands[i] = image[node.operands[i]];
    image[nodes[n]] = rule(graph, nodes[n], operands, context);
  }
  for (int i = 0; i < count; i++) results[i] = num_nodes ? image[formulas[i]] : HjNumber(graph, NAN);
  free(nodes);
  free(image);
}

static HjFormula Ratio(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_RATIO, a, b); }

/// 1 - a^2, in the form that keeps its digits near a = 1.
static HjFormula OneMinusSquare(HjGraph graph, HjFormula a) {
  return HjMul(graph, HjSub(graph, HJ_ONE, a), HjAdd(graph, HJ_ONE, a));
}

/// The derivative of f = op(a), given that of a.
static HjFormula DifferentiateUnary(HjGraph graph, HjOp op, HjFormula f, HjFormula a, HjFormula da) {
  switch (op) {
  case HJ_OP_NEGATE: return HjNegate(graph, da);
  case HJ_OP_ABS: return HjMul(graph, da, HjUnary(graph, HJ_OP_SIGN, a));
  case HJ_OP_SIGN: return HJ_ZERO;
  case HJ_OP_SQRT: return Ratio(graph, HjMul(graph, HjNumber(graph, 0.5), da), f);
  case HJ_OP_EXP: return HjMul(graph, da, f);
  case HJ_OP_LOG: return HjDiv(graph, da, a);
  case HJ_OP_SIN: return HjMul(graph, da, HjUnary(graph, HJ_OP_COS, a));
  case HJ_OP_COS: return HjNegate(graph, HjMul(graph, da, HjUnary(graph, HJ_OP_SIN, a)));
  case HJ_OP_TAN: return HjMul(graph, da, HjAdd(graph, HJ_ONE, HjSquared(graph, f)));
  case HJ_OP_ASIN: return Ratio(graph, da, HjSqrt(graph, OneMinusSquare(graph, a)));
  case HJ_OP_ACOS: return HjNegate(graph, Ratio(graph, da, HjSqrt(graph, OneMinusSquare(graph, a))));
  case HJ_OP_ATAN: return HjDiv(graph, da, HjAdd(graph, HJ_ONE, HjSquared(graph, a)));
  case HJ_OP_SINH: return HjMul(graph, da, HjUnary(graph, HJ_OP_COSH, a));
  case HJ_OP_COSH: return HjMul(graph, da, HjUnary(graph, HJ_OP_SINH, a));
  case HJ_OP_TANH: return HjMul(graph, da, OneMinusSquare(graph, f));
  case HJ_OP_ASINH: return HjDiv(graph, da, HjBinary(graph, HJ_OP_HYPOT, HJ_ONE, a));
  case HJ_OP_ACOSH:
    return Ratio(graph, da, HjSqrt(graph, HjMul(graph, HjSub(graph, a, HJ_ONE), HjAdd(graph, a, HJ_ONE))));
  case HJ_OP_ATANH: return HjDiv(graph, da, OneMinusSquare(graph, a));
  case HJ_OP_LAMBERTW:
  case HJ_OP_LAMBERTW_LOWER:
    return Ratio(graph, da, HjMul(graph, HjUnary(graph, HJ_OP_EXP, f), HjAdd(graph, HJ_ONE, f)));
  default: return HjNumber(graph, NAN); // An operation with another number of operands.
  }
}

static HjFormula DifferentiatePower(HjGraph graph, HjFormula f, HjFormula a, HjFormula b, HjFormula da, HjFormula db) {
  const HjNode exponent = HjGraphGetNode(graph, b);
  const HjFormula rate = HjMul(graph, b, da);
  // Like a square root, so that max(x, 0)^0.7 has slope 0 where it is flat.
  if (exponent.op == HJ_OP_NUMBER && exponent.value > 0 && exponent.value < 1)
    return Ratio(graph, rate, HjBinary(graph, HJ_OP_POWER, a, HjSub(graph, HJ_ONE, b)));
  const HjFormula by_base = HjMul(graph, rate, HjBinary(graph, HJ_OP_POWER, a, HjSub(graph, b, HJ_ONE)));
  if (db == HJ_ZERO) return by_base;
  return HjAdd(graph, by_base, HjMul(graph, db, HjMul(graph, f, HjUnary(graph, HJ_OP_LOG, a))));
}

/// The chain rule, given the list of the derivatives of the arguments.
static HjFormula DifferentiateLookup(HjGraph graph, HjFormula f, HjFormula list) {
  HjLookup lookup = HjLookupDecompose(graph, HjGraphGetNode(graph, f));
  HjFormula slopes[HJ_MAX_ARGUMENTS], sum = HJ_ZERO;
  HjListGetMembers(graph, list, lookup.num_arguments, slopes);
  for (int axis = 0; axis < lookup.num_arguments; axis++) {
    if (slopes[axis] == HJ_ZERO) continue;
    lookup.query.orders[axis]++;
    sum = HjAdd(graph, sum, HjMul(graph, slopes[axis], HjLookupCompose(graph, &lookup)));
    lookup.query.orders[axis]--;
  }
  return sum;
}

/// The derivative of f = op(a, b), given those of a and b.
static HjFormula DifferentiateBinary(HjGraph graph, HjOp op, HjFormula f, HjFormula a, HjFormula b, HjFormula da,
                                     HjFormula db) {
  switch (op) {
  case HJ_OP_ADD:
  case HJ_OP_SUBTRACT: return HjBinary(graph, op, da, db);
  case HJ_OP_MULTIPLY: return HjAdd(graph, HjMul(graph, da, b), HjMul(graph, a, db));
  case HJ_OP_DIVIDE: return HjDiv(graph, HjSub(graph, da, HjMul(graph, f, db)), b);
  // Where b is 0, f is 0 at a tip and infinite at a pole, and so is its derivative.
  case HJ_OP_RATIO: return HjIf(graph, b, HjDiv(graph, HjSub(graph, da, HjMul(graph, f, db)), b), f);
  case HJ_OP_POWER: return DifferentiatePower(graph, f, a, b, da, db);
  case HJ_OP_ATAN2:
    return HjDiv(graph, HjSub(graph, HjMul(graph, b, da), HjMul(graph, a, db)),
                 HjAdd(graph, HjSquared(graph, a), HjSquared(graph, b)));
  case HJ_OP_HYPOT: return HjAdd(graph, HjMul(graph, da, Ratio(graph, a, f)), HjMul(graph, db, Ratio(graph, b, f)));
  case HJ_OP_MIN: return HjIf(graph, HjBinary(graph, HJ_OP_LESS, b, a), db, da);
  case HJ_OP_MAX: return HjIf(graph, HjBinary(graph, HJ_OP_LESS, a, b), db, da);
  case HJ_OP_LESS:
  case HJ_OP_LESS_EQUAL:
  case HJ_OP_EQUAL: return HJ_ZERO;
  case HJ_OP_LIST: return HjBinary(graph, op, da, db);
  case HJ_OP_LOOKUP: return DifferentiateLookup(graph, f, db);
  default: return HjNumber(graph, NAN); // An operation with another number of operands.
  }
}

HjFormula HjChainRule(HjGraph graph, HjFormula formula, const HjFormula slopes[]) {
  if (slopes[0] == HJ_ZERO && slopes[1] == HJ_ZERO && slopes[2] == HJ_ZERO) return HJ_ZERO;
  const HjNode node = HjGraphGetNode(graph, formula);
  switch (HjOpGetArity(node.op)) {
  case 1: return DifferentiateUnary(graph, node.op, formula, node.operands[0], slopes[0]);
  case 2: return DifferentiateBinary(graph, node.op, formula, node.operands[0], node.operands[1], slopes[0], slopes[1]);
  default: return HjIf(graph, node.operands[0], slopes[1], slopes[2]);
  }
}

static HjFormula Differentiate(HjGraph graph, HjFormula formula, const HjFormula slopes[], const void *variable) {
  return formula == *(const HjFormula *)variable ? HJ_ONE : HjChainRule(graph, formula, slopes);
}

HjFormula HjDerivative(HjGraph graph, HjFormula formula, HjFormula variable) {
  HjFormula derivative;
  HjRewrite(graph, Differentiate, &variable, 1, &formula, &derivative);
  return derivative;
}

typedef struct {
  int count;
  const HjFormula *variables, *replacements;
} Substitution;

static HjFormula Replace(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *context) {
  const Substitution *substitution = context;
  for (int i = 0; i < substitution->count; i++)
    if (formula == substitution->variables[i]) return substitution->replacements[i];
  const HjNode node = HjGraphGetNode(graph, formula);
  return memcmp(operands, node.operands, sizeof node.operands) == 0 ? formula : HjCompose(graph, node.op, operands);
}

HjFormula HjSubstitute(HjGraph graph, HjFormula formula, int count, const HjFormula variables[],
                       const HjFormula replacements[]) {
  HjFormula result;
  HjRewrite(graph, Replace, &(Substitution){count, variables, replacements}, 1, &formula, &result);
  return result;
}

bool HjDependsOn(HjGraph graph, HjFormula formula, int count, const HjFormula variables[]) {
  if (HjGraphIsExhausted(graph)) return false;
  HjFormula *nodes;
  const int num_nodes = HjGraphSchedule(graph, 1, &formula, NULL, &nodes);
  bool is_found = false;
  for (int n = 0; n < num_nodes; n++)
    for (int i = 0; i < count; i++) is_found |= nodes[n] == variables[i];
  free(nodes);
  return is_found;
}
