// Formulas as a graph in which equal subexpressions are one node.
#pragma once

#include <stdbool.h>

typedef struct HjGraph_ *HjGraph;

/// The index of a node. Operands always precede their node, so a loop over indices replaces recursion.
typedef int HjFormula;

#define HJ_ZERO 0 ///< The number 0 in every graph, so zeroed memory holds zero formulas.
#define HJ_ONE 1  ///< The number 1 in every graph.

typedef enum {
  HJ_OP_NUMBER,
  HJ_OP_PARAMETER, ///< A constant whose value simplification ignores, so that kernels do not depend on it.
  HJ_OP_VARIABLE,
  // One operand.
  HJ_OP_NEGATE,
  HJ_OP_ABS,
  HJ_OP_SIGN,
  HJ_OP_SQRT,
  HJ_OP_EXP,
  HJ_OP_LOG,
  HJ_OP_SIN,
  HJ_OP_COS,
  HJ_OP_TAN,
  HJ_OP_ASIN,
  HJ_OP_ACOS,
  HJ_OP_ATAN,
  HJ_OP_SINH,
  HJ_OP_COSH,
  HJ_OP_TANH,
  HJ_OP_ASINH,
  HJ_OP_ACOSH,
  HJ_OP_ATANH,
  HJ_OP_LAMBERTW,
  HJ_OP_LAMBERTW_LOWER,
  // Two operands.
  HJ_OP_ADD,
  HJ_OP_SUBTRACT,
  HJ_OP_MULTIPLY,
  HJ_OP_DIVIDE,
  HJ_OP_RATIO, ///< a/b, but 0 where a is 0: the derivatives of hypot and sqrt at their tips.
  HJ_OP_POWER,
  HJ_OP_ATAN2,
  HJ_OP_HYPOT,
  HJ_OP_MIN, ///< NaN if either operand is, as is HJ_OP_MAX.
  HJ_OP_MAX,
  HJ_OP_LESS, ///< Comparisons give 1 or 0, and 0 if an operand is NaN.
  HJ_OP_LESS_EQUAL,
  HJ_OP_EQUAL,
  HJ_OP_LIST,   ///< The first argument of a lookup, and the list of the others. It has no value of its own.
  HJ_OP_LOOKUP, ///< A number that says what is asked, and a list: see lookup.h.
  // Three operands.
  HJ_OP_IF, ///< The branch not taken may be non-finite.
} HjOp;

typedef struct {
  HjOp op;
  HjFormula operands[3];
  double value; ///< Of a number or a parameter.
} HjNode;

/// NULL if memory runs out. Release with HjGraphDestroy().
HjGraph HjGraphCreate(void);
void HjGraphDestroy(HjGraph *graph);
int HjGraphGetSize(HjGraph graph);
HjNode HjGraphGetNode(HjGraph graph, HjFormula formula);
int HjOpGetArity(HjOp op);

/// Allow only so many more nodes and steps of work; 0 lifts a limit. A step is about one visit to a node. Beyond either
/// the graph is exhausted: every call returns at once, and every new formula is NaN. Setting limits ends that state.
/// Every graph is also exhausted while HjIsOutOfMemory().
void HjGraphSetLimits(HjGraph graph, int num_nodes, long long num_steps);
bool HjGraphIsExhausted(HjGraph graph);

/// Count work that is done outside the graph. Return false if it is exhausted.
bool HjGraphSpend(HjGraph graph, long long num_steps);

/// List the nodes that `roots[num_roots]` need, each once and after its operands, and return how many there are. The
/// order depends on the structure of the formulas and not on when their nodes were made. `is_leaf` is NULL, or marks
/// by index the nodes whose operands are not wanted. Release `*nodes` with free(). Without memory it lists none.
int HjGraphSchedule(HjGraph graph, int num_roots, const HjFormula roots[], const bool is_leaf[], HjFormula **nodes);

HjFormula HjNumber(HjGraph graph, double value);
HjFormula HjParameter(HjGraph graph, double value); ///< A new one at each call.
HjFormula HjVariable(HjGraph graph);                ///< A new one at each call.

/// These fold numbers and apply identities such as 0*x = 0 and x - x = 0, so a structural zero is HJ_ZERO.
/// Numeric factors move to the front, and small integer powers become products.
HjFormula HjUnary(HjGraph graph, HjOp op, HjFormula a);
HjFormula HjBinary(HjGraph graph, HjOp op, HjFormula a, HjFormula b);
HjFormula HjIf(HjGraph graph, HjFormula condition, HjFormula then, HjFormula otherwise);
HjFormula HjCompose(HjGraph graph, HjOp op, const HjFormula operands[]); ///< Whichever of the three fits `op`.

static inline HjFormula HjNegate(HjGraph graph, HjFormula a) { return HjUnary(graph, HJ_OP_NEGATE, a); }
static inline HjFormula HjAdd(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_ADD, a, b); }
static inline HjFormula HjSub(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_SUBTRACT, a, b); }
static inline HjFormula HjMul(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_MULTIPLY, a, b); }
static inline HjFormula HjDiv(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_DIVIDE, a, b); }
static inline HjFormula HjMin(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_MIN, a, b); }
static inline HjFormula HjMax(HjGraph graph, HjFormula a, HjFormula b) { return HjBinary(graph, HJ_OP_MAX, a, b); }
static inline HjFormula HjAbs(HjGraph graph, HjFormula a) { return HjUnary(graph, HJ_OP_ABS, a); }
static inline HjFormula HjSqrt(HjGraph graph, HjFormula a) { return HjUnary(graph, HJ_OP_SQRT, a); }
static inline HjFormula HjSquared(HjGraph graph, HjFormula a) { return HjMul(graph, a, a); }
