#include "solve/store.h"

#include "base/memory.h"
#include "base/options.h"
#include "formula/calculus.h"
#include "problem/traits.h"
#include "result/result.h"
#include "solve/description.h"
#include "solve/outputs.h"
#include "solvers/sample.h"

struct HjStore_ {
  HjProblem problem;
  const HjSolution *solution;
  char *path, *options, *parameters;
  HjLayout layout;
  HjResult result; // NULL until the first snapshot, so that a run killed before it leaves nothing behind.
  double *output;  // One output on this rank's block, while a snapshot is written.
};

static void AddAxis(HjLayout *layout, const HjAxis *axis, const char *name) {
  layout->axes[layout->dim] = *axis;
  layout->axis_names[layout->dim++] = name;
}

static PetscErrorCode FillLayout(HjProblem problem, const HjSolution *solution, HjLayout *layout) {
  PetscFunctionBeginUser;
  HjGrid grid = solution->grid;
  layout->has_time = problem->has_time;
  if (solution->times.num_nodes) AddAxis(layout, &solution->times, problem->time.name);
  for (int d = 0; d < grid->dim; d++) AddAxis(layout, &grid->axes[d], HjAxisGetMeaning(problem, grid, d)->name);
  PetscCall(PetscMalloc1(problem->num_unknowns + problem->num_outputs, &layout->field_names));
  for (int i = 0; i < problem->num_unknowns; i++) layout->field_names[layout->num_fields++] = problem->unknowns[i].name;
  for (int i = 0; i < problem->num_outputs; i++) layout->field_names[layout->num_fields++] = problem->outputs[i].name;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode OpenResult(HjStore store) {
  HjGrid grid = store->solution->grid;
  const HjOrigin origin = {.problem = store->problem->text,
                           .parameters = store->parameters,
                           .options = store->options,
                           .num_measured = store->problem->num_fields,
                           .measured = store->problem->field_data,
                           .order = store->solution->order,
                           .has_energy = store->solution->has_energy,
                           .energy = store->solution->energy,
                           .is_spacetime = grid->dim > store->problem->num_coordinates};
  return HjResultCreate(grid->comm, store->path, &store->layout, &origin, &store->result);
}

static PetscErrorCode SampleOutput(HjStore store, int snapshot, int output) {
  PetscFunctionBeginUser;
  const HjSolution *solution = store->solution;
  const double time = solution->times.num_nodes ? HjAxisGetCoordinate(&solution->times, snapshot) : NAN;
  if (!store->output) PetscCall(HjLargeAllocate(solution->grid->num_local * sizeof(double), &store->output));
  PetscCall(HjOutputSample(store->problem, solution, time, &store->problem->outputs[output], store->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool DependsOnSolution(HjProblem problem, HjFormula formula) {
  if (HjProblemUsesUnknowns(problem, formula)) return true;
  return problem->equation == HJ_EQUATION_SCALAR &&
         HjDependsOn(problem->graph, formula, problem->num_coordinates, problem->scalar.gradient);
}

static PetscErrorCode Rehearse(HjStore store) {
  PetscFunctionBeginUser;
  HjProblem problem = store->problem;
  const int last_snapshot = store->solution->times.num_nodes - 1;
  PetscCall(OpenResult(store));
  PetscCall(HjResultDestroy(&store->result));
  for (int i = 0; i < problem->num_outputs; i++)
    if (!DependsOnSolution(problem, problem->outputs[i].formula)) PetscCall(SampleOutput(store, last_snapshot, i));
  PetscCall(HjLargeFree(&store->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoreCreate(HjProblem problem, const HjSolution *solution, const char *path, const char *options,
                             HjStore *store) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(store));
  HjStore self = *store;
  self->problem = problem;
  self->solution = solution;
  PetscCall(PetscStrallocpy(path, &self->path));
  PetscCall(PetscStrallocpy(options, &self->options));
  PetscCall(HjListParameters(problem, &self->parameters));
  PetscCall(FillLayout(problem, solution, &self->layout));
  PetscCall(Rehearse(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoreDestroy(HjStore *store) {
  PetscFunctionBeginUser;
  HjStore self = *store;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjResultDestroy(&self->result));
  PetscCall(HjLargeFree(&self->output));
  PetscCall(PetscFree(self->layout.field_names));
  PetscCall(PetscFree(self->parameters));
  PetscCall(PetscFree(self->options));
  PetscCall(PetscFree(self->path));
  PetscCall(PetscFree(*store));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where this rank's block of a snapshot lies in the result.
static HjBox PlaceBlock(const HjSolution *solution, int snapshot) {
  HjGrid grid = solution->grid;
  if (!solution->times.num_nodes) return grid->block;
  HjBox box = {.start = {snapshot}, .count = {1}};
  for (int d = 0; d < grid->dim; d++) {
    box.start[1 + d] = grid->block.start[d];
    box.count[1 + d] = grid->block.count[d];
  }
  return box;
}

static PetscErrorCode WriteUnknowns(HjStore store, const HjBox *box) {
  PetscFunctionBeginUser;
  const HjSolution *solution = store->solution;
  const double *unknowns;
  PetscErrorCode code = PETSC_SUCCESS;
  PetscCall(VecGetArrayRead(solution->unknowns, &unknowns));
  for (int i = 0; i < store->problem->num_unknowns && !code; i++)
    code = HjResultWrite(store->result, i, box, &unknowns[i * solution->grid->num_local]);
  PetscCall(VecRestoreArrayRead(solution->unknowns, &unknowns));
  PetscFunctionReturn(code);
}

static PetscErrorCode WriteSnapshot(HjStore store, int snapshot) {
  PetscFunctionBeginUser;
  const HjBox box = PlaceBlock(store->solution, snapshot);
  if (!store->result) PetscCall(OpenResult(store));
  PetscCall(WriteUnknowns(store, &box));
  for (int i = 0; i < store->problem->num_outputs; i++) {
    PetscCall(SampleOutput(store, snapshot, i));
    PetscCall(HjResultWrite(store->result, store->problem->num_unknowns + i, &box, store->output));
  }
  PetscCall(HjLargeFree(&store->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStoreWrite(HjStore store, int snapshot) {
  PetscFunctionBeginUser;
  PetscCall(HjPushStage("Write"));
  const PetscErrorCode code = WriteSnapshot(store, snapshot);
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(code);
}

PetscErrorCode HjStoreCheckOutputs(HjStore store, int snapshot) {
  PetscFunctionBeginUser;
  for (int i = 0; i < store->problem->num_outputs; i++) PetscCall(SampleOutput(store, snapshot, i));
  PetscCall(HjLargeFree(&store->output));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStorePublish(HjStore store) {
  PetscFunctionBeginUser;
  const char *status = store->solution->caustic.is_found ? HJ_STATUS_CAUSTIC : HJ_STATUS_SOLVED;
  PetscCall(HjPushStage("Write"));
  const PetscErrorCode code = HjResultPublish(store->result, status);
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(code);
}
