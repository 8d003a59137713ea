// Formulas made from other formulas. The cost of each call is linear in the size of the formulas.
#pragma once

#include "formula/graph.h"

/// The exact partial derivative by a variable or a parameter. That of min, max or if is that of the branch taken.
/// Those of abs, hypot and sqrt(x^2 + y^2) are 0 at the tip, to every order.
HjFormula HjDerivative(HjGraph graph, HjFormula formula, HjFormula variable);

/// The derivative of one node, given `slopes[3]`, those of its operands. That of a leaf is zero. The operands of a
/// lookup include lists, whose slopes must come from this rule too.
HjFormula HjChainRule(HjGraph graph, HjFormula formula, const HjFormula slopes[]);

/// Replace `variables[count]` by `replacements[count]`, all at once.
HjFormula HjSubstitute(HjGraph graph, HjFormula formula, int count, const HjFormula variables[],
                       const HjFormula replacements[]);

/// Whether any of `variables[count]` occurs in the formula.
bool HjDependsOn(HjGraph graph, HjFormula formula, int count, const HjFormula variables[]);

/// Give what replaces `formula`, whose operands have been replaced by `operands[3]`.
typedef HjFormula HjRewriteFn(HjGraph graph, HjFormula formula, const HjFormula operands[], const void *context);

/// Apply a rule once to every node of `formulas[count]`, operands first, and give `results[count]`.
void HjRewrite(HjGraph graph, HjRewriteFn *rule, const void *context, int count, const HjFormula formulas[],
               HjFormula results[]);
