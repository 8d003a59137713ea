// Help with text that a user has typed.
#include "base/error.h"
#include "base/guard.h"
#include "formula/evaluate.h"
#include "formula/parse.h"
#include "formula/scan.h"
#include "formula/spelling.h"
#include "hamjac.h"

static PetscErrorCode EvaluateItem(MPI_Comm comm, const char *label, const char *text, const char *start, size_t length,
                                   double *value) {
  PetscFunctionBeginUser;
  char *item;
  PetscCall(PetscCalloc1(length + 1, &item));
  PetscCall(PetscArraycpy(item, start, length));
  HjGraph graph = HjGraphCreate();
  HjFormula formula;
  HjParseError error = {0};
  const bool is_formula = graph && HjParse(graph, item, NULL, NULL, &formula, &error);
  if (is_formula) *value = HjEvaluateConstant(graph, formula);
  HjGraphDestroy(&graph);
  PetscCall(PetscFree(item));
  PetscCheck(is_formula, comm, HJ_ERROR_INPUT, "%s %s: %s", label, text, error.message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEvaluateList(MPI_Comm comm, const char *label, const char *text, int capacity, double values[],
                              int *count) {
  PetscFunctionBeginUser;
  *count = 0;
  const char *next = text;
  do {
    PetscCheck(*count < capacity, comm, HJ_ERROR_INPUT, "%s %s: too many values; give at most %d", label, text,
               capacity);
    const size_t length = HjScanItem(next);
    PetscCall(HjGuard(PETSC_COMM_SELF, EvaluateItem(comm, label, text, next, length, &values[(*count)++])));
    next += length;
  } while (*next++ == ',');
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *HjSuggestName(const char *name, int count, const char *const names[]) {
  const int index = HjFindNearMiss(name, count, names);
  return index < 0 ? NULL : names[index];
}
