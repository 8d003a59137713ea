// Memory for arrays of the size of a grid.
#pragma once

#include "base/compat.h"

/// Allocate zeros on huge pages where the system has them: a solve touches each array only a few times, so that faults
/// on small pages would cost more than its arithmetic. Release with HjLargeFree().
PetscErrorCode HjLargeAllocate(size_t bytes, void *pointer);

/// Release the array whose pointer is at `pointer`, and clear that.
PetscErrorCode HjLargeFree(void *pointer);
