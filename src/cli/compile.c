// hamjac compile: the kernels of a solve, put into the cache for machines without a compiler.
#include "job.h"
#include "options.h"
#include "settings.h"

static PetscErrorCode Compile(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  PetscCall(SettingsReadProblem(solver, invocation->files[0]));
  PetscCall(HjSolverCompile(solver));
  PetscCall(OptionsRefuseUnused(invocation, BEFORE_SOLVE));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "The kernels of %s are in the cache\n", invocation->files[0]));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunCompile(const Invocation *invocation) { return JobWithSolver(Compile, invocation); }

const Command compile_command = {
    .name = "compile",
    .help = "Fill the kernel cache for a solve with the same options, so that it needs no compiler.",
    .file_names = {"PROBLEM"},
    .options = {PROBLEM_OPTIONS},
    .petsc_help = "Give the solve's -ts_type too.",
    .run = RunCompile,
};
