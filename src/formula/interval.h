// Bounds on a formula as some of its variables range over intervals, themselves as formulas. They serve in
// kernels, so they are cheap and continuous, and take from range.h only the rules that are so too.
#pragma once

#include "formula/graph.h"

typedef struct {
  HjFormula centre, radius;
} HjInterval;

/// Enclose the values of `formula` for `variables[count]` within `ranges[count]`. The enclosure shrinks in proportion
/// to the ranges. Returns false for a formula with an operation that has no finite bound, such as a division by them.
bool HjEnclose(HjGraph graph, HjFormula formula, int count, const HjFormula variables[], const HjInterval ranges[],
               HjInterval *enclosure);
