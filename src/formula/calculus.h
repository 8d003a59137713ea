// Formulas made from other formulas. The cost of each call is linear in the size of the graph.
#pragma once

#include "formula/graph.h"

/// The exact partial derivative by a variable or a parameter.
HjFormula HjDerivative(HjGraph graph, HjFormula formula, HjFormula variable);

/// Replace `variables[count]` by `replacements[count]`, all at once.
HjFormula HjSubstitute(HjGraph graph, HjFormula formula, int count, const HjFormula variables[],
                       const HjFormula replacements[]);

/// Whether any of `variables[count]` occurs in the formula.
bool HjDependsOn(HjGraph graph, HjFormula formula, int count, const HjFormula variables[]);
