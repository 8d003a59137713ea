// Defect correction: the first-order scheme, with its truncation error as a third-order one estimates it.
//
// The correction only changes the cost of a step, and never by so much that a step is free. So the scheme stays
// monotone, and has a solution where those of higher order have none that Newton's method can find.
#pragma once

#include "solvers/jacobian/level.h"

/// Give what the first-order residual of a first arrival should equal, judged from `state`. Collective.
PetscErrorCode HjFormDefect(HjLevel level, Vec state, Vec defect);
