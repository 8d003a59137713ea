#include "solvers/sample.h"

#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "io/text.h"

enum { BATCH = 1024 };

const HjCoordinate *HjAxisGetMeaning(HjProblem problem, HjGrid grid, int axis) {
  const int coordinate = axis - (grid->dim - problem->num_coordinates);
  return coordinate < 0 ? &problem->time : &problem->coordinates[coordinate];
}

bool HjIsStepped(HjProblem problem, HjGrid grid) { return problem->has_time && grid->dim == problem->num_coordinates; }

HjFormula HjFormulaAtTime(HjProblem problem, HjFormula formula, double time) {
  if (isnan(time)) return formula;
  return HjSubstitute(problem->graph, formula, 1, &problem->time.variable,
                      (HjFormula[]){HjNumber(problem->graph, time)});
}

static PetscErrorCode Sample(HjGraph graph, const HjFormula axes[], HjGrid grid, const HjBox *box,
                             const HjNodeVariables *fields, int count, const HjFormula formulas[], double values[]) {
  PetscFunctionBeginUser;
  const int dim = grid->dim, num_fields = fields ? fields->count : 0;
  const size_t size = HjBoxGetSize(dim, box);
  if (!size) PetscFunctionReturn(PETSC_SUCCESS);

  HjFormula *variables;
  const double **inputs;
  double **outputs, *coordinates;
  PetscCall(PetscMalloc4(dim + num_fields, &variables, dim + num_fields, &inputs, count, &outputs, dim * BATCH,
                         &coordinates));
  for (int d = 0; d < dim; d++) {
    variables[d] = axes[d];
    inputs[d] = coordinates + (size_t)d * BATCH;
  }
  for (int f = 0; f < num_fields; f++) variables[dim + f] = fields->variables[f];

  HjEvaluator evaluator = HjEvaluatorCreate(graph, dim + num_fields, variables, count, formulas);
  for (size_t offset = 0; offset < size; offset += BATCH) {
    const size_t batch = PetscMin(size - offset, (size_t)BATCH);
    HjGridGetPoints(grid, box, offset, batch, BATCH, coordinates);
    for (int f = 0; f < num_fields; f++) inputs[dim + f] = fields->values + (size_t)f * size + offset;
    for (int k = 0; k < count; k++) outputs[k] = values + (size_t)k * size + offset;
    HjEvaluatorRun(evaluator, batch, inputs, outputs);
  }
  HjEvaluatorDestroy(&evaluator);
  PetscCall(PetscFree4(variables, inputs, outputs, coordinates));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSample(HjProblem problem, HjGrid grid, const HjBox *box, const HjNodeVariables *fields, int count,
                        const HjFormula formulas[], double values[]) {
  HjFormula axes[HJ_MAX_AXES];
  for (int d = 0; d < grid->dim; d++) axes[d] = HjAxisGetMeaning(problem, grid, d)->variable;
  return Sample(problem->graph, axes, grid, box, fields, count, formulas, values);
}

PetscErrorCode HjSampleAtNodes(HjGrid grid, HjGraph graph, const HjFormula variables[], HjFormula formula,
                               double values[]) {
  return Sample(graph, variables, grid, &grid->block, NULL, 1, &formula, values);
}

PetscErrorCode HjSampleData(HjProblem problem, HjGrid grid, const HjData *data, double time, double values[]) {
  HjFormula formulas[HJ_MAX_RANK];
  for (int c = 0; c < problem->num_unknowns; c++) formulas[c] = HjFormulaAtTime(problem, data->values[c], time);
  return HjSample(problem, grid, &grid->block, NULL, problem->num_unknowns, formulas, values);
}

void HjDescribeNode(HjProblem problem, HjGrid grid, const HjBox *box, size_t offset, char text[], size_t size) {
  int index[HJ_MAX_AXES];
  HjBoxGetIndex(grid->dim, box, offset, index);
  text[0] = '\0';
  for (int d = 0; d < grid->dim; d++)
    HjAppend(text, size, "%s%s = %g", d ? ", " : "", HjAxisGetMeaning(problem, grid, d)->name,
             HjAxisGetCoordinate(&grid->axes[d], index[d]));
}

PetscErrorCode HjRequireFinite(HjProblem problem, HjGrid grid, const HjBox *box, int count, const double values[],
                               const char *what, int line) {
  PetscFunctionBeginUser;
  const size_t size = HjBoxGetSize(grid->dim, box);
  char message[HJ_MESSAGE_SIZE] = "";
  for (size_t i = 0; i < size * (size_t)count && !message[0]; i++) {
    if (isfinite(values[i])) continue;
    char node[HJ_MESSAGE_SIZE / 2];
    HjDescribeNode(problem, grid, box, i % size, node, sizeof node);
    PetscCall(PetscSNPrintf(message, sizeof message,
                            "%s: %s is not finite at %s; guard the formula with max() or if(), or move the range",
                            HjProblemLocate(problem, line), what, node));
  }
  PetscCall(HjErrorShare(grid->comm, HJ_ERROR_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLocateGreatest(HjProblem problem, HjGrid grid, const HjBox *box, int count, const double values[],
                                double *greatest, char place[], size_t place_size) {
  PetscFunctionBeginUser;
  const size_t size = HjBoxGetSize(grid->dim, box);
  struct {
    double value;
    int rank;
  } best = {-INFINITY, 0};
  size_t where = 0;
  for (size_t i = 0; i < size * (size_t)count && best.value < INFINITY; i++) {
    if (values[i] <= best.value) continue;
    best.value = isnan(values[i]) ? INFINITY : values[i];
    where = i;
  }
  place[0] = 0;
  if (size) HjDescribeNode(problem, grid, box, where % size, place, place_size);
  PetscCallMPI(MPI_Comm_rank(grid->comm, &best.rank));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, grid->comm));
  PetscCallMPI(MPI_Bcast(place, (int)place_size, MPI_CHAR, best.rank, grid->comm));
  *greatest = best.value;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLocateLargest(HjProblem problem, HjGrid grid, Vec vector, double *largest, char place[],
                               size_t place_size) {
  PetscFunctionBeginUser;
  const double *values;
  PetscCall(VecAbs(vector));
  PetscCall(VecGetArrayRead(vector, &values));
  PetscCall(HjLocateGreatest(problem, grid, &grid->block, problem->num_unknowns, values, largest, place, place_size));
  PetscCall(VecRestoreArrayRead(vector, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
