// The shape of S at a point source.
#pragma once

#include "problem/problem.h"

/// At `point`, S rises from `value` like the square root of a quadratic form, plus `tilt` times the way from there.
typedef struct {
  double point[HJ_MAX_COORDINATES], value, tilt[HJ_MAX_COORDINATES];
} HjSourceCone;

/// That holds where the gradients that solve the equation at the source form an ellipsoid, as with any quadratic
/// Hamiltonian or a boat in a current. The tilt is its centre, or zero if they enclose no finite set around zero.
HjSourceCone HjSourceGetCone(HjProblem problem, const HjArrivalSource *source);
