#include "analysis/geometry/notation.h"

#include "formula/builtins.h"
#include "problem/reader.h"

enum { SHORT_LENGTH = 80 };

/// How tightly a formula holds together.
typedef enum { COMPARISON, SUM, PRODUCT, POWER, ATOM } Binding;

typedef struct {
  HjProblem problem;
  HjFormula whole;
  bool has_velocities;
  char *text;
  size_t size, length; ///< A length beyond the size means that it does not fit.
} Page;

static void Write(Page *page, const char *text) {
  if (page->length < page->size)
    page->length += snprintf(page->text + page->length, page->size - page->length, "%s", text);
}

// A definition that only renames a parameter or a variable gives way to it.
static const char *FindName(const Page *page, HjFormula formula) {
  HjProblem problem = page->problem;
  const HjNames *names = &problem->reader->names;
  const HjOp op = HjGraphGetNode(problem->graph, formula).op;
  for (int i = 0; i < names->count && op != HJ_OP_NUMBER; i++) {
    const HjName *name = &names->names[i];
    if (name->formula != formula) continue;
    if (name->kind != HJ_NAME_DEFINITION || (name->key && HjOpGetArity(op) > 0)) return name->text;
  }
  const int rank = page->has_velocities && formula != page->whole && HjOpGetArity(op) > 0
                       ? problem->mechanics.system->algebroid.rank
                       : 0;
  for (int a = 0; a < rank; a++)
    if (formula == problem->mechanics.motion->velocity.components[a]) return problem->mechanics.velocities[a];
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
  const char *name = FindName(page, formula);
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

bool HjSpellFormula(HjProblem problem, HjFormula formula, size_t size, char text[]) {
  Page page = {.problem = problem, .whole = formula, .size = size};
  page.text = text;
  Spell(&page, formula, COMPARISON, 0);
  if (page.length >= PetscMin(size, SHORT_LENGTH)) {
    page.has_velocities = true;
    page.length = 0;
    Spell(&page, formula, COMPARISON, 0);
  }
  return page.length < size;
}
