#include "problem/facts.h"

#include "formula/operations.h"

static HjFact Deduce(const HjFact facts[], HjNode node) {
  if (HjOpGetArity(node.op) == 0) return (HjFact){.value = node.value, .is_constant = node.op != HJ_OP_VARIABLE};
  const HjFact a = facts[node.operands[0]], b = facts[node.operands[1]], c = facts[node.operands[2]];
  const bool is_join =
      node.op == HJ_OP_MULTIPLY || node.op == HJ_OP_ADD || node.op == HJ_OP_MIN || node.op == HJ_OP_MAX;
  HjFact fact = {.uses = a.uses | b.uses | c.uses,
                 .is_constant = a.is_constant && b.is_constant && c.is_constant && node.op != HJ_OP_LIST,
                 .joins_comparisons = node.op == HJ_OP_LESS || node.op == HJ_OP_LESS_EQUAL || node.op == HJ_OP_EQUAL ||
                                      (is_join && a.joins_comparisons && b.joins_comparisons)};
  if (fact.is_constant) HjOpApply(node.op, 1, &a.value, &b.value, &c.value, &fact.value);
  return fact;
}

HjFact *HjFactsGet(HjFacts *facts, HjDocument *document, HjFormula formula) {
  static HjFact spare; // For want of memory.
  for (; facts->count <= formula; facts->count++) {
    HjFact *items = HjArenaGrow(&document->arena, facts->items, facts->count, sizeof *items);
    if (!items) return &spare;
    facts->items = items;
    facts->items[facts->count] = Deduce(items, HjGraphGetNode(document->graph, facts->count));
  }
  return &facts->items[formula];
}
