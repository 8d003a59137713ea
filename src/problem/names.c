#include "problem/names.h"

#include "base/allocate.h"
#include "formula/calculus.h"
#include "formula/parse.h"
#include "problem/hints.h"

static HjFact *GetFact(HjNames *names, HjFormula formula) {
  return HjFactsGet(&names->facts, names->document, formula);
}

static HjFormula Add(HjNames *names, HjName name) {
  if (name.kind & HJ_ANY_VARIABLE) {
    name.formula = HjVariable(names->graph);
    GetFact(names, name.formula)->uses = name.kind;
  }
  HjName *longer = HjArenaGrow(&names->document->arena, names->names, names->count, sizeof name);
  if (!longer) return name.formula;
  names->names = longer;
  names->names[names->count++] = name;
  return name.formula;
}

HjFormula HjNamesReserve(HjNames *names, const char *text, HjNameKind kind) {
  return Add(names, (HjName){.text = text, .kind = kind});
}

PetscErrorCode HjRequireName(const HjItem *key) {
  PetscFunctionBeginUser;
  HjRequire(!strchr(key->text, '('), key, "'%s' is not a name; leave out the arguments, here and where it is used",
            key->text);
  HjRequire(HjIsName(key->text), key, "'%s' is not a name; use letters, digits and '_', and start with a letter",
            key->text);
  HjRequire(!HjIsBuiltIn(key->text) && strcmp(key->text, "drift") != 0, key, "'%s' is reserved; choose another name",
            key->text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNamesDeclare(HjNames *names, const HjItem *mapping, HjNameKind kind) {
  PetscFunctionBeginUser;
  for (int i = 0; i < mapping->count; i++) {
    const HjEntry entry = mapping->entries[i];
    PetscCall(HjRequireName(entry.key));
    const HjItem *value = kind & (HJ_NAME_PARAMETER | HJ_NAME_DEFINITION) ? entry.value : NULL;
    Add(names, (HjName){.text = entry.key->text, .kind = kind, .key = entry.key, .value = value});
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareTexts(const void *a, const void *b) {
  return strcmp(((const HjName *)a)->text, ((const HjName *)b)->text);
}

static int GetLine(const HjName *name) { return name->key ? name->key->line : 0; }

static int CompareTextsThenLines(const void *a, const void *b) {
  const int order = CompareTexts(a, b);
  return order ? order : GetLine(a) - GetLine(b);
}

PetscErrorCode HjNamesSeal(HjNames *names) {
  PetscFunctionBeginUser;
  if (HjIsOutOfMemory()) PetscFunctionReturn(PETSC_ERR_MEM); // Some names may be missing.
  qsort(names->names, names->count, sizeof(HjName), CompareTextsThenLines);
  for (int i = 1; i < names->count; i++) {
    const HjName *earlier = &names->names[i - 1], *name = &names->names[i];
    if (CompareTexts(earlier, name) != 0) continue;
    HjRequire(earlier->key, name->key, "'%s' is reserved; choose another name", name->text);
    HjRefuse(name->key, "'%s' is already defined on line %d; rename one of the two", name->text, GetLine(earlier));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjName *HjNamesFind(const HjNames *names, const char *text) {
  return bsearch(&(HjName){.text = text}, names->names, names->count, sizeof(HjName), CompareTexts);
}

/// The names that wait to be read, the last one first. A stack of our own lets chains of definitions have any length.
typedef struct {
  HjNames *names;
  HjName *first, *current;
  HjFormula stand_in;
  struct Waiting {
    HjName *name;
    struct Waiting *next;
  } * top;
} Agenda;

static void Push(Agenda *agenda, HjName *name) {
  struct Waiting *waiting = HjArenaAllocate(&agenda->names->document->arena, 1, sizeof *waiting);
  if (!waiting) return;
  *waiting = (struct Waiting){name, agenda->top};
  agenda->top = waiting;
}

static bool Object(HjParseError *error, const char *message) {
  (void)snprintf(error->message, sizeof error->message, "%s", message);
  return false;
}

static const char *ExplainCycle(const Agenda *agenda, const HjName *name) {
  HjArena *arena = &agenda->names->document->arena;
  if (name == agenda->current) return HjArenaPrint(arena, "'%s' is defined by itself; break the cycle", name->text);
  return HjArenaPrint(arena, "'%s' and '%s' are defined by each other; break the cycle", agenda->current->text,
                      name->text);
}

// A name that has not been read goes on the agenda, and a variable stands in for it until the formula is parsed again.
static bool Resolve(void *context, const char *text, HjFormula *formula, HjParseError *error) {
  Agenda *agenda = context;
  const HjNames *names = agenda->names;
  HjName *name = HjNamesFind(names, text);
  for (int i = 0; i < names->num_locals && agenda->current == agenda->first; i++)
    if (strcmp(names->locals[i].text, text) == 0) name = &names->locals[i];
  if (!name && strcmp(text, "π") == 0) return HjParse(names->graph, "pi", NULL, NULL, formula, error);
  if (!name) return Object(error, HjExplainUnknownName(names, text, agenda->current->value->option));
  if (name->objection) return Object(error, name->objection);
  if (name->is_being_read) return Object(error, ExplainCycle(agenda, name));
  if (name->value) Push(agenda, name);
  *formula = name->value ? agenda->stand_in : name->formula;
  return true;
}

static const char *DescribeAllowed(const HjNames *names, int allowed) {
  const bool has_time = (allowed & HJ_NAME_TIME) && !HjNamesFind(names, "t")->objection;
  return HjArenaPrint(&names->document->arena, "numbers%s%s%s%s and parameters", has_time ? ", t" : "",
                      allowed & HJ_NAME_COORDINATE ? ", coordinates" : "",
                      allowed & HJ_NAME_MOMENTUM ? ", momenta" : "", allowed & HJ_NAME_VELOCITY ? ", velocities" : "");
}

static PetscErrorCode RequireAllowed(HjNames *names, const HjItem *item, const char *what, int allowed,
                                     HjFormula formula) {
  PetscFunctionBeginUser;
  if (!(GetFact(names, formula)->uses & ~allowed)) PetscFunctionReturn(PETSC_SUCCESS);
  for (int i = 0; i < names->count; i++) {
    const HjName *name = &names->names[i];
    if (!(name->kind & HJ_ANY_VARIABLE & ~allowed)) continue;
    HjRequire(!HjDependsOn(names->graph, formula, 1, &name->formula), item, "%s cannot depend on '%s'; write it in %s",
              what, name->text, DescribeAllowed(names, allowed));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Evaluate(HjNames *names, const HjItem *item, const char *what, HjFormula formula, double *value) {
  PetscFunctionBeginUser;
  PetscCall(RequireAllowed(names, item, what, HJ_CONSTANT, formula));
  const HjFact *fact = GetFact(names, formula);
  *value = fact->is_constant ? fact->value : NAN;
  HjRequire(isfinite(*value), item,
            "%s is not finite; look for a division by zero, or a root or log of a negative number", what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Finish(HjNames *names, HjName *name, HjFormula formula) {
  PetscFunctionBeginUser;
  if (name->kind == HJ_NAME_PARAMETER) {
    double value = 0;
    const char *what = HjArenaPrint(&names->document->arena, "parameter '%s'", name->text);
    PetscCall(Evaluate(names, name->value, what, formula, &value));
    formula = HjParameter(names->graph, value);
  }
  name->formula = formula;
  name->value = NULL;
  name->is_being_read = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNamesDefine(HjNames *names, HjName *name) {
  PetscFunctionBeginUser;
  Agenda agenda = {.names = names, .first = name, .stand_in = HjNamesFind(names, "t")->formula};
  Push(&agenda, name);
  while (agenda.top) {
    const struct Waiting *waiting = agenda.top;
    const HjItem *item = waiting->name->value;
    if (!item) {
      agenda.top = waiting->next;
      continue;
    }
    HjRequire(item->kind != HJ_ITEM_EMPTY, item, "a value is missing; write a number or a formula");
    HjRequire(item->kind != HJ_ITEM_LIST || *HjItemGetSource(item) != '-', item,
              "YAML takes '- ' for the start of a list; remove the space after a minus sign that begins a formula");
    HjRequire(item->kind == HJ_ITEM_TEXT, item, "[...] and {...} cannot stand here; write one number or formula");
    agenda.current = waiting->name;
    agenda.current->is_being_read = true;
    HjFormula formula;
    HjParseError error;
    const bool is_parsed = HjParse(names->graph, item->text, Resolve, &agenda, &formula, &error);
    if (HjGraphSpend(names->graph, (long long)strlen(item->text)) && agenda.top != waiting) continue;
    HjRequire(!HjGraphIsExhausted(names->graph), item, "too large");
    HjRequire(is_parsed, HjItemPointAt(item, error.offset), "%s", error.message);
    PetscCall(Finish(names, agenda.current, formula));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNamesReadFormula(HjNames *names, const HjItem *item, const char *what, int allowed,
                                  HjFormula *formula) {
  PetscFunctionBeginUser;
  HjName nameless = {.text = what, .kind = HJ_NAME_DEFINITION, .value = item};
  HjDocumentImposeLimits(names->document);
  const PetscErrorCode status = HjDocumentLiftLimits(item, HjNamesDefine(names, &nameless));
  names->num_locals = 0;
  PetscCall(status);
  PetscCall(RequireAllowed(names, item, what, allowed, nameless.formula));
  *formula = nameless.formula;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The difference of a comparison's sides also tells where between two nodes the set ends.
static HjFormula GetLevel(HjGraph graph, HjFormula formula) {
  const HjNode node = HjGraphGetNode(graph, formula);
  const HjFormula a = node.operands[0], b = node.operands[1];
  const double strictness = 1e-150; // Leaves out equality, and is lost in the rounding of any other difference.
  if (node.op == HJ_OP_LESS) return HjAdd(graph, HjSub(graph, a, b), HjNumber(graph, strictness));
  if (node.op == HJ_OP_LESS_EQUAL) return HjSub(graph, a, b);
  if (node.op == HJ_OP_EQUAL) return HjAbs(graph, HjSub(graph, a, b));
  const bool is_unequal = node.op == HJ_OP_SUBTRACT && a == HJ_ONE && HjGraphGetNode(graph, b).op == HJ_OP_EQUAL;
  return is_unequal ? HjIf(graph, b, HJ_ONE, HjNumber(graph, -1)) : formula;
}

PetscErrorCode HjNamesReadSet(HjNames *names, const HjItem *item, const char *what, int allowed, HjFormula *level) {
  PetscFunctionBeginUser;
  HjFormula formula = HJ_ZERO;
  PetscCall(HjNamesReadFormula(names, item, what, allowed, &formula));
  *level = GetLevel(names->graph, formula);
  HjRequire(!GetFact(names, *level)->joins_comparisons, item,
            "%s is the set where its formula is <= 0, and joined comparisons are 0 where they fail; write "
            "max(a - x, x - b) for a < x and x < b, and min(...) for 'or', or subtract 1/2 for the set where they fail",
            what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNamesReadNumber(HjNames *names, const HjItem *item, const char *what, double *value) {
  PetscFunctionBeginUser;
  HjFormula formula = HJ_ZERO;
  PetscCall(HjNamesReadFormula(names, item, what, HJ_ANY_VARIABLE, &formula));
  PetscCall(Evaluate(names, item, what, formula, value));
  PetscFunctionReturn(PETSC_SUCCESS);
}
