// From a guess, or from nothing, to the solution on one level, by a sequence of Newton solves.
//
// From a smooth guess this is one Newton step. Otherwise, or if that fails, the
// first-order scheme is solved first, which converges from far away and, in a scalar problem, to the viscosity
// solution. All calls are collective.
#pragma once

#include "solvers/steady/hierarchy.h"
#include "solvers/steady/newton.h"

typedef struct HjStrategy_ *HjStrategy;

typedef struct {
  bool is_stopped;
  HjQuality quality;
  bool is_faint;          ///< Its kinks are so few and slight that it serves as a smooth guess.
  double marked_share;    ///< Of all nodes and axes, those marked as kinks.
  double algebraic_error; ///< See HjNewtonGetError().
} HjOutcome;

/// `newton` must be set to the level. The arguments must outlive it. Release with HjStrategyDestroy().
PetscErrorCode HjStrategyCreate(HjLevel level, HjNewton newton, const HjGuess *guess, Vec state, HjStrategy *strategy);
PetscErrorCode HjStrategyDestroy(HjStrategy *strategy);

/// Save it from within a Newton solve, or load it before HjStrategyRun().
PetscErrorCode HjStrategyArchive(HjStrategy strategy, HjArchive archive);

/// `is_strict` makes the solves converge further, for a study of the error.
PetscErrorCode HjStrategyRun(HjStrategy strategy, bool is_strict, HjOutcome *outcome);
