// Small additions to PETSc's options and logging.
#pragma once

#include <stdbool.h>

#include "base/compat.h"

/// Whether any of `names`, which end with NULL, is given. `prefix` may be NULL.
PetscErrorCode HjHasAnyOption(const char *prefix, const char *const names[], bool *has_any);

/// Enter the -log_view stage of this name. Leave it with PetscLogStagePop().
PetscErrorCode HjPushStage(const char *name);
