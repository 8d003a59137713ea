#include "solvers/batch.h"

#include "formula/evaluate.h"
#include "io/text.h"
#include "kernel/kernel.h"

struct HjBatch_ {
  int num_inputs;
  double *values, **rows; // The inputs, then the outputs.

  // Either compiled,
  HjKernel kernel;
  HjTables tables;
  HjBatchFn *const *functions;
  // or not.
  HjEvaluator evaluators[HJ_MAX_BATCH_SETS];
};

static PetscErrorCode Compile(MPI_Comm comm, HjProblem problem, const HjBatchRecipe *recipe, HjBatch batch) {
  PetscFunctionBeginUser;
  char names[HJ_MAX_BATCH_SETS][16], defines[512];
  HjKernelFunction functions[HJ_MAX_BATCH_SETS];
  (void)snprintf(defines, sizeof defines, "#define HJ_INPUTS %d\n#define HJ_OUTPUTS %d\n#define HJ_FUNCTIONS(X)",
                 recipe->num_inputs, recipe->num_outputs);
  for (int set = 0; set < recipe->num_sets; set++) {
    PetscCall(PetscSNPrintf(names[set], sizeof names[set], "Set%d", set));
    HjAppend(defines, sizeof defines, " X(%s)%s", names[set], set == recipe->num_sets - 1 ? "\n" : "");
    functions[set] = (HjKernelFunction){names[set], recipe->num_inputs, recipe->num_outputs, recipe->inputs,
                                        recipe->outputs + (size_t)set * (size_t)recipe->num_outputs};
  }
  const HjKernelRecipe kernel_recipe = {.stencil_file = "solvers/stencils/batch.c",
                                        .defines = defines,
                                        .max_lanes = 8,
                                        .dim = 1, // No formula uses this axis.
                                        .axis_variables = (HjFormula[]){HjVariable(problem->graph)},
                                        .time = problem->time.variable,
                                        .num_functions = recipe->num_sets,
                                        .functions = functions};
  PetscCall(HjKernelCreate(comm, problem->graph, &kernel_recipe, &batch->kernel));
  PetscCall(HjKernelGetSymbol(batch->kernel, "hj_batch_functions", (const void **)&batch->functions));
  PetscCall(HjTablesCreate(batch->kernel, (int[]){0}, (const double *[]){NULL}, &batch->tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjBatchCreate(MPI_Comm comm, HjProblem problem, const HjBatchRecipe *recipe, HjBatch *batch) {
  PetscFunctionBeginUser;
  const size_t num_rows = (size_t)recipe->num_inputs + (size_t)recipe->num_outputs;
  PetscCall(PetscNew(batch));
  HjBatch self = *batch;
  self->num_inputs = recipe->num_inputs;
  PetscCall(PetscCalloc2(num_rows * HJ_BATCH, &self->values, num_rows, &self->rows));
  for (size_t k = 0; k < num_rows; k++) self->rows[k] = self->values + k * HJ_BATCH;
  if (recipe->is_stepped && recipe->num_sets) PetscFunctionReturn(Compile(comm, problem, recipe, self));
  for (size_t set = 0; set < (size_t)recipe->num_sets; set++)
    self->evaluators[set] = HjEvaluatorCreate(problem->graph, recipe->num_inputs, recipe->inputs, recipe->num_outputs,
                                              recipe->outputs + set * (size_t)recipe->num_outputs);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjBatchDestroy(HjBatch *batch) {
  PetscFunctionBeginUser;
  if (!*batch) PetscFunctionReturn(PETSC_SUCCESS);
  for (int set = 0; set < HJ_MAX_BATCH_SETS; set++) HjEvaluatorDestroy(&(*batch)->evaluators[set]);
  PetscCall(HjTablesDestroy(&(*batch)->tables));
  PetscCall(HjKernelDestroy(&(*batch)->kernel));
  PetscCall(PetscFree2((*batch)->values, (*batch)->rows));
  PetscCall(PetscFree(*batch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double *HjBatchGetInput(HjBatch batch, int input) { return batch->rows[input]; }

const double *HjBatchRun(HjBatch batch, int set, double time, int count) {
  double **outputs = batch->rows + batch->num_inputs;
  if (batch->kernel) {
    HjTablesSetTime(&batch->tables, time);
    batch->functions[set](&batch->tables, count, batch->values, *outputs);
  } else HjEvaluatorRun(batch->evaluators[set], (size_t)count, (const double *const *)batch->rows, outputs);
  return *outputs;
}
