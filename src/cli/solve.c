// hamjac solve: from a problem file to a result and a summary.
#include <sys/stat.h>

#include "failure.h"
#include "options.h"

typedef struct {
  const char *problem, *result;
  const char *summary; ///< NULL without -json.
  char default_result[PETSC_MAX_PATH_LEN];
} Paths;

static bool IsSameFile(const char *path, const char *other) {
  struct stat a, b;
  if (!path || !other) return false;
  if (stat(path, &a) != 0 || stat(other, &b) != 0) return strcmp(path, other) == 0;
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static PetscErrorCode RefuseClash(const char *option, const char *path, const char *what, const char *other) {
  PetscFunctionBeginUser;
  int is_same = IsSameFile(path, other);
  PetscCallMPI(MPI_Bcast(&is_same, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  if (is_same) PetscCall(FailureRefuse("writing %s would overwrite %s; give %s another name", path, what, option));
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadPaths(const Invocation *invocation, Paths *paths) {
  PetscFunctionBeginUser;
  paths->problem = invocation->files[0];
  PetscCall(OptionGetText("-o", &paths->result));
  PetscCall(OptionGetText("-json", &paths->summary));
  if (!paths->result) {
    const char *slash = strrchr(paths->problem, '/'), *name = slash ? slash + 1 : paths->problem;
    const char *dot = strrchr(name, '.');
    const int stem_length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    PetscCall(PetscSNPrintf(paths->default_result, sizeof paths->default_result, "%.*s.h5", stem_length, name));
    paths->result = paths->default_result;
  }
  PetscCall(RefuseClash("-o", paths->result, "the problem file", paths->problem));
  PetscCall(RefuseClash("-json", paths->summary, "the problem file", paths->problem));
  PetscCall(RefuseClash("-json", paths->summary, "the result", paths->result));
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadSettings(HjSolver solver) {
  PetscFunctionBeginUser;
  int points[MAX_COUNTS], order, snapshots, time_points = 0, count;
  PetscCall(OptionGetCounts("-points", MAX_COUNTS, points, &count));
  if (count) PetscCall(HjSolverSetPoints(solver, count, points));
  PetscCall(OptionGetCounts("-order", 1, &order, &count));
  if (count) PetscCall(HjSolverSetOrder(solver, order));
  PetscCall(OptionGetCounts("-snapshots", 1, &snapshots, &count));
  if (count) PetscCall(HjSolverSetSnapshots(solver, snapshots));

  PetscBool is_spacetime = PETSC_FALSE;
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-spacetime", &is_spacetime, NULL));
  PetscCall(OptionGetCounts("-time_points", 1, &time_points, &count));
  if (is_spacetime) PetscCall(HjSolverSetSpacetime(solver, time_points));
  else if (count) PetscCall(FailureRefuse("-time_points applies only with -spacetime; add that, or leave it out"));
  PetscCall(HjSolverSetProgress(solver, PETSC_VIEWER_STDOUT_WORLD));
  PetscFunctionReturn(0);
}

static PetscErrorCode Read(HjSolver solver, const Paths *paths) {
  PetscFunctionBeginUser;
  const char *parameters;
  PetscCall(OptionGetText("-set", &parameters));
  PetscCall(HjSolverReadProblem(solver, paths->problem, parameters));
  PetscCall(ReadSettings(solver));
  PetscFunctionReturn(0);
}

static PetscErrorCode SetResult(HjSolver solver, const Invocation *invocation, const Paths *paths) {
  PetscFunctionBeginUser;
  char *options;
  PetscCall(InvocationJoinOptions(invocation, &options));
  const PetscErrorCode code = HjSolverSetResult(solver, paths->result, options);
  PetscCall(PetscFree(options));
  PetscFunctionReturn(code);
}

static PetscErrorCode Solve(HjSolver solver, const Invocation *invocation, const Paths *paths) {
  PetscFunctionBeginUser;
  // Only now that the summary exists can two spellings of a new path be seen to be one file.
  PetscCall(RefuseClash("-json", paths->summary, "the result", paths->result));
  PetscCall(Read(solver, paths));
  PetscCall(HjSolverSetUp(solver));
  PetscCall(OptionsRefuseUnused(invocation, true));
  PetscCall(SetResult(solver, invocation, paths));
  PetscCall(HjSolverSolve(solver));
  PetscCall(OptionsRefuseUnused(invocation, false));
  PetscCall(HjSolverFinish(solver));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Result: %s\n", paths->result));
  PetscFunctionReturn(0);
}

static PetscErrorCode SolveAndSummarise(HjSolver solver, const Invocation *invocation, const Paths *paths) {
  PetscFunctionBeginUser;
  // The summary says "failed" from the start, so that an earlier "solved" cannot outlive even a run that is killed.
  if (paths->summary) PetscCall(HjSolverWriteSummary(solver, paths->summary));
  const PetscErrorCode code = Solve(solver, invocation, paths);
  if (paths->summary && (!code || FailureIsShared(code))) PetscCall(HjSolverWriteSummary(solver, paths->summary));
  PetscFunctionReturn(code);
}

static PetscErrorCode RunSolve(const Invocation *invocation) {
  PetscFunctionBeginUser;
  Paths paths;
  HjSolver solver;
  PetscCall(ReadPaths(invocation, &paths));
  PetscCall(HjSolverCreate(PETSC_COMM_WORLD, &solver));
  const PetscErrorCode code = SolveAndSummarise(solver, invocation, &paths);
  if (!code || FailureIsShared(code)) PetscCall(HjSolverDestroy(&solver));
  PetscFunctionReturn(code);
}

const Command solve_command = {
    .name = "solve",
    .help = "Solve a problem file. Numbers may be constant formulas, such as 2^7+1.",
    .file_names = {"PROBLEM"},
    .options =
        {
            {"-o", OPTION_PATH, "RESULT.h5", "the result (default: the problem's name with .h5, in this folder)"},
            {"-points", OPTION_FORMULAS, "N[,N2,...]", "nodes along every coordinate, or along each"},
            {"-set", OPTION_LIST, "a=1,b=2", "change parameters; may be repeated"},
            {"-order", OPTION_FORMULAS, "1|3|5", "the order of the scheme (default: 5)"},
            {"-snapshots", OPTION_FORMULAS, "N", "evenly spaced times to store besides the start (default: 1)"},
            {"-spacetime", OPTION_FLAG, "", "solve the whole time interval at once, with t as an axis of the grid"},
            {"-time_points", OPTION_FORMULAS, "N", "nodes along t, with -spacetime"},
            {"-json", OPTION_PATH, "FILE", "write a summary for scripts"},
        },
    .petsc_help =
        "PETSc's options apply too: -ts_type TYPE, -ts_dt STEP, -snes_monitor, -log_view, -options_file FILE, ...",
    .run = RunSolve,
};
