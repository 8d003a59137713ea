// What the compiled kernel for stepping in time exports.
#pragma once

#include "solvers/stencils/block.h"

/// out = state_weight state + base_weight (base - state) + rate_weight (the rate of change at the state).
typedef struct {
  double base_weight, state_weight, rate_weight;
  const double *base; ///< NULL to leave it out.
  double *out;
  bool is_last; ///< Of a step: then `base` must be the state at its start.
} HjStage;

/// In a last stage: half the difference from the embedded second-order solution, which is 2 state - base.
#define HJ_EMBEDDED_ERROR(base, state, out) (0.5 * (((out) - (state)) - ((state) - (base))))

/// What a stage saw on this rank.
typedef struct {
  // Greatest values.
  double frequency;              ///< The sum over the axes of speed over spacing, with a share of the friction.
  double even_frequency;         ///< The same with the mean spacing of each stretched axis.
  double inflow[HJ_MAX_AXES][2]; ///< The speed over the spacing through a face, where no data binds.
  double is_not_finite;
  double greatest, least_negated; ///< In a last stage, like what follows: of `out`.
  double error[HJ_MAX_RANK];      ///< The embedded estimate, per unknown.
  double size[HJ_MAX_RANK];       ///< Of each unknown, or of its change in ten such steps.

  double summed_error;
} HjStageReport;

typedef struct {
  void (*stage)(const HjBlock *block, const HjView *state, const HjStage *stage, HjStageReport *report);

  /// Copy the state, kept between a scalar problem's bounds.
  void (*bound)(const HjBlock *block, const HjView *state, double out[]);
} HjEvolutionKernel;
