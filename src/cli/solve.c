// hamjac solve: from a problem file to a result and a summary.
#include "failure.h"
#include "interrupt.h"
#include "job.h"
#include "options.h"
#include "settings.h"

static PetscErrorCode SetResult(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  const char *problem = invocation->files[0], *result, *summary, *guess;
  char default_result[PETSC_MAX_PATH_LEN], *options;
  PetscCall(OptionGetText("-o", &result));
  PetscCall(OptionGetText("-json", &summary));
  PetscCall(OptionGetText("-guess", &guess));
  const char *ending = strrchr(problem, '.');
  if (!result && ending && strcmp(ending, ".h5") == 0)
    PetscCall(FailureRefuse("%s is named like a result, but solve takes a problem file", problem));
  if (!result) result = JobNameAfter(problem, ".h5", default_result);
  PetscCall(JobRefuseClash("-o", result, "the problem file", problem));
  PetscCall(JobRefuseClash("-json", summary, "the problem file", problem));
  PetscCall(JobRefuseClash("-json", summary, "the guess", guess));
  PetscCall(InvocationJoinOptions(invocation, &options));
  PetscCall(HjSolverSetResult(solver, result, options));
  PetscCall(PetscFree(options));
  if (guess) PetscCall(HjSolverSetGuess(solver, guess));
  PetscFunctionReturn(0);
}

static PetscErrorCode Prepare(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  const char *directory;
  HjSchedule schedule;
  PetscCall(OptionGetText("-checkpoint", &directory));
  InterruptListen(directory != NULL);
  PetscCall(SettingsReadSchedule(directory != NULL, &schedule));
  PetscCall(SettingsReadProblem(solver, invocation->files[0]));
  if (!directory) PetscFunctionReturn(0);
  PetscCall(HjSolverSetCheckpoints(solver, directory, stderr));
  PetscCall(HjSolverSetSchedule(solver, &schedule));
  PetscFunctionReturn(0);
}

// It takes every option of the real run, and changes no file.
static PetscErrorCode PrintPlan(HjSolver solver, const Invocation *invocation, int ranks) {
  PetscFunctionBeginUser;
  const char *directory;
  HjSchedule schedule;
  PetscCall(OptionGetText("-checkpoint", &directory));
  PetscCall(SettingsReadSchedule(directory != NULL, &schedule));
  PetscCall(SettingsReadProblem(solver, invocation->files[0]));
  PetscCall(OptionsRefuseIdle(invocation, solver));
  PetscCall(OptionsRefuseUnused(invocation, BEFORE_SET_UP));
  PetscCall(HjSolverPrintPlan(solver, ranks, PETSC_VIEWER_STDOUT_WORLD));
  PetscFunctionReturn(0);
}

static PetscErrorCode Solve(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  bool is_dry;
  int ranks = 0, count;
  PetscCall(OptionGetFlag("-dry_run", &is_dry));
  PetscCall(OptionGetCounts("-ranks", 1, &ranks, &count));
  if (ranks && !is_dry)
    PetscCall(FailureRefuse("-ranks applies only with -dry_run; a solve takes its ranks from mpirun -n"));
  PetscCall(SetResult(solver, invocation));
  PetscCall(is_dry ? PrintPlan(solver, invocation, ranks) : JobRun(Prepare, solver, invocation));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunSolve(const Invocation *invocation) { return JobWithSolver(Solve, invocation); }

const Command solve_command = {
    .name = "solve",
    .help = "Solve a problem file. Numbers may be constant formulas, such as 2^7+1.",
    .file_names = {"PROBLEM"},
    .options =
        {
            {"-o", OPTION_PATH, "RESULT.h5", "the result (default: the problem's name with .h5, in this folder)"},
            PROBLEM_OPTIONS,
            {"-guess", OPTION_PATH, "RESULT.h5", "start a steady solve from a result for other points or parameters"},
            SUMMARY_OPTION,
            {"-dry_run", OPTION_FLAG, "", "print the decomposition, the memory and the size of the files, and end"},
            {"-ranks", OPTION_FORMULAS, "N", "the number of ranks that -dry_run plans for"},
            {"-checkpoint", OPTION_PATH, "DIR", "keep checkpoints there, and continue from the one it holds"},
            SCHEDULE_OPTIONS,
        },
    .petsc_help =
        "PETSc's options apply too: -ts_type TYPE, -ts_dt STEP, -snes_monitor, -log_view, -options_file FILE, ...",
    .run = RunSolve,
};
