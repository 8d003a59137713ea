// A libFuzzer target for the readers of formulas and of problem files. run/fuzz builds and runs it.
#include <sanitizer/lsan_interface.h>
#include <stdint.h>

#include "field/field.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "formula/interval.h"
#include "formula/parse.h"
#include "problem/reader.h"

#define PATH "fuzz.yaml"

// In place of problem/fields.c, so that no input opens a file.
PetscErrorCode HjReadFields(HjProblemReader *reader) {
  (void)reader;
  return PETSC_SUCCESS;
}

PetscErrorCode HjFieldDestroy(HjField *field) {
  (void)field;
  return PETSC_SUCCESS;
}

// Every refusal must be one of the input, on one line, that begins with its place.
static PetscErrorCode CheckRefusal(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                   PetscErrorType type, const char *message, void *context) {
  (void)comm, (void)line, (void)function, (void)file, (void)context;
  if (type != PETSC_ERROR_INITIAL) return code;
  int length = 0;
  (void)sscanf(message, PATH ":%*[0-9]:%*[0-9]: %n", &length);
  const bool has_place = length > 0 || strstr(message, PATH " with -") == message;
  if (code == HJ_ERROR_INPUT && has_place && !strchr(message, '\n')) return code;
  (void)fprintf(stderr, "A bad refusal: %s\n", message);
  abort();
}

static bool ResolveAsVariable(void *variable, const char *name, HjFormula *formula, HjParseError *error) {
  (void)name, (void)error;
  *formula = *(HjFormula *)variable;
  return true;
}

// Do with a formula what a solver does: differentiate, bound and evaluate it.
static void Exercise(HjGraph graph, HjFormula formula, HjFormula variable) {
  const HjFormula slope = HjDerivative(graph, formula, variable);
  HjInterval bounds;
  HjEnclose(graph, slope, 1, &variable, &(HjInterval){variable, HJ_ONE}, &bounds);
  HjEvaluator evaluator = HjEvaluatorCreate(graph, 1, &variable, 3, (HjFormula[]){formula, slope, bounds.radius});
  HjEvaluatorRunAt(evaluator, (double[]){0.5}, (double[3]){0});
  HjEvaluatorDestroy(&evaluator);
}

static void ReadAsFormula(const char *text) {
  HjGraph graph = HjGraphCreate();
  HjFormula variable = HjVariable(graph), formula;
  HjParseError error;
  if (HjParse(graph, text, ResolveAsVariable, &variable, &formula, &error)) Exercise(graph, formula, variable);
  else if (error.offset > strlen(text)) abort();
  HjGraphDestroy(&graph);
}

// A file that has no grid gets a second chance, and the text after a form feed serves as options.
static void ReadAsProblem(char *text) {
  char *option = strchr(text, '\f');
  if (option) *option++ = '\0';
  HjProblem problem;
  if (HjProblemParse(PETSC_COMM_SELF, PATH, text, option, &problem) &&
      HjProblemParseSystem(PETSC_COMM_SELF, PATH, text, NULL, &problem))
    return;
  HjFormula formula = problem->mechanics.motion->hamiltonian;
  if (option) (void)HjProblemReadSet(problem, "-exclude", option, HJ_FORMULA_SOLUTION, &formula);
  Exercise(problem->graph, formula, problem->unknowns[0].formula);
  if (HjProblemDestroy(&problem)) abort();
}

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  (void)argc, (void)argv;
  __lsan_disable(); // What MPI and PETSc keep is theirs.
  if (PetscOptionsSetValue(NULL, "-no_signal_handler", NULL) || PetscInitializeNoArguments() ||
      PetscPushErrorHandler(CheckRefusal, NULL))
    abort();
  __lsan_enable();
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = calloc(size + 1, 1);
  if (!text) abort();
  memcpy(text, data, size);
  ReadAsFormula(text);
  ReadAsProblem(text);
  free(text);
  return 0;
}
