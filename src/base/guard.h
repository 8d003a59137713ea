// What surrounds a public call, so that it ends alike on all ranks and never ends the process.
//
// A rank that is out of memory (base/allocate.h) computes nonsense, and may take another path than the rest. So all
// meetings of a call are one and the same collective, and any matches any other: HjErrorShare(), HjRequireMemory(),
// and the end of the call. One of them must stand between a decision by formulas and a collective that depends on it.
#pragma once

#include "base/compat.h"

/// Run `work`, an expression that gives an error code, and raise its first error once. Collective.
#define HjGuard(comm, work) (HjGuardEnter(comm), HjGuardLeave(work))
void HjGuardEnter(MPI_Comm comm);
PetscErrorCode HjGuardLeave(PetscErrorCode status);

/// Replace `*number`, which is not negative, by the least of all ranks. Fail on all if any is out of memory.
PetscErrorCode HjMeet(MPI_Comm comm, int *number);

static inline PetscErrorCode HjRequireMemory(MPI_Comm comm) { return HjMeet(comm, &(int){0}); }
