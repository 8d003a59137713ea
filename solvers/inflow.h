// The normal slope of the solution where data binds, from the equation itself (an inverse Lax-Wendroff closure).
//
// A node that holds data has no use for its equation, which therefore gives the derivative across the face from those
// of the data along it. Ghost nodes extrapolated with that slope are as stable as exact ones. Without it errors grow at
// the face, and oblique flow loses its order.
#pragma once

#include "solvers/level.h"

/// Fill `level->inflow`, given a state near the solution. That picks the root of a scalar equation, and shows where the
/// grid does not resolve the slope, as next to a point where the flow is tangent. Collective.
PetscErrorCode HjLevelFindInflowSlopes(HjLevel level, Vec state);
