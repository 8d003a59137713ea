// From a guess, or from nothing, to the solution on one level.
#pragma once

#include "solvers/steady/hierarchy.h"
#include "solvers/steady/newton.h"

typedef struct {
  HjQuality quality;
  double marked_share; ///< Of all nodes and axes, those marked as kinks.
} HjOutcome;

/// Solve on the level that `newton` is set to. Collective.
///
/// From a smooth guess this is one Newton step. Otherwise, or if that fails, the first-order scheme is solved first,
/// which converges from far away and, in a scalar problem, to the viscosity solution.
PetscErrorCode HjLevelSolve(HjLevel level, HjNewton newton, const HjGuess *guess, Vec state, HjOutcome *outcome);
