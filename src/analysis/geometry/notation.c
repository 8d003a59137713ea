#include "analysis/geometry/notation.h"

#include "analysis/geometry/expansion.h"
#include "formula/builtins.h"
#include "formula/calculus.h"
#include "problem/reader.h"

enum {
  MAX_TEXT = 256,
  SHORT_LENGTH = 30, // Up to which a formula is left in the momenta.
  MAX_NODES = 2000,  // Of a formula that may yet turn out short.
};

/// How tightly a formula holds together.
typedef enum { COMPARISON, SUM, PRODUCT, POWER, ATOM } Binding;

typedef struct {
  HjProblem problem;
  const char *label;
  char *text;
  size_t size, length; ///< A length beyond the size means that it does not fit.
} Page;

static void Write(Page *page, const char *text) {
  if (page->length < page->size)
    page->length += snprintf(page->text + page->length, page->size - page->length, "%s", text);
}

// A definition that only renames a parameter or a variable gives way to it.
static const char *FindName(HjProblem problem, HjFormula formula) {
  const HjNames *names = &problem->reader->names;
  const HjOp op = HjGraphGetNode(problem->graph, formula).op;
  for (int i = 0; i < names->count && op != HJ_OP_NUMBER; i++) {
    const HjName *name = &names->names[i];
    if (name->formula != formula) continue;
    if (name->kind != HJ_NAME_DEFINITION || (name->key && HjOpGetArity(op) > 0)) return name->text;
  }
  return NULL;
}

static Binding GetBinding(HjNode node) {
  switch (node.op) {
  case HJ_OP_LESS:
  case HJ_OP_LESS_EQUAL:
  case HJ_OP_EQUAL: return COMPARISON;
  case HJ_OP_NUMBER: return node.value < 0 ? PRODUCT : ATOM;
  case HJ_OP_ADD:
  case HJ_OP_SUBTRACT: return SUM;
  case HJ_OP_MULTIPLY: return node.operands[0] == node.operands[1] ? POWER : PRODUCT;
  case HJ_OP_NEGATE:
  case HJ_OP_DIVIDE:
  case HJ_OP_RATIO: return PRODUCT;
  case HJ_OP_POWER: return POWER;
  default: return ATOM;
  }
}

// NOLINTBEGIN(misc-no-recursion): the size of the page limits the depth.
static void Spell(Page *page, HjFormula formula, Binding needed, size_t depth);

static void SpellInfix(Page *page, HjNode node, Binding left, const char *sign, Binding right, size_t depth) {
  Spell(page, node.operands[0], left, depth);
  Write(page, sign);
  Spell(page, node.operands[1], right, depth);
}

static void SpellProduct(Page *page, HjNode node, size_t depth) {
  for (int k = 0; k < 2; k++) {
    const HjNode factor = HjGraphGetNode(page->problem->graph, node.operands[k]);
    if (factor.op != HJ_OP_DIVIDE || factor.operands[0] != HJ_ONE || node.operands[0] == node.operands[1]) continue;
    SpellInfix(page, (HjNode){.operands = {node.operands[1 - k], factor.operands[1]}}, PRODUCT, "/", POWER, depth);
    return;
  }
  if (node.operands[0] != node.operands[1]) SpellInfix(page, node, PRODUCT, "*", PRODUCT, depth);
  else
    SpellInfix(page, (HjNode){.operands = {node.operands[0], HjNumber(page->problem->graph, 2)}}, ATOM, "^", ATOM,
               depth);
}

static void SpellCall(Page *page, HjNode node, size_t depth) {
  const char *name = HjFunctionGetName(node.op == HJ_OP_LAMBERTW_LOWER ? HJ_OP_LAMBERTW : node.op);
  if (!name) { // Such as the slope of a field.
    page->length = page->size;
    return;
  }
  Write(page, name);
  for (int i = 0; i < HjOpGetArity(node.op); i++) {
    Write(page, i ? ", " : "(");
    Spell(page, node.operands[i], COMPARISON, depth);
  }
  Write(page, node.op == HJ_OP_LAMBERTW_LOWER ? ", -1)" : ")");
}

