// hamjac converge: from a problem file to the tables and the figure of a convergence study.
#include "failure.h"
#include "job.h"
#include "options.h"
#include "settings.h"

#define DEFAULT_FOLDER "convergence"
#define DEFAULT_LEVELS 3

static PetscErrorCode RefuseClashes(const char *problem, const char *folder, const char *summary) {
  PetscFunctionBeginUser;
  PetscCall(JobRefuseClash("-json", summary, "the problem file", problem));
  for (const char *const *name = HjStudyGetFileNames(); *name; name++) {
    char path[PETSC_MAX_PATH_LEN];
    PetscCall(PetscSNPrintf(path, sizeof path, "%s/%s", folder, *name));
    PetscCall(JobRefuseClash("-json", summary, "a file of the study", path));
  }
  PetscFunctionReturn(0);
}

static PetscErrorCode Run(HjStudy study, const Invocation *invocation, const char *folder, const char *summary) {
  PetscFunctionBeginUser;
  const char *excluded;
  PetscCall(OptionGetText("-exclude", &excluded));
  if (excluded) PetscCall(HjStudyExclude(study, excluded));
  PetscCall(HjStudySetFolder(study, folder));
  PetscCall(HjStudySetUp(study));
  PetscCall(OptionsRefuseUnused(invocation, BEFORE_SOLVE));
  // The summary may lie in the folder, which exists only now. It says "failed" until the study has ended.
  if (summary) PetscCall(HjStudyWriteSummary(study, summary));
  PetscCall(RefuseClashes(invocation->files[0], folder, summary));
  PetscCall(HjStudyRun(study));
  PetscCall(OptionsRefuseUnused(invocation, AFTER_WORK));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "Tables and figure: %s\n", folder));
  PetscFunctionReturn(0);
}

static PetscErrorCode Converge(HjSolver solver, const Invocation *invocation) {
  PetscFunctionBeginUser;
  const char *folder, *summary;
  int levels = DEFAULT_LEVELS, count;
  PetscCall(OptionGetText("-o", &folder));
  PetscCall(OptionGetText("-json", &summary));
  PetscCall(OptionGetCounts("-levels", 1, &levels, &count));
  if (!folder) folder = DEFAULT_FOLDER;
  PetscCall(RefuseClashes(invocation->files[0], folder, summary));
  PetscCall(HjSolverSetProgress(solver, PETSC_VIEWER_STDOUT_WORLD));

  HjStudy study = NULL;
  PetscErrorCode code = SettingsReadProblem(solver, invocation->files[0]);
  if (!code) code = OptionsRefuseIdle(invocation, solver);
  if (!code) code = HjStudyCreate(solver, levels, &study);
  if (!code) code = Run(study, invocation, folder, summary);
  if (code && !HjErrorIsShared(code)) {
    JobAbandonStudy(study);
    PetscFunctionReturn(code);
  }
  PetscErrorCode writing = 0;
  if (summary) writing = study ? HjStudyWriteSummary(study, summary) : HjSolverWriteSummary(solver, summary);
  PetscCall(HjStudyDestroy(&study));
  PetscFunctionReturn(code ? code : writing);
}

static PetscErrorCode RunConverge(const Invocation *invocation) { return JobWithSolver(Converge, invocation); }

const Command converge_command = {
    .name = "converge",
    .help = "Solve on ever finer grids, and tabulate and draw the errors and their orders.",
    .file_names = {"PROBLEM"},
    .options =
        {
            {"-levels", OPTION_FORMULAS, "L",
             "the number of grids, each with half the spacings of the last (default: 3)"},
            {"-o", OPTION_PATH, "DIR", "the folder for the tables and the figure (default: " DEFAULT_FOLDER ")"},
            {"-exclude", OPTION_LIST, "FORMULA",
             "leave a set out of the norms, such as 'abs(x) < 0.1'; may be repeated"},
            GRID_OPTIONS,
            SUMMARY_OPTION,
        },
    .petsc_help = "-points and -time_points give the coarsest grid. PETSc's options apply too, but for its tolerances.",
    .run = RunConverge,
};
