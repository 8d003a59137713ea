// A running bound on rounding errors, in units of the machine precision. It is the scale against which a value is small
// or not, whatever units the user has chosen.
#pragma once

#include "formula/graph.h"

enum { HJ_BLOCK = 120 }; ///< Points that are evaluated together: it hides the dispatch, and fits the first-level cache.

typedef struct {
  const double *values, *bounds;
} HjRounded;

/// The `bounds[count]` of the `values[count]` that an operation gave: their own size, and what they inherit from
/// `operands[3]`. `count` is at most HJ_BLOCK.
void HjOpBound(HjOp op, int count, const HjRounded operands[], const double values[], double *restrict bounds);
