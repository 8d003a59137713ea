// hamjac check: the algebroid of a problem, and its geometry.
#include "job.h"
#include "options.h"
#include "settings.h"

// Nothing that is written may be something that is read, or something else that is written.
static PetscErrorCode RefuseClashes(const char *problem, const HjCheckRequest *request) {
  PetscFunctionBeginUser;
  const struct {
    const char *option, *what, *path;
  } files[] = {{NULL, "the problem", problem},
               {NULL, "the reduced problem", request->reduced},
               {"-o", "the fields", request->fields},
               {"-carry", "the carried solution", request->carried},
               {"-json", "the summary", request->summary}};
  for (size_t i = 0; i < sizeof files / sizeof *files; i++)
    for (size_t k = 0; k < i && files[i].option; k++)
      PetscCall(JobRefuseClash(files[i].option, files[i].path, files[k].what, files[k].path));
  PetscCall(JobRefuseSummaryOnResult(request->summary, request->fields));
  PetscCall(JobRefuseSummaryOnResult(request->summary, request->carried));
  PetscFunctionReturn(0);
}

static PetscErrorCode RunCheck(const Invocation *invocation) {
  PetscFunctionBeginUser;
  int points[MAX_COUNTS];
  HjCheckRequest request = {.points = points, .report = PETSC_VIEWER_STDOUT_WORLD};
  PetscCall(OptionGetText("-set", &request.parameters));
  PetscCall(OptionGetCounts("-points", MAX_COUNTS, points, &request.num_points));
  PetscCall(OptionGetText("-at", &request.at));
  PetscCall(OptionGetText("-o", &request.fields));
  PetscCall(OptionGetText("-json", &request.summary));
  PetscCall(OptionGetText("-reduced", &request.reduced));
  PetscCall(OptionGetText("-carry", &request.carried));
  PetscCall(OptionsRefuseUnused(invocation, BEFORE_SOLVE));
  PetscCall(RefuseClashes(invocation->files[0], &request));
  char *options;
  PetscCall(InvocationJoinOptions(invocation, &options));
  request.options = options;
  const PetscErrorCode code = HjCheckProblem(PETSC_COMM_WORLD, invocation->files[0], &request, NULL);
  PetscCall(PetscFree(options));
  PetscFunctionReturn(code);
}

const Command check_command = {
    .name = "check",
    .help = "Derive a system's algebroid, and decide: Lie, bracket generating, invariant measure, Hamiltonizable.",
    .file_names = {"PROBLEM"},
    .options =
        {
            {"-at", OPTION_LIST, "x=0,y=1", "give numbers at this point; it may have t, and momenta or velocities"},
            {"-set", OPTION_LIST, "a=1,b=2", "change parameters; may be repeated"},
            {"-points", OPTION_FORMULAS, "N[,N2,...]", "the grid that refinement must reach"},
            {"-o", OPTION_PATH, "FIELDS.h5", "store the density, the obstruction and the conformal factor"},
            SUMMARY_OPTION,
            {"-reduced", OPTION_PATH, "PROBLEM", "verify that the map to this system is a Hamiltonian morphism"},
            {"-carry", OPTION_PATH, "RESULT.h5", "with a result as one of the two problems, store it for the other"},
        },
    .petsc_help = "PETSc's options apply to the least-squares solves: -ksp_monitor, -pc_type gamg, -log_view, ...",
    .run = RunCheck,
};