static void SpellNode(Page *page, HjNode node, size_t depth) {
  char number[32];
  switch (node.op) {
  case HJ_OP_NUMBER:
  case HJ_OP_PARAMETER:
    (void)snprintf(number, sizeof number, "%.15g", node.value);
    Write(page, node.value == PETSC_PI ? "pi" : number);
    break;
  case HJ_OP_NEGATE:
    Write(page, "-");
    Spell(page, node.operands[0], PRODUCT, depth);
    break;
  case HJ_OP_ADD: SpellInfix(page, node, SUM, " + ", SUM, depth); break;
  case HJ_OP_SUBTRACT: SpellInfix(page, node, SUM, " - ", PRODUCT, depth); break;
  case HJ_OP_MULTIPLY: SpellProduct(page, node, depth); break;
  case HJ_OP_DIVIDE:
  case HJ_OP_RATIO: SpellInfix(page, node, PRODUCT, "/", POWER, depth); break;
  case HJ_OP_POWER: SpellInfix(page, node, ATOM, "^", ATOM, depth); break;
  case HJ_OP_LESS: SpellInfix(page, node, SUM, " < ", SUM, depth); break;
  case HJ_OP_LESS_EQUAL: SpellInfix(page, node, SUM, " <= ", SUM, depth); break;
  case HJ_OP_EQUAL: SpellInfix(page, node, SUM, " == ", SUM, depth); break;
  default: SpellCall(page, node, depth);
  }
}

static void Spell(Page *page, HjFormula formula, Binding needed, size_t depth) {
  if (depth > page->size) page->length = page->size;
  if (page->length >= page->size) return;
  const char *name = FindName(page->problem, formula);
  if (name) {
    Write(page, name);
    return;
  }
  const HjNode node = HjGraphGetNode(page->problem->graph, formula);
  const bool is_bracketed = GetBinding(node) < needed;
  if (is_bracketed) Write(page, "(");
  SpellNode(page, node, depth + 1);
  if (is_bracketed) Write(page, ")");
}
// NOLINTEND(misc-no-recursion)

// Keep the spelling of a formula if it is shorter than that on the page.
static void Offer(HjFormula formula, Page *best) {
  char text[MAX_TEXT];
  Page page = {.problem = best->problem, .text = text, .size = PetscMin(best->length, MAX_TEXT)};
  Spell(&page, formula, COMPARISON, 0);
  if (page.length >= page.size || strcmp(text, best->label) == 0) return;
  best->length = 0;
  Write(best, text);
}

static void OfferExpansions(HjFormula formula, Page *best) {
  const HjNames *names = &best->problem->reader->names;
  Offer(formula, best);
  HjFormula *nodes;
  const int num_nodes = HjGraphSchedule(names->graph, 1, &formula, NULL, &nodes);
  int num_named = 0;
  for (int n = 0; n < num_nodes && num_nodes <= MAX_NODES; n++)
    if (FindName(best->problem, nodes[n])) nodes[num_named++] = nodes[n];
  for (int k = 0; k < 4 && num_nodes <= MAX_NODES; k++) {
    const HjExpansionRules rules = {k % 2 ? HJ_OP_SIN : HJ_OP_COS, k < 2 ? num_named : 0, nodes};
    Offer(HjExpand(names->graph, &rules, formula), best);
  }
  free(nodes);
}

// Put the variables v_a for the formulas of the free velocities, from which simplification splits a numeric factor.
static HjFormula NameVelocities(HjProblem problem, HjFormula formula) {
  HjGraph graph = problem->graph;
  const HjMotion *motion = problem->mechanics.motion;
  HjFormula cores[HJ_MAX_RANK], named[HJ_MAX_RANK];
  int count = 0;
  for (int a = 0; a < motion->num_free; a++) {
    const HjFormula velocity = motion->velocity.components[motion->directions[a]];
    const HjNode node = HjGraphGetNode(graph, velocity);
    const bool has_factor = node.op == HJ_OP_MULTIPLY && HjGraphGetNode(graph, node.operands[0]).op == HJ_OP_NUMBER;
    cores[count] = has_factor ? node.operands[1] : velocity;
    named[count] = has_factor ? HjDiv(graph, motion->velocities[a], node.operands[0]) : motion->velocities[a];
    count += motion->is_lagrangian || HjDependsOn(graph, velocity, motion->num_free, motion->momenta);
  }
  return HjSubstitute(graph, formula, count, cores, named);
}

bool HjSpellFormula(HjProblem problem, const char *label, HjFormula formula, size_t size, char text[]) {
  const HjMotion *motion = problem->mechanics.motion;
  Page best = {.problem = problem, .label = label, .size = size, .length = size};
  best.text = text;
  OfferExpansions(formula, &best);
  const HjFormula mixed = best.length > SHORT_LENGTH ? NameVelocities(problem, formula) : formula;
  if (mixed == formula) return best.length < size;
  OfferExpansions(mixed, &best);
  if (motion->is_lagrangian)
    OfferExpansions(HjSubstitute(problem->graph, mixed, motion->num_free, motion->momenta, motion->legendre), &best);
  return best.length < size;
}
