// How sharply a solution bends.
#pragma once

#include "solvers/evolution/rate.h"

/// Of the magnitudes of undivided fourth differences, for the axis and the unknown where each is greatest.
typedef struct {
  double largest, mean;
} HjRoughness;

/// Differences that would cross a face are left out. Collective.
PetscErrorCode HjRoughnessMeasure(HjRate rate, Vec state, HjRoughness *roughness);
