#include "api/solver.h"

#include "analysis/store.h"

#define DEFAULT_ORDER 5

#define REQUIRE(solver, condition, what)                                                                               \
  PetscCheck(condition, (solver)->comm, PETSC_ERR_ORDER, "%s() must be called %s", __func__, what)

PetscErrorCode HjSolverCreate(MPI_Comm comm, HjSolver *solver) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(solver));
  (*solver)->settings.order = DEFAULT_ORDER;
  PetscCallMPI(MPI_Comm_dup(comm, &(*solver)->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverDestroy(HjSolver *solver) {
  PetscFunctionBeginUser;
  HjSolver self = *solver;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  if (self->steady) PetscCall(HjSteadyDestroy(&self->steady));
  if (self->problem) PetscCall(HjProblemDestroy(&self->problem));
  PetscCallMPI(MPI_Comm_free(&self->comm));
  PetscCall(PetscFree(*solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverReadProblem(HjSolver solver, const char *path, const char *parameters) {
  PetscFunctionBeginUser;
  REQUIRE(solver, !solver->problem, "only once");
  const double began = MPI_Wtime();
  HjProblem problem;
  PetscCall(HjProblemRead(solver->comm, path, parameters, &problem));
  solver->problem = problem;
  solver->setup_seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetPoints(HjSolver solver, int count, const int points[]) {
  PetscFunctionBeginUser;
  REQUIRE(solver, solver->problem && !solver->steady, "between HjSolverReadProblem() and HjSolverSetUp()");
  const int dim = solver->problem->num_coordinates;
  PetscCheck(count == 1 || count == dim, solver->comm, HJ_ERROR_INPUT,
             "-points has %d numbers, but %s has %d coordinate%s; give one number for all, or one for each (t takes "
             "-time_points)",
             count, solver->problem->path, dim, dim == 1 ? "" : "s");
  for (int d = 0; d < PetscMin(dim, HJ_MAX_COORDINATES); d++) solver->settings.points[d] = points[count == 1 ? 0 : d];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetOrder(HjSolver solver, int order) {
  PetscFunctionBeginUser;
  REQUIRE(solver, !solver->steady, "before HjSolverSetUp()");
  solver->settings.order = order;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetSpacetime(HjSolver solver, int time_points) {
  PetscFunctionBeginUser;
  REQUIRE(solver, !solver->steady, "before HjSolverSetUp()");
  solver->settings.is_spacetime = true;
  solver->settings.time_points = time_points;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetProgress(HjSolver solver, PetscViewer progress) {
  PetscFunctionBeginUser;
  REQUIRE(solver, !solver->steady, "before HjSolverSetUp()");
  solver->settings.progress = progress;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetUp(HjSolver solver) {
  PetscFunctionBeginUser;
  REQUIRE(solver, solver->problem && !solver->steady, "once, after HjSolverReadProblem()");
  const double began = MPI_Wtime();
  HjSteady steady;
  PetscCall(HjSteadyCreate(solver->comm, solver->problem, &solver->settings, &steady));
  solver->steady = steady;
  solver->setup_seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverCheckResultPath(HjSolver solver, const char *path) {
  PetscFunctionBeginUser;
  REQUIRE(solver, solver->steady, "after HjSolverSetUp()");
  PetscCall(HjStoreCheck(solver->problem, HjSteadyGetSolution(solver->steady), path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintTask(HjSolver solver, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const HjSolution *solution = HjSteadyGetSolution(solver->steady);
  int ranks;
  PetscCallMPI(MPI_Comm_size(solver->comm, &ranks));
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "Solving %s: %s equation, order %d, %lld nodes, %d rank%s\n", solver->problem->path,
      solver->problem->equation == HJ_EQUATION_SCALAR ? "scalar" : "section", solution->order,
      (long long)solution->grid->num_global, ranks, ranks == 1 ? "" : "s"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintOutcome(HjSolver solver, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const HjSolution *solution = HjSteadyGetSolution(solver->steady);
  PetscCall(PetscViewerASCIIPrintf(viewer, "Solved in %.3f s, after %.3f s of set-up\n", solution->solve_seconds,
                                   solver->setup_seconds));
  if (!isnan(solution->error_estimate))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Largest error, estimated from the next coarser grid: %.1e\n",
                                     solution->error_estimate));
  if (!isnan(solution->error_linf))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Largest error against the exact solution: %.2e\n", solution->error_linf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSolve(HjSolver solver) {
  PetscFunctionBeginUser;
  REQUIRE(solver, solver->steady, "after HjSolverSetUp()");
  PetscViewer progress = solver->settings.progress;
  if (progress) PetscCall(PrintTask(solver, progress));
  PetscCall(HjSteadySolve(solver->steady));
  solver->is_solved = true;
  if (progress) PetscCall(PrintOutcome(solver, progress));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverWriteResult(HjSolver solver, const char *path, const char *options) {
  PetscFunctionBeginUser;
  REQUIRE(solver, solver->is_solved, "after HjSolverSolve() has succeeded");
  PetscCall(HjStoreSolution(solver->problem, HjSteadyGetSolution(solver->steady), options, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}
