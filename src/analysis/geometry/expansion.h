// Formulas multiplied out, so that like terms cancel. This serves printing alone: it may lose digits.
#pragma once

#include "formula/graph.h"

typedef struct {
  HjOp dropped; ///< HJ_OP_SIN or HJ_OP_COS, whose square becomes one minus that of the other.
  int num_kept;
  const HjFormula *kept; ///< Formulas that stay whole.
} HjExpansionRules;

/// A sum of products of powers of variables, parameters, functions and denominators. A formula with too many terms
/// stays as it is.
HjFormula HjExpand(HjGraph graph, const HjExpansionRules *rules, HjFormula formula);
