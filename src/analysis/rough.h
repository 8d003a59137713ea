// Interpolation along a line of nodes whose values may have a kink, or be infinite where no path arrives.
#pragma once

#include <stdbool.h>

typedef struct {
  double value, slope;
} HjTangent;

/// Whether one polynomial through `values[count]` would ring. Fewer than five values show no kink.
bool HjIsRough(int count, const double values[]);

/// That polynomial where it is smooth. Otherwise one through the nodes on the point's own side of the kink, or through
/// the finite ones, which reaches up to the first that is not. Beyond, the value is theirs and the slope NaN.
/// `nodes[count]` may increase or decrease, and `count` is at most HJ_MAX_STENCIL_WIDTH.
HjTangent HjInterpolateRough(int count, const double nodes[], const double values[], double x);
