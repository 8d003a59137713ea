// hamjac probe: the values of a result at given points.
#include "options.h"

static PetscErrorCode RunProbe(const Invocation *invocation) {
  PetscFunctionBeginUser;
  PetscCall(OptionsRefuseUnused(invocation, AFTER_WORK));
  PetscCall(HjProbeResult(PETSC_COMM_WORLD, invocation->files[0], invocation->files[1], stdout, stderr));
  PetscFunctionReturn(0);
}

const Command probe_command = {
    .name = "probe",
    .help = "Print the solution and its outputs as CSV, at the points of a table with a column per coordinate.",
    .file_names = {"RESULT.h5", "POINTS.csv"},
    .run = RunProbe,
};
