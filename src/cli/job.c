#include "job.h"

#include <sys/stat.h>

#include "failure.h"
#include "options.h"

const char *JobNameAfter(const char *source, const char *ending, char path[PETSC_MAX_PATH_LEN]) {
  const char *slash = strrchr(source, '/'), *name = slash ? slash + 1 : source, *dot = strrchr(name, '.');
  const int stem_length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
  (void)snprintf(path, PETSC_MAX_PATH_LEN, "%.*s%s", stem_length, name, ending);
  return path;
}

static bool IsSameFile(const char *path, const char *other) {
  struct stat a, b;
  if (!path || !other) return false;
  if (stat(path, &a) != 0 || stat(other, &b) != 0) return strcmp(path, other) == 0;
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

PetscErrorCode JobRefuseClash(const char *option, const char *path, const char *what, const char *other) {
  PetscFunctionBeginUser;
  int is_same = IsSameFile(path, other);
  PetscCallMPI(MPI_Bcast(&is_same, 1, MPI_INT, 0, PETSC_COMM_WORLD));
  if (is_same) PetscCall(FailureRefuse("writing %s would overwrite %s; give %s another name", path, what, option));
  PetscFunctionReturn(0);
}

PetscErrorCode JobRefuseSummaryOnResult(const char *summary, const char *result) {
  PetscFunctionBeginUser;
  if (!result) PetscFunctionReturn(0);
  char companions[HJ_NUM_COMPANIONS][PETSC_MAX_PATH_LEN];
  HjResultGetCompanions(result, companions);
  PetscCall(JobRefuseClash("-json", summary, "the result", result));
  for (int i = 0; i < HJ_NUM_COMPANIONS; i++)
    PetscCall(JobRefuseClash("-json", summary, "the result's XDMF file", companions[i]));
  PetscFunctionReturn(0);
}

static HjSolver abandoned_solver;
static HjStudy abandoned_study;

void JobAbandonStudy(HjStudy study) { abandoned_study = study; }

PetscErrorCode JobRelease(void) {
  PetscCall(HjStudyDestroy(&abandoned_study));
  return HjSolverDestroy(&abandoned_solver);
}

PetscErrorCode JobWithSolver(JobFn *work, const Invocation *invocation) {
  PetscFunctionBeginUser;
  HjSolver solver;
  PetscCall(HjSolverCreate(PETSC_COMM_WORLD, &solver));
  const PetscErrorCode code = work(solver, invocation);
  if (!code || HjErrorIsShared(code)) PetscCall(HjSolverDestroy(&solver));
  abandoned_solver = solver;
  PetscFunctionReturn(code);
}

static PetscErrorCode Solve(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  PetscCall(HjSolverSetProgress(solver, PETSC_VIEWER_STDOUT_WORLD));
  PetscCall(HjSolverSetUp(solver));
  PetscCall(OptionsRefuseIdle(invocation, solver));
  PetscCall(OptionsRefuseUnused(invocation, BEFORE_SOLVE));
  PetscCall(HjSolverSolve(solver));
  if (HjSolverIsStopped(solver)) {
    FailureNoteStop();
    PetscFunctionReturn(0);
  }
  // A part of a solve need not meet every inner solver.
  if (!HjSolverIsResumed(solver)) PetscCall(OptionsRefuseUnused(invocation, AFTER_WORK));
  PetscCall(HjSolverFinish(solver));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Result: %s\n", HjSolverGetResult(solver)));
  PetscFunctionReturn(0);
}

static PetscErrorCode SolveWithSummary(HjSolver solver, const Invocation *invocation, const char *summary) {
  PetscFunctionBeginUser;
  // The summary says "failed" from the start, so that an earlier "solved" cannot outlive even a run that is killed.
  if (summary) PetscCall(HjSolverWriteSummary(solver, summary));
  // Only now that the summary exists can two spellings of a new path be seen to be one file.
  PetscCall(JobRefuseSummaryOnResult(summary, HjSolverGetResult(solver)));
  PetscCall(Solve(solver, invocation));
  PetscFunctionReturn(0);
}

PetscErrorCode JobRun(JobFn *prepare, HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  const char *summary;
  PetscCall(OptionGetText("-json", &summary));
  PetscErrorCode code = prepare(solver, invocation);
  if (!code || HjErrorIsShared(code)) PetscCall(JobRefuseSummaryOnResult(summary, HjSolverGetResult(solver)));
  if (!code) code = SolveWithSummary(solver, invocation, summary);
  if (summary && (!code || HjErrorIsShared(code))) PetscCall(HjSolverWriteSummary(solver, summary));
  PetscFunctionReturn(code);
}
