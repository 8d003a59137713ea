// hamjac resume: from a checkpoint directory to a result and a summary.
#include "interrupt.h"
#include "job.h"
#include "options.h"
#include "settings.h"

static PetscErrorCode Prepare(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  const char *result;
  HjSchedule schedule;
  InterruptListen(true);
  PetscCall(OptionGetText("-o", &result));
  if (result) PetscCall(HjSolverSetResult(solver, result, NULL));
  PetscCall(SettingsReadSchedule(true, &schedule));
  PetscCall(HjSolverReadCheckpoint(solver, invocation->files[0], stderr));
  PetscCall(HjSolverSetSchedule(solver, &schedule));
  PetscFunctionReturn(0);
}

static PetscErrorCode Resume(HjSolver solver, const Invocation *invocation) {
  return JobRun(Prepare, solver, invocation);
}

static PetscErrorCode RunResume(const Invocation *invocation) { return JobWithSolver(Resume, invocation); }

const Command resume_command = {
    .name = "resume",
    .help = "Continue a solve from the newest sound checkpoint in its directory, on any number of ranks.",
    .file_names = {"DIR"},
    .options =
        {
            {"-o", OPTION_PATH, "RESULT.h5", "the result (default: where the run was to put it)"},
            SUMMARY_OPTION,
            SCHEDULE_OPTIONS,
        },
    .petsc_help = "PETSc's monitors and viewers apply too. Its solver options come from the checkpoint.",
    .run = RunResume,
};
