// What follows at once from a problem's formulas.
#pragma once

#include "problem/problem.h"

/// Whether S is kept above or below a bound.
bool HjProblemHasBounds(HjProblem problem);

/// Whether the equation itself uses t, whatever its data does.
bool HjProblemVariesInTime(HjProblem problem);

/// Whether a formula uses an unknown. The gradient of S does not count.
bool HjProblemUsesUnknowns(HjProblem problem, HjFormula formula);

/// The velocity of the characteristics along a coordinate: a section's flow, or the derivative of H by that slope.
HjFormula HjProblemGetVelocity(HjProblem problem, int coordinate);

/// A value of a coordinate, moved into its range if that is periodic.
static inline double HjCoordinateWrap(const HjCoordinate *coordinate, double x) {
  if (!coordinate->is_periodic || (x >= coordinate->lower && x < coordinate->upper)) return x;
  const double period = coordinate->upper - coordinate->lower;
  return x - period * floor((x - coordinate->lower) / period);
}
