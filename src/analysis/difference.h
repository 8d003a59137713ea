// Whether a run is the one that wrote a checkpoint.
#pragma once

#include "io/record.h"

/// Name in `difference[HJ_MESSAGE_SIZE]` the first thing that would change the answer, as in "-order is 3 here and 5 in
/// the checkpoint", or leave it empty. The comments, layout and description of a problem file do not count. Collective.
PetscErrorCode HjFindDifference(MPI_Comm comm, const HjRecord *here, const HjRecord *checkpoint, char difference[]);
