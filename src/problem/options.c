// Formulas from the command line, read in the names of a problem.
#include "problem/reader.h"

// Let the next formula use the outputs and conserved quantities by name, where the file gives the name no other use.
static void OfferQuantities(HjProblemReader *reader) {
  HjProblem problem = reader->problem;
  HjNames *names = &reader->names;
  const int num_outputs = problem->num_outputs, count = num_outputs + problem->num_conserved;
  names->locals = HjArenaAllocate(&reader->document.arena, count, sizeof(HjName));
  for (int i = 0; i < count && names->locals; i++) {
    const bool is_output = i < num_outputs;
    const char *text = is_output ? problem->outputs[i].name : problem->conserved[i - num_outputs].name;
    const HjFormula formula = is_output ? problem->mechanics.outputs[i] : problem->mechanics.conserved[i - num_outputs];
    if (!HjNamesFind(names, text))
      names->locals[names->num_locals++] = (HjName){.text = text, .kind = HJ_NAME_DEFINITION, .formula = formula};
  }
}

typedef PetscErrorCode ReadFn(HjNames *names, const HjItem *item, const char *what, int allowed, HjFormula *formula);

static PetscErrorCode ReadInScope(HjProblemReader *reader, ReadFn *read, const char *option, const char *text,
                                  HjFormulaScope scope, HjFormula *formula) {
  PetscFunctionBeginUser;
  const bool uses_solution = scope == HJ_FORMULA_SOLUTION || scope == HJ_FORMULA_PHASE;
  const int allowed = uses_solution ? HJ_ANY_VARIABLE : scope == HJ_FORMULA_POSITION ? HJ_POSITION : HJ_CONSTANT;
  if (uses_solution) OfferQuantities(reader);
  PetscCall(read(&reader->names, HjItemFromOption(&reader->document, option, text), "the value", allowed, formula));
  if (uses_solution) *formula = HjProblemReaderInMomenta(reader, *formula);
  if (scope == HJ_FORMULA_SOLUTION) *formula = HjProblemReaderInUnknowns(reader, *formula);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjProblemReadFormula(HjProblem problem, const char *option, const char *text, HjFormulaScope scope,
                                    HjFormula *formula) {
  return ReadInScope(problem->reader, HjNamesReadFormula, option, text, scope, formula);
}

PetscErrorCode HjProblemReadSet(HjProblem problem, const char *option, const char *text, HjFormulaScope scope,
                                HjFormula *level) {
  return ReadInScope(problem->reader, HjNamesReadSet, option, text, scope, level);
}

PetscErrorCode HjProblemReadValues(HjProblem problem, const char *option, const char *text, int count,
                                   const char *const names[], double values[]) {
  PetscFunctionBeginUser;
  HjProblemReader *reader = problem->reader;
  const HjItem *settings;
  PetscCall(HjItemSplitSettings(HjItemFromOption(&reader->document, option, text), &settings));
  for (int i = 0; i < count; i++) values[i] = NAN;
  for (int i = 0; i < settings->count; i++) {
    const HjEntry setting = settings->entries[i];
    int index;
    PetscCall(HjItemChoose(setting.key, "name", count, names, &index));
    HjRequire(isnan(values[index]), setting.key, "'%s' is given twice; keep one of the two", names[index]);
    const char *what = HjArenaPrint(&reader->document.arena, "the value of '%s'", names[index]);
    PetscCall(HjNamesReadNumber(&reader->names, setting.value, what, &values[index]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
