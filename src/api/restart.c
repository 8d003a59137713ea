#include "api/restart.h"

#include <unistd.h>

#include "base/guard.h"
#include "field/field.h"
#include "io/file.h"
#include "result/result.h"
#include "solve/description.h"
#include "solve/difference.h"

// With its final slash; empty if it has no name any more.
static PetscErrorCode GetWorkingFolder(MPI_Comm comm, char folder[PATH_MAX]) {
  PetscFunctionBeginUser;
  if (!getcwd(folder, PATH_MAX - 1)) folder[0] = '\0';
  else if (folder[1]) PetscCall(PetscStrlcat(folder, "/", PATH_MAX));
  PetscCallMPI(MPI_Bcast(folder, PATH_MAX, MPI_CHAR, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A run may be resumed from any folder.
static PetscErrorCode RecordPath(MPI_Comm comm, const char *path, char **recorded) {
  PetscFunctionBeginUser;
  if (!path) PetscFunctionReturn(PETSC_SUCCESS);
  char absolute[PATH_MAX] = "";
  if (path[0] != '/') PetscCall(GetWorkingFolder(comm, absolute));
  PetscCall(PetscStrlcat(absolute, path, sizeof absolute));
  PetscCall(PetscStrallocpy(absolute, recorded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// It is made relative again where that is possible, since MPI-IO takes only short paths.
static PetscErrorCode RecallPath(MPI_Comm comm, const char *recorded, char **path) {
  PetscFunctionBeginUser;
  char folder[PATH_MAX];
  PetscCall(GetWorkingFolder(comm, folder));
  const size_t skipped = strncmp(recorded, folder, strlen(folder)) == 0 ? strlen(folder) : 0;
  if (*recorded) PetscCall(PetscStrallocpy(recorded + skipped, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The user has not named this path, and its folder may have moved since, so say how to choose another.
static PetscErrorCode RecallResultPath(HjSolver solver, const char *recorded) {
  PetscFunctionBeginUser;
  char cause[HJ_MESSAGE_SIZE] = "", message[HJ_MESSAGE_SIZE] = "";
  PetscCall(RecallPath(solver->comm, recorded, &solver->result_path));
  if (solver->result_path && solver->checkpoints->directory.rank == 0 && !HjFileTry(solver->result_path, cause))
    HjFail(message, "%s with -o", cause);
  PetscCall(HjErrorShare(solver->comm, HJ_ERROR_FILE, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The file with copies of the problem's fields.
static void GetFieldsPath(HjSolver solver, char path[PATH_MAX]) {
  (void)snprintf(path, PATH_MAX, "%.*s/hamjac-fields.h5", PATH_MAX - 32, solver->checkpoints->directory.path);
}

static PetscErrorCode Open(HjSolver solver, const char *directory, bool must_exist, FILE *warnings) {
  PetscFunctionBeginUser;
  PetscCall(HjCheckpointsOpen(solver->comm, directory, must_exist, warnings, &solver->record, &solver->checkpoints));
  HjCheckpoints checkpoints = solver->checkpoints;
  solver->is_resumed = checkpoints->phase != HJ_PHASE_BEGUN;
  if (checkpoints->found && checkpoints->directory.rank == 0)
    HjResultRemoveDrafts(checkpoints->found_record.result_path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverSetCheckpoints(HjSolver solver, const char *directory, FILE *warnings) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, !solver->checkpoints && !solver->method.solution, "once, before HjSolverSetUp()");
  PetscCall(Open(solver, directory, false, warnings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadCheckpoint(HjSolver solver, const char *directory, FILE *warnings) {
  PetscFunctionBeginUser;
  const double began = MPI_Wtime();
  PetscCall(Open(solver, directory, true, warnings));
  const HjRecord *record = &solver->checkpoints->found_record;
  char fields[PATH_MAX];
  GetFieldsPath(solver, fields);
  PetscCall(HjRecordApply(solver->comm, record, fields, &solver->problem, &solver->settings));
  if (!solver->result_path) PetscCall(RecallResultPath(solver, record->result_path));
  if (!solver->is_resumed) PetscCall(RecallPath(solver->comm, record->guess_path, &solver->guess_path));
  if (!solver->options) PetscCall(PetscStrallocpy(record->options, &solver->options));
  solver->setup_seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolverReadCheckpoint(HjSolver solver, const char *directory, FILE *warnings) {
  HjSolverRequire(solver, !solver->problem && !solver->checkpoints, "once, in place of HjSolverReadProblem()");
  return HjGuard(solver->comm, ReadCheckpoint(solver, directory, warnings));
}

PetscErrorCode HjSolverSetSchedule(HjSolver solver, const HjSchedule *schedule) {
  PetscFunctionBeginUser;
  HjSolverRequire(solver, solver->checkpoints && !solver->method.solution,
                  "once there are checkpoints, and before HjSolverSetUp()");
  solver->schedule = *schedule;
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HjSolverIsResumed(HjSolver solver) { return solver->is_resumed; }

bool HjSolverIsStopped(HjSolver solver) { return solver->settings.watch && HjWatchGetStop(solver->settings.watch); }

// As a result that holds nothing else.
static PetscErrorCode KeepFields(HjSolver solver) {
  PetscFunctionBeginUser;
  HjProblem problem = solver->problem;
  if (!problem->num_fields) PetscFunctionReturn(PETSC_SUCCESS);
  const HjLayout layout = {0};
  const HjOrigin origin = {.problem = problem->text,
                           .parameters = solver->record.parameters,
                           .options = "",
                           .order = solver->record.order,
                           .num_measured = problem->num_fields,
                           .measured = problem->field_data};
  char path[PATH_MAX];
  HjResult copy;
  GetFieldsPath(solver, path);
  if (solver->checkpoints->directory.rank == 0) HjRemoveDrafts(path);
  PetscErrorCode code = HjResultCreate(solver->comm, path, &layout, &origin, &copy);
  if (!code) code = HjResultPublish(copy, HJ_STATUS_STOPPED);
  PetscCall(HjResultDestroy(&copy));
  PetscFunctionReturn(code);
}

static PetscErrorCode FindChangedField(HjSolver solver, char difference[]) {
  PetscFunctionBeginUser;
  char path[PATH_MAX];
  GetFieldsPath(solver, path);
  for (int i = 0; i < solver->problem->num_fields && !difference[0]; i++) {
    HjField field = solver->problem->field_data[i];
    bool is_same = true;
    if (!field->is_copy) PetscCall(HjFieldCompareWithCopy(solver->comm, field, path, &is_same));
    if (!is_same) HjFail(difference, "the samples of the field %s in %s have changed", field->name, field->path);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RequireSameRun(HjSolver solver) {
  PetscFunctionBeginUser;
  const char *directory = solver->checkpoints->directory.path;
  char difference[HJ_MESSAGE_SIZE];
  bool is_given_option;
  PetscCall(HjFindDifference(solver->comm, &solver->record, &solver->checkpoints->found_record, difference,
                             &is_given_option));
  PetscCall(FindChangedField(solver, difference));
  // A plain resume is no remedy here: it may be the command that failed, and it reads PETSC_OPTIONS too.
  PetscCheck(!is_given_option, solver->comm, HJ_ERROR_INPUT,
             "%s holds a different run: %s; correct or remove that option (on the command line, in PETSC_OPTIONS or in "
             "an options file), or solve with another -checkpoint directory",
             directory, difference);
  PetscCheck(!difference[0], solver->comm, HJ_ERROR_INPUT,
             "%s holds a different run: %s; continue that one with 'hamjac resume %s' alone, or solve with another "
             "-checkpoint directory",
             directory, difference, directory);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRestartSetUp(HjSolver solver) {
  PetscFunctionBeginUser;
  HjRecord *record = &solver->record;
  PetscCall(HjRecordDescribe(solver->problem, &solver->settings, record));
  PetscCall(RecordPath(solver->comm, solver->result_path, &record->result_path));
  PetscCall(RecordPath(solver->comm, solver->guess_path, &record->guess_path));
  PetscCall(PetscStrallocpy(solver->options, &record->options));
  // A checkpoint that holds no work yet binds nobody, so a command that failed can be corrected.
  if (solver->is_resumed) PetscCall(RequireSameRun(solver));
  else {
    PetscCall(KeepFields(solver));
    PetscCall(HjCheckpointsSave(solver->checkpoints, HJ_PHASE_BEGUN, NULL, NULL));
  }
  PetscCall(HjWatchCreate(solver->checkpoints, &solver->schedule, &solver->settings.watch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KeepSnapshot(void *context, int snapshot) {
  PetscFunctionBeginUser;
  HjSolver solver = context;
  const HjSolution *solution = solver->method.solution;
  // An output that is not finite should end a run with time now, and not days later. The last snapshot is
  // checked with the result, once the finished solve is safe.
  if (solver->store && snapshot < solution->times.num_nodes - 1)
    PetscCall(HjStoreCheckOutputs(solver->store, snapshot));
  PetscCall(HjCheckpointsSaveSnapshot(solver->checkpoints, snapshot, solution->grid, solution->unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveTheRest(HjSolver solver) {
  PetscFunctionBeginUser;
  HjProblem problem = solver->problem;
  HjWatch watch = solver->settings.watch;
  const HjSolution *solution = solver->method.solution;
  PetscCall(HjWatchStart(watch, solution->grid, solution->unknowns));
  PetscCall(HjMethodSolve(&solver->method, KeepSnapshot, solver));
  if (solution->is_stopped) PetscFunctionReturn(PETSC_SUCCESS);
  solver->figures = *solution;
  PetscCall(HjCheckpointsSave(solver->checkpoints, HJ_PHASE_SOLVED, HjSolutionArchiveFigures, &solver->figures));
  const double fields_per_unknown = 1 + (double)problem->num_outputs / problem->num_unknowns;
  PetscCall(HjWatchAllowResult(watch, solver->checkpoints->num_snapshots * fields_per_unknown));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RecallFigures(HjSolver solver) {
  PetscFunctionBeginUser;
  solver->figures = *solver->method.solution;
  solver->method.solution = &solver->figures;
  PetscCall(HjCheckpointsLoad(solver->checkpoints, HjSolutionArchiveFigures, &solver->figures));
  // The outputs may have been corrected, and a later resume takes them from the checkpoint.
  if (strcmp(solver->record.problem, solver->checkpoints->found_record.problem) != 0)
    PetscCall(HjCheckpointsSave(solver->checkpoints, HJ_PHASE_SOLVED, HjSolutionArchiveFigures, &solver->figures));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The snapshots pass through the solver's own vector, so they take no more memory.
static PetscErrorCode FillResult(HjSolver solver) {
  PetscFunctionBeginUser;
  const HjSolution *solution = solver->method.solution;
  for (int snapshot = 0; snapshot < solver->checkpoints->num_snapshots; snapshot++) {
    PetscCall(HjCheckpointsLoadSnapshot(solver->checkpoints, snapshot, solution->grid, solution->unknowns));
    PetscCall(HjStoreWrite(solver->store, snapshot));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRestartSolve(HjSolver solver) {
  PetscFunctionBeginUser;
  HjCheckpoints checkpoints = solver->checkpoints;
  const bool was_solved = checkpoints->phase == HJ_PHASE_SOLVED;
  char path[PATH_MAX];
  if (solver->is_resumed && solver->settings.progress)
    PetscCall(PetscViewerASCIIPrintf(
        solver->settings.progress, "Continuing from %s%s\n",
        HjDirectoryGetPath(&checkpoints->directory, HJ_CHECKPOINT_FILE, checkpoints->current, path),
        was_solved ? ", which holds the finished solve" : ""));
  PetscCall(was_solved ? RecallFigures(solver) : SolveTheRest(solver));
  if (solver->store && !HjSolverIsStopped(solver)) PetscCall(FillResult(solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}
