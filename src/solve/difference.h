// Whether a run is the one that wrote a checkpoint.
#pragma once

#include "checkpoint/record.h"

/// Name in `difference[HJ_MESSAGE_SIZE]` the first thing that would change the answer, as in "-order is 3 here and 5 in
/// the checkpoint", or leave it empty. The comments, layout, description and outputs of a problem file do not count.
/// `is_given_option` tells whether that thing is an option of PETSc's that `here` has. Collective.
PetscErrorCode HjFindDifference(MPI_Comm comm, const HjRecord *here, const HjRecord *checkpoint, char difference[],
                                bool *is_given_option);
