// The run of a solver that is set up: solving, storing, and telling how it ended.
#include "api/restart.h"
#include "base/guard.h"
#include "result/layout.h"
#include "solvers/sample.h"

#define PART_SIZE (HJ_MESSAGE_SIZE / 2)

static PetscErrorCode PrintTask(HjSolver solver, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const HjSolution *solution = solver->method.solution;
  int ranks;
  PetscCallMPI(MPI_Comm_size(solver->comm, &ranks));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Solving %s%s: %s equation, order %d, %lld nodes, %d rank%s\n",
                                   solver->problem->path, solution->caustic.is_found ? " as far as it is valid" : "",
                                   solver->problem->equation == HJ_EQUATION_SCALAR ? "scalar" : "section",
                                   solution->order, (long long)solution->grid->num_global, ranks,
                                   ranks == 1 ? "" : "s"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintEstimate(HjProblem problem, const HjSolution *solution, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const HjEstimate *estimate = &solution->estimate;
  if (isnan(solution->error_estimate))
    PetscFunctionReturn(PetscViewerASCIIPrintf(
        viewer, "No error estimate, since no coarser grid could be solved; 'hamjac converge' compares finer ones\n"));
  PetscCall(PetscViewerASCIIPrintf(viewer, "Error estimate from coarser grids: %.1e at most, %.1e on average\n",
                                   solution->error_estimate, estimate->mean));
  if (estimate->is_doubtful)
    PetscCall(PetscViewerASCIIPrintf(
        viewer,
        "  Those grids do not resolve the solution, so this may be far off; 'hamjac converge' compares finer ones\n"));
  if (estimate->has_kinks)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "  The first measures the error at kinks, or at features too sharp for the "
                                     "grid, where the order is low; the second is the mean over all nodes\n"));
  for (int a = 0; a < solution->grid->dim; a++)
    if (estimate->unseen_axes & (1 << a))
      PetscCall(PetscViewerASCIIPrintf(viewer,
                                       "  It leaves out the error along %s, which has too few points to coarsen\n",
                                       HjAxisGetMeaning(problem, solution->grid, a)->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintOutcome(HjSolver solver, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const HjSolution *solution = solver->method.solution;
  PetscCall(PetscViewerASCIIPrintf(viewer, "Solved in %.3f s, after %.3f s of set-up\n", solution->solve_seconds,
                                   solver->setup_seconds));
  if (solution->has_energy) PetscCall(PetscViewerASCIIPrintf(viewer, "Energy: %.12g\n", solution->energy));
  PetscCall(PrintEstimate(solver->problem, solution, viewer));
  if (!isnan(solution->error_linf))
    PetscCall(PetscViewerASCIIPrintf(viewer, "Largest error against the exact solution: %.2e\n", solution->error_linf));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintStop(HjSolver solver, PetscViewer viewer) {
  PetscFunctionBeginUser;
  const int steps = HjWatchCountSteps(solver->settings.watch);
  const bool is_solved = solver->checkpoints->phase == HJ_PHASE_SOLVED;
  PetscCall(PetscViewerASCIIPrintf(
      viewer, "Stopped %s, after %d step%s in this launch%s; continue with 'hamjac resume %s'\n",
      HjWatchGetStop(solver->settings.watch), steps, steps == 1 ? "" : "s",
      is_solved ? ", with only the result left to write" : "", solver->checkpoints->directory.path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StoreSnapshot(void *store, int snapshot) {
  return store ? HjStoreWrite(store, snapshot) : PETSC_SUCCESS;
}

static PetscErrorCode Solve(HjSolver solver) {
  PetscFunctionBeginUser;
  PetscViewer progress = solver->settings.progress;
  if (progress) PetscCall(PrintTask(solver, progress));
  PetscCall(solver->checkpoints ? HjRestartSolve(solver)
                                : HjMethodSolve(&solver->method, StoreSnapshot, solver->store));
  PetscCall(HjRequireMemory(solver->comm));
  solver->is_solved = !HjSolverIsStopped(solver);
  if (!solver->is_solved) solver->status = HJ_STATUS_STOPPED;
  if (progress) PetscCall(solver->is_solved ? PrintOutcome(solver, progress) : PrintStop(solver, progress));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RaiseCaustic(HjSolver solver, const char *fate, const char *detail) {
  char crossing[HJ_MESSAGE_SIZE];
  HjDescribeCaustic(solver->problem, &solver->method.solution->caustic, crossing, sizeof crossing);
  solver->status = HJ_STATUS_CAUSTIC;
  SETERRQ(solver->comm, HJ_ERROR_NO_SOLUTION, "%s. %s%s", crossing, fate, detail);
}

static PetscErrorCode KeepCause(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                PetscErrorType type, const char *message, void *cause) {
  (void)comm, (void)line, (void)function, (void)file;
  if (type == PETSC_ERROR_INITIAL && message) (void)snprintf(cause, HJ_MESSAGE_SIZE, "%s", message);
  return code;
}

// If this fails, the caustic is still the news, so the failure is held back from the caller's error handler.
static PetscErrorCode SolveShortOfCaustic(HjSolver solver) {
  PetscFunctionBeginUser;
  if (solver->method.solution->is_empty)
    PetscCall(RaiseCaustic(solver, "No part of the grid is valid, so there is no result", ""));
  char cause[HJ_MESSAGE_SIZE] = "";
  PetscCall(PetscPushErrorHandler(KeepCause, cause));
  const PetscErrorCode code = Solve(solver);
  PetscCall(PetscPopErrorHandler());
  if (code == HJ_ERROR_NO_SOLUTION || code == HJ_ERROR_INPUT)
    PetscCall(RaiseCaustic(solver, "There is no result, because the part before the crossing failed too: ", cause));
  PetscCheck(!code, code == HJ_ERROR_FILE ? solver->comm : PETSC_COMM_SELF, code, "%s", cause);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSolve(HjSolver solver) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, solver->method.solution && !solver->is_solved && !HjSolverIsStopped(solver),
                  "once, after HjSolverSetUp()");
  PetscCall(
      HjGuard(solver->comm, solver->method.solution->caustic.is_found ? SolveShortOfCaustic(solver) : Solve(solver)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Such as "t from 0 to 1.2": the range that a caustic has shortened.
static void DescribeValidPart(HjProblem problem, const HjSolution *solution, char text[PART_SIZE]) {
  const int d = problem->has_time ? 0 : solution->caustic.valid.axis;
  const HjAxis *axis = solution->times.num_nodes ? &solution->times : &solution->grid->axes[d];
  const char *name = problem->has_time ? problem->time.name : problem->coordinates[d].name;
  (void)snprintf(text, PART_SIZE, "%s from %g to %g", name, axis->lower, axis->upper);
}

PetscErrorCode HjSolverFinish(HjSolver solver) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, solver->is_solved, "after HjSolverSolve() has succeeded without a stop");
  if (solver->store) PetscCall(HjGuard(solver->comm, HjStorePublish(solver->store)));
  PetscCall(HjStoreDestroy(&solver->store));
  if (solver->method.solution->caustic.is_found) {
    char part[PART_SIZE];
    DescribeValidPart(solver->problem, solver->method.solution, part);
    PetscCall(RaiseCaustic(solver, "The result keeps ", part));
  }
  solver->status = HJ_STATUS_SOLVED;
  PetscFunctionReturn(PETSC_SUCCESS);
}
