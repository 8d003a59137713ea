// What each operation computes. kernel/functions.h gives the same values on vectors.
#pragma once

#include "formula/graph.h"

/// Apply an operation of at least one operand at `count` points. It reads only the operands that it has.
void HjOpApply(HjOp op, int count, const double *a, const double *b, const double *c, double *restrict result);
