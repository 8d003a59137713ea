// How sharply a scalar solution bends.
#pragma once

#include "solvers/evolution/rate.h"

/// The largest undivided fourth difference of a state along any axis, of those that cross no face. Collective.
PetscErrorCode HjRoughnessMeasure(HjRate rate, Vec state, double *roughness);
