// What `trace` carries along a motion: integrals, rotations and formulas of those.
#include "mechanics/linear.h"
#include "problem/reader.h"

typedef enum { KIND_FORMULA, KIND_INTEGRAL, KIND_BODY_ROTATION, KIND_SPACE_ROTATION } Kind;

// The names that are known so far: all that are integrated, and the plain formulas above the current entry.
typedef struct {
  HjProblemReader *reader;
  int num_names;
  HjName *names;
} Scope;

static const char *const rate_keys[] = {
    [KIND_INTEGRAL] = "rate", [KIND_BODY_ROTATION] = "body_rate", [KIND_SPACE_ROTATION] = "space_rate"};

static PetscErrorCode FindKind(HjEntry entry, Kind *kind) {
  PetscFunctionBeginUser;
  static const char *const keys[] = {"rate", "body_rate", "space_rate", "start"};
  *kind = KIND_FORMULA;
  if (entry.value->kind != HJ_ITEM_MAPPING) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjItemRequireKeys(entry.value, HJ_COUNT(keys), keys));
  int count = 0;
  for (Kind k = KIND_INTEGRAL; k <= KIND_SPACE_ROTATION; k++)
    if (HjItemFind(entry.value, rate_keys[k]).key) *kind = k, count++;
  HjRequire(count == 1, entry.key, "'%s' needs just one of 'rate', 'body_rate' and 'space_rate'", entry.key->text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CountColumns(Kind kind) { return kind >= KIND_BODY_ROTATION ? 9 : 1; }

static bool IsAmong(const char *name, int count, const HjNamedFormula formulas[]) {
  for (int i = 0; i < count; i++)
    if (strcmp(name, formulas[i].name) == 0) return true;
  return false;
}

static void Publish(Scope *scope, const HjNamedFormula *column) {
  scope->names[scope->num_names++] =
      (HjName){.text = column->name, .kind = HJ_NAME_DEFINITION, .formula = column->formula};
}

static PetscErrorCode Declare(Scope *scope, HjEntry entry, Kind kind) {
  PetscFunctionBeginUser;
  HjProblem problem = scope->reader->problem;
  PetscCall(HjRequireName(entry.key));
  for (int i = 0; i < CountColumns(kind); i++) {
    const char *stem = entry.key->text;
    const char *name = CountColumns(kind) == 1
                           ? stem
                           : HjArenaPrint(&scope->reader->document.arena, "%s%d%d", stem, i / 3 + 1, i % 3 + 1);
    HjRequire(!HjNamesFind(&scope->reader->names, name) && !IsAmong(name, problem->num_outputs, problem->outputs) &&
                  !IsAmong(name, problem->num_conserved, problem->conserved) &&
                  !IsAmong(name, problem->along.num_columns, problem->along.columns),
              entry.key, "the name '%s' is taken; choose another", name);
    HjNamedFormula *column = &problem->along.columns[problem->along.num_columns++];
    *column = (HjNamedFormula){name, HjVariable(problem->graph), entry.key->line};
    if (kind != KIND_FORMULA) Publish(scope, column);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadFormula(const Scope *scope, const HjItem *item, HjFormula *formula) {
  PetscFunctionBeginUser;
  HjNames *names = &scope->reader->names;
  names->num_locals = scope->num_names;
  names->locals = scope->names;
  PetscCall(HjNamesReadFormula(names, item, "a formula under 'along'", HJ_ANY_VARIABLE, formula));
  *formula = HjProblemReaderInMomenta(scope->reader, *formula);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadVector(const Scope *scope, const HjItem *item, HjFormula vector[3]) {
  PetscFunctionBeginUser;
  HjRequire(item->kind == HJ_ITEM_LIST && item->count == 3, item, "expected three formulas, as in [0, 0, v_phi]");
  for (int i = 0; i < 3; i++) PetscCall(ReadFormula(scope, item->entries[i].value, &vector[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Cross(HjGraph graph, const HjFormula a[3], const HjFormula b[3], HjFormula product[3]) {
  for (int i = 0; i < 3; i++)
    product[i] =
        HjSub(graph, HjMul(graph, a[(i + 1) % 3], b[(i + 2) % 3]), HjMul(graph, a[(i + 2) % 3], b[(i + 1) % 3]));
}

// Its first row has length one, and each row is the cross product of the next two.
static bool IsRotation(const HjSamples *samples, HjFormula rows[3][3]) {
  HjGraph graph = samples->graph;
  bool holds = HjSumVanishes(samples, 2, (HjFormula[]){HjDot(graph, 3, rows[0], rows[0]), HjNumber(graph, -1)});
  for (int i = 0; i < 3; i++) {
    HjFormula product[3];
    Cross(graph, rows[(i + 1) % 3], rows[(i + 2) % 3], product);
    for (int j = 0; j < 3; j++)
      holds &= HjSumVanishes(samples, 2, (HjFormula[]){product[j], HjNegate(graph, rows[i][j])});
  }
  return holds;
}

static void AddIntegral(HjProblem problem, HjFormula variable, HjFormula rate, HjFormula start) {
  problem->along.integrals[problem->along.num_integrals++] = (HjIntegral){variable, rate, start};
}

// The matrix takes body axes to fixed ones. Its rows turn as row x w in the body, and its columns as w x column in
// space.
static PetscErrorCode ReadRotation(const Scope *scope, const HjItem *item, Kind kind, const HjNamedFormula entries[9]) {
  PetscFunctionBeginUser;
  HjProblemReader *reader = scope->reader;
  HjFormula spin[3], starts[3][3] = {{HJ_ONE}, {[1] = HJ_ONE}, {[2] = HJ_ONE}};
  PetscCall(ReadVector(scope, HjItemFind(item, rate_keys[kind]).value, spin));
  const HjEntry start = HjItemFind(item, "start");
  if (start.key) {
    HjRequire(start.value->kind == HJ_ITEM_LIST && start.value->count == 3, start.value,
              "expected three rows, as in [[1, 0, 0], [0, 1, 0], [0, 0, 1]]");
    for (int i = 0; i < 3; i++)
      PetscCall(ReadVector(&(Scope){.reader = reader}, start.value->entries[i].value, starts[i]));
    HjRequire(IsRotation(&reader->samples, starts), start.value,
              "this is not a rotation; its rows must be orthogonal, of length one, and right-handed");
  }
  const bool is_in_body = kind == KIND_BODY_ROTATION;
  for (int line = 0; line < 3; line++) {
    int places[3];
    HjFormula vector[3], rates[3];
    for (int k = 0; k < 3; k++) {
      places[k] = is_in_body ? 3 * line + k : 3 * k + line;
      vector[k] = entries[places[k]].formula;
    }
    Cross(reader->problem->graph, is_in_body ? vector : spin, is_in_body ? spin : vector, rates);
    for (int k = 0; k < 3; k++) AddIntegral(reader->problem, vector[k], rates[k], starts[places[k] / 3][places[k] % 3]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadIntegral(const Scope *scope, const HjItem *item, HjFormula variable) {
  PetscFunctionBeginUser;
  HjFormula rate, value = HJ_ZERO;
  const HjEntry start = HjItemFind(item, "start");
  PetscCall(ReadFormula(scope, HjItemFind(item, "rate").value, &rate));
  if (start.key) PetscCall(ReadFormula(&(Scope){.reader = scope->reader}, start.value, &value));
  AddIntegral(scope->reader->problem, variable, rate, value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjReadAlong(HjProblemReader *reader) {
  PetscFunctionBeginUser;
  enum { MAX_ENTRIES = 256 };
  HjProblem problem = reader->problem;
  const HjEntry along = HjItemFind(reader->root, "along");
  PetscCall(HjEntryRequireMapping(along, "{distance: {rate: abs(v_x)}}"));
  const int count = along.value->count;
  HjRequire(count <= MAX_ENTRIES, along.key, "'along' may have at most %d entries", MAX_ENTRIES);
  const size_t most = (size_t)count * (size_t)CountColumns(KIND_BODY_ROTATION);
  Scope scope = {.reader = reader};
  PetscCall(HjProblemReaderNew(reader, most, &scope.names));
  PetscCall(HjProblemReaderNew(reader, most, &problem->along.columns));
  PetscCall(HjProblemReaderNew(reader, most, &problem->along.integrals));
  Kind kinds[MAX_ENTRIES];
  for (int i = 0; i < count; i++) {
    PetscCall(FindKind(along.value->entries[i], &kinds[i]));
    PetscCall(Declare(&scope, along.value->entries[i], kinds[i]));
  }
  HjNamedFormula *column = problem->along.columns;
  for (int i = 0; i < count; column += CountColumns(kinds[i++])) {
    const HjItem *item = along.value->entries[i].value;
    if (kinds[i] == KIND_INTEGRAL) PetscCall(ReadIntegral(&scope, item, column->formula));
    else if (kinds[i] != KIND_FORMULA) PetscCall(ReadRotation(&scope, item, kinds[i], column));
    else {
      PetscCall(ReadFormula(&scope, item, &column->formula));
      Publish(&scope, column);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
