// The storage of a graph, as simplify.c sees it.
#pragma once

#include "formula/graph.h"

/// The node with exactly this operation and these operands, added if it is new. Unused operands are HJ_ZERO.
HjFormula HjIntern(HjGraph graph, HjOp op, HjFormula a, HjFormula b, HjFormula c);

/// The canonical order of the operands of a commutative operation. Numbers come first.
bool HjPrecedes(HjGraph graph, HjFormula a, HjFormula b);
