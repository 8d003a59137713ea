// Bounds on a formula over a box, as formulas in its corners. Unlike those of interval.h they exist for every operation
// and are as tight as plain interval arithmetic gets, but they may jump or be infinite.
#pragma once

#include "formula/graph.h"

typedef struct {
  HjFormula low, high;
} HjRange;

/// The range of one node, given those of its `operands[3]`.
HjRange HjRangeApply(HjGraph graph, HjNode node, const HjRange operands[]);

/// What `formula` stays within while each of `variables[count]` stays within its range. A bound is NaN where the
/// formula may be.
HjRange HjFindRange(HjGraph graph, HjFormula formula, int count, const HjFormula variables[], const HjRange ranges[]);
