// Formulas written as text again, in the names of their problem.
#pragma once

#include "problem/problem.h"

/// Write the shortest of several forms of a formula into `text[size]`: as it is or multiplied out, and in the momenta
/// or, if that is long, in the velocities. The formula's own `label` is not one. Return false if none fits.
bool HjSpellFormula(HjProblem problem, const char *label, HjFormula formula, size_t size, char text[]);
