// hamjac trace: motions and optimal paths.
#include "failure.h"
#include "options.h"

static PetscErrorCode RunTrace(const Invocation *invocation) {
  PetscFunctionBeginUser;
  const char *from, *to;
  PetscCall(OptionGetText("-from", &from));
  PetscCall(OptionGetText("-to", &to));
  if (from && to) PetscCall(FailureRefuse("-from and -to exclude each other; give one end of the path"));
  if (!from && !to) PetscCall(FailureRefuse("trace needs a start; add -from x=0,y=1 or -from STARTS.csv"));

  int count;
  bool has_diagnostics;
  PetscCall(OptionGetFlag("-diagnostics", &has_diagnostics));
  HjTraceOptions options = {.starts = from ? from : to, .is_reversed = !from, .has_diagnostics = has_diagnostics};
  PetscCall(OptionGetText("-until", &options.until));
  PetscCall(OptionGetText("-set", &options.parameters));
  PetscCall(OptionGetCounts("-samples", 1, &options.samples, &count));
  PetscCall(OptionsRefuseUnused(invocation, BEFORE_SET_UP));
  PetscCall(HjTrace(PETSC_COMM_WORLD, invocation->files[0], &options, stdout, stderr));
  PetscCall(OptionsRefuseUnused(invocation, AFTER_WORK));
  PetscFunctionReturn(0);
}

const Command trace_command = {
    .name = "trace",
    .help = "Print as CSV the motions or optimal paths of a result, or solve a problem's Hamilton's equations.",
    .file_names = {"RESULT.h5|PROBLEM"},
    .options =
        {
            {"-from", OPTION_LIST, "x=0,y=1|STARTS.csv", "the start; with a problem, also every free p_a or v_a"},
            {"-to", OPTION_LIST, "x=0,y=1|ENDS.csv", "in place of -from: the path of a result that ends there"},
            {"-until", OPTION_FORMULAS, "T", "the last time (default: the other end of the range, or the source)"},
            {"-samples", OPTION_FORMULAS, "N", "evenly spaced rows after the first (default: 100)"},
            {"-set", OPTION_LIST, "a=1,b=2", "change parameters of a problem; may be repeated"},
            {"-diagnostics", OPTION_FLAG, "", "add the columns dissipation, work and drift"},
        },
    .petsc_help = "PETSc's options apply too: -ts_rtol TOLERANCE, -ts_rk_type TYPE, -ts_adapt_dt_max STEP, ...",
    .run = RunTrace,
};
