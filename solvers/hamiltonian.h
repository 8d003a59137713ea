// The monotone numerical Hamiltonian of a scalar problem, as a formula.
#pragma once

#include "problem/problem.h"

/// What a numerical Hamiltonian does with each axis, as a bit per coordinate.
typedef struct {
  unsigned dissipative; ///< It blends both slopes, also where paths come from one side alone.
  unsigned searched;    ///< It takes the lower slope as it is, and leaves Godunov's rule to the kernel.
  unsigned concave;     ///< It is Godunov's for an H that falls away from one slope.
} HjAxisRules;

/// A formula in t, q, S and the one-sided slopes `slopes[num_coordinates][HjSide]` that equals `hamiltonian` where both
/// sides agree, rises with the lower slopes and falls with the upper ones. `hamiltonian` is the problem's, or its
/// negative for time that runs backward. `speeds[num_coordinates][HjSide]` gets the fastest flow from each side.
HjFormula HjNumericalHamiltonian(HjProblem problem, HjFormula hamiltonian, bool may_search, const HjFormula slopes[][2],
                                 HjFormula speeds[][2], HjAxisRules *rules);
