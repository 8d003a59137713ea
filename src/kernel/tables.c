#include "base/memory.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "formula/lookup.h"
#include "kernel/hoist.h"

enum { PADDING = 8 }; // The widest vector, which may start at the last node.

// How one table is filled. The constants are a table with one node.
typedef struct {
  HjEvaluator evaluator;
  bool depends_on_time;
  size_t count;
  double *nodes, *times, **rows;
} Filler;

struct HjTableSource_ {
  HjGraph graph;
  int num_fields;
  double time;
  Filler fillers[HJ_MAX_AXES + 1];
};

static void Fill(const Filler *filler, double time) {
  for (size_t i = 0; i < filler->count; i++) filler->times[i] = time;
  HjEvaluatorRun(filler->evaluator, filler->count, (const double *[]){filler->nodes, filler->times}, filler->rows);
}

static PetscErrorCode CreateTable(const HjHoisted *hoisted, const HjFormulaList *list, HjFormula variable, int count,
                                  const double nodes[], Filler *filler, double **table) {
  PetscFunctionBeginUser;
  filler->count = (size_t)count;
  PetscCall(PetscCalloc1(list->count * filler->count + PADDING, table));
  PetscCall(PetscMalloc3(count, &filler->nodes, count, &filler->times, list->count, &filler->rows));
  PetscCall(PetscArraycpy(filler->nodes, nodes, count));
  const HjFormula time = hoisted->time == HJ_ZERO ? HjVariable(hoisted->graph) : hoisted->time;
  for (int row = 0; row < list->count; row++) {
    filler->rows[row] = *table + row * filler->count;
    filler->depends_on_time |= hoisted->time != HJ_ZERO && HjDependsOn(hoisted->graph, list->formulas[row], 1, &time);
  }
  filler->evaluator = HjEvaluatorCreate(hoisted->graph, 2, (HjFormula[]){variable, time}, list->count, list->formulas);
  Fill(filler, 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateFields(const HjHoisted *hoisted, const int count[], const double *const coordinates[],
                                   HjTables *tables) {
  PetscFunctionBeginUser;
  const HjFormulaList *list = &hoisted->fields;
  size_t size = 1;
  for (int axis = 0; axis < hoisted->dim; axis++) size *= (size_t)count[axis];
  PetscCall(PetscCalloc1(list->count, &tables->fields));
  tables->source->num_fields = list->count;
  for (int row = 0; row < list->count; row++) {
    PetscCall(HjLargeAllocate((size + PADDING) * sizeof(double), &tables->fields[row]));
    HjEvaluateOnGrid(hoisted->graph, hoisted->dim, hoisted->axis_variables, count, coordinates, list->formulas[row],
                     tables->fields[row]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void LookUp(const struct HjTableSource_ *source, long long code, int count, const double arguments[],
                   double values[]) {
  const HjLookup lookup = HjLookupDecode(code);
  const HjOracle oracle = HjGraphGetOracle(source->graph, lookup.oracle);
  const double *rows[HJ_MAX_COORDINATES];
  for (int axis = 0; axis < oracle.dim; axis++) rows[axis] = arguments + (size_t)axis * (size_t)count;
  oracle.answer(oracle.context, &lookup.query, count, rows, values);
}

PetscErrorCode HjTablesCreate(HjKernel kernel, const int count[], const double *const coordinates[], HjTables *tables) {
  PetscFunctionBeginUser;
  const HjHoisted *hoisted = HjKernelGetHoisted(kernel);
  *tables = (HjTables){.look_up = LookUp};
  PetscCall(PetscNew(&tables->source));
  tables->source->graph = hoisted->graph;
  PetscCall(CreateFields(hoisted, count, coordinates, tables));
  Filler *fillers = tables->source->fillers;
  PetscCall(CreateTable(hoisted, &hoisted->constants, HjVariable(hoisted->graph), 1, (double[]){0},
                        &fillers[HJ_MAX_AXES], &tables->constants));
  for (int axis = 0; axis < hoisted->dim; axis++) {
    tables->count[axis] = count[axis];
    PetscCall(CreateTable(hoisted, &hoisted->along[axis], hoisted->axis_variables[axis], count[axis], coordinates[axis],
                          &fillers[axis], &tables->along[axis]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjTablesSetTime(const HjTables *tables, double time) {
  if (time == tables->source->time) return;
  tables->source->time = time;
  for (int k = 0; k <= HJ_MAX_AXES; k++)
    if (tables->source->fillers[k].depends_on_time) Fill(&tables->source->fillers[k], time);
}

PetscErrorCode HjTablesDestroy(HjTables *tables) {
  PetscFunctionBeginUser;
  for (int k = 0; tables->source && k <= HJ_MAX_AXES; k++) {
    Filler *filler = &tables->source->fillers[k];
    HjEvaluatorDestroy(&filler->evaluator);
    PetscCall(PetscFree3(filler->nodes, filler->times, filler->rows));
  }
  for (int row = 0; tables->source && row < tables->source->num_fields; row++)
    PetscCall(HjLargeFree(&tables->fields[row]));
  PetscCall(PetscFree(tables->fields));
  PetscCall(PetscFree(tables->source));
  PetscCall(PetscFree(tables->constants));
  for (int axis = 0; axis < HJ_MAX_AXES; axis++) PetscCall(PetscFree(tables->along[axis]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
