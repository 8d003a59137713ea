// A run described for its checkpoints and its result, and set up again from that description.
#pragma once

#include "checkpoint/record.h"
#include "solvers/solution.h"

/// "a=1,b=0.5", with every value exact. Release with PetscFree().
PetscErrorCode HjListParameters(HjProblem problem, char **list);

/// Fill the parts of a record that decide the answer: the problem, the settings, and PETSc's options as they stand.
PetscErrorCode HjRecordDescribe(HjProblem problem, const HjSettings *settings, HjRecord *record);

/// The reverse. It adds to PETSc's options those of the record that are not there. `container` holds the
/// problem's fields, if it has any. Collective.
PetscErrorCode HjRecordApply(MPI_Comm comm, const HjRecord *record, const char *container, HjProblem *problem,
                             HjSettings *settings);
