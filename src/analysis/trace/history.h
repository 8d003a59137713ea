// The accepted states of a path that runs backward for a time not known beforehand, and the states between them.
#pragma once

#include "analysis/trace/dynamics.h"

/// Zeros, but for `dynamics`, make an empty one. Release with HjHistoryDestroy().
typedef struct {
  const HjDynamics *dynamics;
  size_t count, capacity;
  double *points; ///< Shape [count][2][size]: a state and its rates.
} HjHistory;

PetscErrorCode HjHistoryAppend(HjHistory *history, const double state[], const double rates[]);
PetscErrorCode HjHistoryDestroy(HjHistory *history);

/// The `state[size]` at a time. The history must not be empty.
void HjHistoryInterpolate(const HjHistory *history, double time, double state[]);
