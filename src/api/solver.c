#include "api/solver.h"

#include "api/restart.h"
#include "base/guard.h"
#include "base/options.h"
#include "kernel/kernel.h"
#include "result/xdmf.h"
#include "solve/guess.h"
#include "solve/plan.h"

#define DEFAULT_ORDER 5
#define MAX_SNAPSHOTS 1000000

PetscErrorCode HjSolverCreate(MPI_Comm comm, HjSolver *solver) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(solver));
  (*solver)->settings.order = DEFAULT_ORDER;
  (*solver)->status = HJ_STATUS_FAILED;
  PetscCallMPI(MPI_Comm_dup(comm, &(*solver)->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverDestroy(HjSolver *solver) {
  PetscFunctionBeginUser;
  HjSolver self = *solver;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjStoreDestroy(&self->store));
  PetscCall(HjMethodDestroy(&self->method));
  PetscCall(HjWatchDestroy(&self->settings.watch));
  PetscCall(HjCheckpointsClose(&self->checkpoints));
  PetscCall(HjRecordClear(&self->record));
  PetscCall(PetscFree(self->result_path));
  PetscCall(PetscFree(self->options));
  PetscCall(PetscFree(self->guess_path));
  if (self->problem) PetscCall(HjProblemDestroy(&self->problem));
  PetscCallMPI(MPI_Comm_free(&self->comm));
  PetscCall(PetscFree(*solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverReadProblem(HjSolver solver, const char *path, const char *parameters) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->problem, "only once");
  const double began = MPI_Wtime();
  PetscCall(HjPushStage("Read"));
  const PetscErrorCode code = HjGuard(solver->comm, HjProblemRead(solver->comm, path, parameters, &solver->problem));
  PetscCall(PetscLogStagePop());
  PetscCall(code);
  solver->setup_seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetPoints(HjSolver solver, int count, const int points[]) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, solver->problem && !solver->method.solution,
                  "between HjSolverReadProblem() and HjSolverSetUp()");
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
  HjSolverRequire(solver, !solver->method.solution, "before HjSolverSetUp()");
  solver->settings.order = order;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetSpacetime(HjSolver solver, int time_points) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->method.solution, "before HjSolverSetUp()");
  solver->settings.is_spacetime = true;
  solver->settings.time_points = time_points;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetSnapshots(HjSolver solver, int snapshots) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->method.solution, "before HjSolverSetUp()");
  PetscCheck(snapshots >= 1 && snapshots <= MAX_SNAPSHOTS, solver->comm, HJ_ERROR_INPUT,
             "-snapshots must be from 1 to %d, not %d", MAX_SNAPSHOTS, snapshots);
  solver->settings.snapshots = snapshots;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetProgress(HjSolver solver, PetscViewer progress) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->method.solution, "before HjSolverSetUp()");
  solver->settings.progress = progress;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Replace(char **text, const char *value) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(*text));
  PetscCall(PetscStrallocpy(value, text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetResult(HjSolver solver, const char *path, const char *options) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->method.solution, "before HjSolverSetUp()");
  PetscCall(Replace(&solver->result_path, path));
  if (options) PetscCall(Replace(&solver->options, options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const char *HjSolverGetResult(HjSolver solver) { return solver->result_path; }

void HjResultGetCompanions(const char *result_path, char paths[HJ_NUM_COMPANIONS][PETSC_MAX_PATH_LEN]) {
  HjXdmfGetPath(result_path, paths[0], PETSC_MAX_PATH_LEN);
  HjXdmfGetNodesPath(result_path, paths[1], PETSC_MAX_PATH_LEN);
}

PetscErrorCode HjSolverSetGuess(HjSolver solver, const char *path) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->method.solution, "before HjSolverSetUp()");
  PetscCall(Replace(&solver->guess_path, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverGetMethod(HjSolver solver, HjSolverMethod *method) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, solver->problem, "after HjSolverReadProblem()");
  PetscCall(HjPlanGetMethod(solver->comm, solver->problem, &solver->settings, method));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverPrintPlan(HjSolver solver, int num_ranks, PetscViewer viewer) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, solver->problem, "after HjSolverReadProblem()");
  PetscCall(HjGuard(solver->comm, HjPlanPrint(solver->comm, solver->problem, &solver->settings, num_ranks, viewer)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Compile(HjSolver solver) {
  PetscFunctionBeginUser;
  HjSettings settings = solver->settings;
  HjMethod method = {0};
  settings.is_rehearsal = true;
  HjKernelSetPortable(true);
  const PetscErrorCode code = HjMethodCreate(solver->comm, solver->problem, &settings, &method);
  HjKernelSetPortable(false);
  PetscCall(code);
  PetscCall(HjMethodDestroy(&method));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverCompile(HjSolver solver) {
  HjSolverRequire(solver, solver->problem, "after HjSolverReadProblem()");
  return HjGuard(solver->comm, Compile(solver));
}

// What the solve reads and writes. A checkpoint has taken the place of the guess, whose file may be gone by now.
static PetscErrorCode SetUpFiles(HjSolver solver) {
  PetscFunctionBeginUser;
  const HjSolution *solution = solver->method.solution;
  if (solution->is_empty) PetscFunctionReturn(PETSC_SUCCESS);
  if (solver->result_path)
    PetscCall(HjStoreCreate(solver->problem, solution, solver->result_path, solver->options ? solver->options : "",
                            &solver->store));
  if (!solver->guess_path) PetscFunctionReturn(PETSC_SUCCESS);
  if (!solver->is_resumed || !solver->method.steady) // Stepping refuses a guess, resumed or not.
    PetscCall(HjGuessLoad(solver->comm, solver->problem, solver->guess_path, solver->method.steady));
  else if (solver->settings.progress)
    PetscCall(PetscViewerASCIIPrintf(solver->settings.progress, "Ignoring -guess %s, since %s holds work already\n",
                                     solver->guess_path, solver->checkpoints->directory.path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(HjSolver solver) {
  PetscFunctionBeginUser;
  const double began = MPI_Wtime();
  PetscCall(HjPlanCheck(solver->comm, solver->problem, &solver->settings));
  if (solver->checkpoints) PetscCall(HjRestartSetUp(solver));
  HjMethod method = {0};
  PetscCall(HjMethodCreate(solver->comm, solver->problem, &solver->settings, &method));
  solver->method = method;
  solver->setup_seconds += MPI_Wtime() - began;
  PetscCall(SetUpFiles(solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetUp(HjSolver solver) {
  HjSolverRequire(solver, solver->problem && !solver->method.solution, "once, after HjSolverReadProblem()");
  return HjGuard(solver->comm, SetUp(solver));
}
