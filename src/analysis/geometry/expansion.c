#include "analysis/geometry/expansion.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/allocate.h"

enum { MAX_NODES = 1000, MAX_TERMS = 96, MAX_FACTORS = 12 };

typedef struct {
  HjFormula base;
  int power;
} Factor;

typedef struct {
  double coefficient;
  int count;
  Factor factors[MAX_FACTORS]; ///< By increasing base.
} Term;

typedef struct {
  int count;
  Term terms[MAX_TERMS];
} Sum;

typedef struct {
  HjGraph graph;
  const HjExpansionRules *rules;
  bool has_overflowed;
} Expander;

static void MultiplyByPower(Expander *expander, HjFormula base, int power, Term *term) {
  int k = 0;
  while (k < term->count && term->factors[k].base < base) k++;
  Factor *factor = &term->factors[k];
  if (k == term->count || factor->base != base) {
    expander->has_overflowed |= term->count == MAX_FACTORS;
    if (expander->has_overflowed) return;
    memmove(factor + 1, factor, (term->count++ - k) * sizeof *factor);
    *factor = (Factor){base, 0};
  }
  factor->power += power;
  if (factor->power == 0) memmove(factor, factor + 1, (--term->count - k) * sizeof *factor);
}

static void Collect(Expander *expander, const Term *term, Sum *sum) {
  for (int k = 0; k < sum->count; k++) {
    Term *like = &sum->terms[k];
    if (like->count != term->count || memcmp(like->factors, term->factors, term->count * sizeof(Factor)) != 0) continue;
    like->coefficient += term->coefficient;
    if (fabs(like->coefficient) <= 1e-14 * fabs(term->coefficient)) *like = sum->terms[--sum->count];
    return;
  }
  expander->has_overflowed |= sum->count == MAX_TERMS;
  if (!expander->has_overflowed && term->coefficient != 0) sum->terms[sum->count++] = *term;
}

// NOLINTNEXTLINE(misc-no-recursion): each call has a square less.
static void AddTerm(Expander *expander, Term term, Sum *sum) {
  const HjOp dropped = expander->rules->dropped;
  for (int k = 0; k < term.count && !expander->has_overflowed; k++) {
    const HjNode node = HjGraphGetNode(expander->graph, term.factors[k].base);
    if (node.op != dropped || term.factors[k].power < 2) continue;
    MultiplyByPower(expander, term.factors[k].base, -2, &term);
    AddTerm(expander, term, sum);
    MultiplyByPower(expander, HjUnary(expander->graph, dropped == HJ_OP_SIN ? HJ_OP_COS : HJ_OP_SIN, node.operands[0]),
                    2, &term);
    term.coefficient = -term.coefficient;
    AddTerm(expander, term, sum);
    return;
  }
  Collect(expander, &term, sum);
}

// Add `a` times `b` to the power 1 or -1.
static void AddProduct(Expander *expander, const Sum *a, const Term *b, int power, Sum *sum) {
  for (int k = 0; k < a->count && !expander->has_overflowed; k++) {
    Term term = a->terms[k];
    term.coefficient *= pow(b->coefficient, power);
    for (int i = 0; i < b->count; i++)
      MultiplyByPower(expander, b->factors[i].base, power * b->factors[i].power, &term);
    AddTerm(expander, term, sum);
  }
}

static HjFormula Rebuild(HjGraph graph, const Sum *sum) {
  HjFormula whole = HJ_ZERO;
  for (int k = 0; k < sum->count; k++) {
    const Term *term = &sum->terms[k];
    HjFormula parts[2] = {HJ_ONE, HJ_ONE};
    for (int i = 0; i < term->count; i++) {
      const Factor factor = term->factors[i];
      HjFormula *part = &parts[factor.power < 0];
      *part = HjMul(graph, *part, HjBinary(graph, HJ_OP_POWER, factor.base, HjNumber(graph, abs(factor.power))));
    }
    whole = HjAdd(graph, whole, HjMul(graph, HjNumber(graph, term->coefficient), HjDiv(graph, parts[0], parts[1])));
  }
  return whole;
}

static Term MakeWhole(HjFormula formula) { return (Term){1, 1, {{formula, 1}}}; }

static bool IsArithmetic(HjOp op) { return op == HJ_OP_NEGATE || (op >= HJ_OP_ADD && op <= HJ_OP_RATIO); }

static void ExpandNode(Expander *expander, HjNode node, const Sum *a, const Sum *b, Sum *sum) {
  const Term plus = {.coefficient = 1}, minus = {.coefficient = -1};
  if (node.op == HJ_OP_MULTIPLY) {
    for (int k = 0; k < b->count; k++) AddProduct(expander, a, &b->terms[k], 1, sum);
  } else if (node.op == HJ_OP_DIVIDE || node.op == HJ_OP_RATIO) {
    const Term divisor = b->count == 1 ? b->terms[0] : MakeWhole(Rebuild(expander->graph, b));
    AddProduct(expander, a, &divisor, -1, sum);
  } else {
    AddProduct(expander, a, node.op == HJ_OP_NEGATE ? &minus : &plus, 1, sum);
    if (node.op != HJ_OP_NEGATE) AddProduct(expander, b, node.op == HJ_OP_ADD ? &plus : &minus, 1, sum);
  }
}

HjFormula HjExpand(HjGraph graph, const HjExpansionRules *rules, HjFormula formula) {
  bool *is_whole = HjAllocate(formula + 1, sizeof *is_whole);
  if (!is_whole) return formula;
  HjFormula *nodes;
  const int num_nodes = HjGraphSchedule(graph, 1, &formula, NULL, &nodes);
  for (int n = 0; n < num_nodes; n++) is_whole[nodes[n]] = !IsArithmetic(HjGraphGetNode(graph, nodes[n]).op);
  free(nodes);
  for (int k = 0; k < rules->num_kept; k++)
    if (rules->kept[k] <= formula) is_whole[rules->kept[k]] = true;
  const int count = HjGraphSchedule(graph, 1, &formula, is_whole, &nodes);
  Expander expander = {graph, rules, count > MAX_NODES};
  Sum *sums = HjAllocate(expander.has_overflowed ? 0 : count, sizeof *sums);
  int *places = HjResize(NULL, formula + 1, sizeof *places);
  expander.has_overflowed |= !places;
  if (places) places[HJ_ZERO] = 0; // It stands for an operand that is not there.
  for (int n = 0; n < count && !expander.has_overflowed; n++) {
    const HjNode node = HjGraphGetNode(graph, nodes[n]);
    places[nodes[n]] = n;
    if (node.op == HJ_OP_NUMBER) AddTerm(&expander, (Term){.coefficient = node.value}, &sums[n]);
    else if (is_whole[nodes[n]]) AddTerm(&expander, MakeWhole(nodes[n]), &sums[n]);
    else ExpandNode(&expander, node, &sums[places[node.operands[0]]], &sums[places[node.operands[1]]], &sums[n]);
  }
  if (!expander.has_overflowed) formula = Rebuild(graph, &sums[count - 1]);
  free(places);
  free(sums);
  free(nodes);
  free(is_whole);
  return formula;
}
