// Memory for arrays of the size of a grid.
#pragma once

#include "base/compat.h"

/// Allocate zeros that take no memory or time until they are touched, which many of a Krylov method's vectors never
/// are. Release with HjLargeFree().
PetscErrorCode HjLargeAllocate(size_t bytes, void *pointer);

/// Release the array whose pointer is at `pointer`, and clear that.
PetscErrorCode HjLargeFree(void *pointer);
