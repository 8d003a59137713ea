// The C source of a kernel. It holds no name from the user and no value of a parameter.
#pragma once

#include "kernel/hoist.h"

/// Give the whole translation unit, and what it expects in its tables. Release with free() and HjHoistedDestroy().
PetscErrorCode HjEmit(HjGraph graph, const HjKernelRecipe *recipe, char **source, HjHoisted *hoisted);
