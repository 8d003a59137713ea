// What reading must know of each node of the graph. It is kept, so that a formula costs only its new nodes.
#pragma once

#include "problem/document.h"

typedef struct {
  double value; ///< If the node is a constant.
  int uses;     ///< The kinds of variable, as a set of HjNameKind.
  bool is_constant;
  bool joins_comparisons; ///< It is a comparison, or joins some as "and" and "or" would.
} HjFact;

/// Zeroed memory knows nothing yet. The items belong to the document.
typedef struct {
  int count;
  HjFact *items;
} HjFacts;

/// Of a variable, the caller sets `uses`.
HjFact *HjFactsGet(HjFacts *facts, HjDocument *document, HjFormula formula);
