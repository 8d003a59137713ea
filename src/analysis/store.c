#include "analysis/store.h"

#include "analysis/slopes.h"
#include "formula/calculus.h"
#include "io/result.h"
#include "io/text.h"
#include "meshes/transfer.h"
#include "solvers/sample.h"

typedef struct {
  HjProblem problem;
  const HjSolution *solution;
  HjLayout layout;
  HjOrigin origin;
  char *parameters;
  HjResult result;
  HjFormula *variables;   // What the outputs are evaluated from: the unknowns, then the parts of the gradient in use.
  double *differentiated; // The values of those variables, if the gradient is among them.
  double *output;         // One output on this rank's block.
} Store;

static PetscErrorCode ListParameters(HjProblem problem, char **list) {
  PetscFunctionBeginUser;
  size_t size = 1, length = 0;
  for (int i = 0; i < problem->num_parameters; i++) size += strlen(problem->parameters[i].name) + 2 + HJ_NUMBER_SIZE;
  PetscCall(PetscCalloc1(size, list));
  for (int i = 0; i < problem->num_parameters; i++) {
    const HjNamedFormula *parameter = &problem->parameters[i];
    char value[HJ_NUMBER_SIZE];
    HjFormatNumber(HjGraphGetNode(problem->graph, parameter->formula).value, value);
    length += snprintf(*list + length, size - length, "%s%s=%s", i ? "," : "", parameter->name, value);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FillLayout(HjProblem problem, HjGrid grid, HjLayout *layout) {
  PetscFunctionBeginUser;
  layout->dim = grid->dim;
  layout->has_time = problem->has_time;
  for (int d = 0; d < grid->dim; d++) {
    layout->axes[d] = grid->axes[d];
    layout->axis_names[d] = HjAxisGetMeaning(problem, grid, d)->name;
  }
  PetscCall(PetscMalloc1(problem->num_unknowns + problem->num_outputs, &layout->field_names));
  for (int i = 0; i < problem->num_unknowns; i++) layout->field_names[layout->num_fields++] = problem->unknowns[i].name;
  for (int i = 0; i < problem->num_outputs; i++) layout->field_names[layout->num_fields++] = problem->outputs[i].name;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Begin(Store *store, const char *options, const char *path) {
  PetscFunctionBeginUser;
  HjProblem problem = store->problem;
  HjGrid grid = store->solution->grid;
  PetscCall(FillLayout(problem, grid, &store->layout));
  PetscCall(ListParameters(problem, &store->parameters));
  store->origin = (HjOrigin){.problem = problem->text,
                             .parameters = store->parameters,
                             .options = options,
                             .order = store->solution->order,
                             .is_spacetime = grid->dim > problem->num_coordinates};
  PetscCall(HjResultCreate(grid->comm, path, &store->layout, &store->origin, &store->result));
  if (problem->num_outputs > 0) PetscCall(PetscMalloc1(grid->num_local, &store->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode End(Store *store) {
  PetscFunctionBeginUser;
  PetscCall(HjResultDestroy(&store->result));
  PetscCall(PetscFree(store->layout.field_names));
  PetscCall(PetscFree(store->parameters));
  PetscCall(PetscFree(store->variables));
  PetscCall(PetscFree(store->differentiated));
  PetscCall(PetscFree(store->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SampleOutput(Store *store, const HjNamedFormula *output, const HjFields *fields) {
  PetscFunctionBeginUser;
  HjGrid grid = store->solution->grid;
  char what[HJ_MESSAGE_SIZE];
  snprintf(what, sizeof what, "the output '%s'", output->name);
  PetscCall(HjSample(store->problem, grid, &grid->block, fields, 1, &output->formula, store->output));
  PetscCall(HjRequireFinite(store->problem, grid, &grid->block, 1, store->output, what, output->line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool DependsOnSolution(HjProblem problem, HjFormula formula) {
  for (int i = 0; i < problem->num_unknowns; i++)
    if (HjDependsOn(problem->graph, formula, 1, &problem->unknowns[i].formula)) return true;
  return problem->equation == HJ_EQUATION_SCALAR &&
         HjDependsOn(problem->graph, formula, problem->num_coordinates, problem->scalar.gradient);
}

static PetscErrorCode Rehearse(Store *store, const char *path) {
  PetscFunctionBeginUser;
  HjProblem problem = store->problem;
  PetscCall(Begin(store, "", path));
  for (int i = 0; i < problem->num_outputs; i++)
    if (!DependsOnSolution(problem, problem->outputs[i].formula))
      PetscCall(SampleOutput(store, &problem->outputs[i], NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoreCheck(HjProblem problem, const HjSolution *solution, const char *path) {
  PetscFunctionBeginUser;
  Store store = {.problem = problem, .solution = solution};
  const PetscErrorCode outcome = Rehearse(&store, path);
  PetscCall(End(&store));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Differentiate(const HjSolution *solution, int axis, double slopes[]) {
  PetscFunctionBeginUser;
  HjGrid grid = solution->grid;
  const int centred_width = solution->order + 2;
  Vec target;
  PetscCall(VecCreateMPIWithArray(grid->comm, 1, (PetscInt)grid->num_local, PETSC_DECIDE, slopes, &target));
  PetscCall(HjGridDifferentiate(grid, solution->unknowns, axis, centred_width, target));
  PetscCall(VecDestroy(&target));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GatherFields(Store *store, const double unknowns[], HjFields *fields) {
  PetscFunctionBeginUser;
  HjProblem problem = store->problem;
  HjGrid grid = store->solution->grid;
  PetscCall(PetscMalloc1(problem->num_unknowns + problem->num_coordinates, &store->variables));
  *fields = (HjFields){.count = problem->num_unknowns, .variables = store->variables, .values = unknowns};
  for (int i = 0; i < problem->num_unknowns; i++) store->variables[i] = problem->unknowns[i].formula;

  int coordinates[HJ_MAX_COORDINATES];
  const int num_slopes = HjFindSlopesInOutputs(problem, coordinates);
  if (num_slopes == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscMalloc1((1 + num_slopes) * grid->num_local, &store->differentiated));
  PetscCall(PetscArraycpy(store->differentiated, unknowns, grid->num_local));
  for (int i = 0; i < num_slopes; i++) {
    const int axis = grid->dim - problem->num_coordinates + coordinates[i];
    PetscCall(Differentiate(store->solution, axis, &store->differentiated[fields->count * grid->num_local]));
    store->variables[fields->count++] = problem->scalar.gradient[coordinates[i]];
  }
  fields->values = store->differentiated;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Write(Store *store, const double unknowns[], const char *options, const char *path) {
  PetscFunctionBeginUser;
  HjProblem problem = store->problem;
  HjGrid grid = store->solution->grid;
  PetscCall(Begin(store, options, path));
  for (int i = 0; i < problem->num_unknowns; i++)
    PetscCall(HjResultWrite(store->result, i, &grid->block, &unknowns[i * grid->num_local]));

  HjFields fields;
  PetscCall(GatherFields(store, unknowns, &fields));
  for (int i = 0; i < problem->num_outputs; i++) {
    PetscCall(SampleOutput(store, &problem->outputs[i], &fields));
    PetscCall(HjResultWrite(store->result, problem->num_unknowns + i, &grid->block, store->output));
  }
  PetscCall(HjResultPublish(store->result, "solved"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoreSolution(HjProblem problem, const HjSolution *solution, const char *options, const char *path) {
  PetscFunctionBeginUser;
  Store store = {.problem = problem, .solution = solution};
  const double *unknowns;
  PetscCall(VecGetArrayRead(solution->unknowns, &unknowns));
  const PetscErrorCode outcome = Write(&store, unknowns, options, path);
  PetscCall(VecRestoreArrayRead(solution->unknowns, &unknowns));
  PetscCall(End(&store));
  PetscCall(outcome);
  PetscFunctionReturn(PETSC_SUCCESS);
}
