// Formulas written as text again, in the names of their problem.
#pragma once

#include "problem/problem.h"

/// Write a formula into `text[size]`, with the problem's definitions by name. A long one has v_a for the
/// velocities too. Return false if it does not fit.
bool HjSpellFormula(HjProblem problem, HjFormula formula, size_t size, char text[]);
