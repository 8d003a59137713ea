#include "api/summary.h"

#include "field/field.h"

// The peak resident memory of this process. getrusage() would count that of the process that started it too.
static int64_t GetPeakBytes(void) {
  static const char key[] = "VmHWM:";
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) return 0;
  int64_t kibibytes = 0;
  char line[256];
  while (fgets(line, sizeof line, status))
    if (strncmp(line, key, strlen(key)) == 0) kibibytes = strtoll(line + strlen(key), NULL, 10);
  (void)fclose(status);
  return 1024 * kibibytes;
}

static void AddParameters(HjJson json, HjProblem problem) {
  HjJsonBeginObject(json, "parameters");
  for (int i = 0; i < problem->num_parameters; i++) {
    const HjNamedFormula *parameter = &problem->parameters[i];
    HjJsonAddNumber(json, parameter->name, HjGraphGetNode(problem->graph, parameter->formula).value);
  }
  HjJsonEndObject(json);
}

static void AddWork(HjJson json, const HjSolution *solution) {
  HjJsonAddInteger(json, "nodes", solution->grid->num_global);
  HjJsonAddInteger(json, "steps", solution->steps);
  HjJsonAddInteger(json, "nonlinear_iterations", solution->nonlinear_iterations);
  HjJsonAddInteger(json, "linear_iterations", solution->linear_iterations);
  HjJsonAddNumber(json, "solve_seconds", solution->solve_seconds);
}

static void AddOutcome(HjJson json, const HjSolution *solution) {
  if (solution->has_energy) HjJsonAddNumber(json, "energy", solution->energy);
  if (!isnan(solution->error_estimate)) {
    HjJsonAddNumber(json, "error_estimate", solution->error_estimate);
    HjJsonAddNumber(json, "error_estimate_mean", solution->estimate.mean);
    HjJsonAddString(json, "error_estimate_measures",
                    solution->estimate.has_kinks ? "largest error, at kinks" : "largest error");
    HjJsonAddNumber(json, "estimate_seconds", solution->estimate.seconds);
  }
  if (!isnan(solution->error_linf)) HjJsonAddNumber(json, "error_linf", solution->error_linf);
}

void HjSummaryAddCaustic(HjJson json, HjProblem problem, const HjCaustic *caustic) {
  if (!caustic->is_found) return;
  HjJsonBeginObject(json, "caustic");
  if (problem->has_time) HjJsonAddNumber(json, problem->time.name, caustic->time);
  for (int i = 0; i < problem->num_coordinates; i++)
    HjJsonAddNumber(json, problem->coordinates[i].name, caustic->place[i]);
  HjJsonEndObject(json);
}

PetscErrorCode HjSummaryOpen(HjSolver solver, const char *status, const char *path, HjJson *json) {
  PetscFunctionBeginUser;
  int ranks;
  PetscCallMPI(MPI_Comm_size(solver->comm, &ranks));
  int64_t peak_bytes = GetPeakBytes();
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &peak_bytes, 1, MPI_INT64_T, MPI_SUM, solver->comm));
  HjProblem problem = solver->problem;
  if (problem) PetscCall(HjFieldsProtect(solver->comm, problem->num_fields, problem->field_data, path));
  PetscCall(HjJsonOpen(solver->comm, path, json));
  HjJsonAddString(*json, "status", status);
  if (problem) AddParameters(*json, problem);
  HjJsonAddInteger(*json, "ranks", ranks);
  HjJsonAddInteger(*json, "peak_bytes", peak_bytes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverWriteSummary(HjSolver solver, const char *path) {
  PetscFunctionBeginUser;
  const HjSolution *solution = solver->method.solution;
  HjJson json;
  PetscCall(HjSummaryOpen(solver, solver->status, path, &json));
  HjJsonAddNumber(json, "setup_seconds", solver->setup_seconds);
  if (solution) {
    AddWork(json, solution);
    if (solver->is_solved) AddOutcome(json, solution);
    HjSummaryAddCaustic(json, solver->problem, &solution->caustic);
  }
  PetscCall(HjJsonClose(&json));
  PetscFunctionReturn(PETSC_SUCCESS);
}
