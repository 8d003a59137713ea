// From a guess, or from nothing, to the solution on one level.
#pragma once

#include "solvers/newton.h"

typedef enum {
  HJ_QUALITY_NONE,        ///< No solution was found.
  HJ_QUALITY_FIRST_ORDER, ///< Only the first-order scheme converged, though a higher order is asked for.
  HJ_QUALITY_KINKED,      ///< Solved, with a lower order at kinks.
  HJ_QUALITY_SMOOTH,      ///< Solved.
} HjQuality;

/// Solve on the level that `newton` is set to. `guess` is the next coarser level's solution, and `quality` comes in as
/// that solution's and goes out as this one's. Collective.
///
/// From a smooth guess this is one Newton step. Otherwise, or if that fails, the first-order scheme is solved first,
/// which converges from far away and, in a scalar problem, to the viscosity solution.
PetscErrorCode HjLevelSolve(HjLevel level, HjNewton newton, Vec guess, Vec state, HjQuality *quality);
