// The monotone numerical Hamiltonian of a scalar problem, as a formula.
#pragma once

#include "problem/problem.h"

/// A formula in t, q, S and the one-sided slopes `slopes[num_coordinates][HjSide]` that equals `hamiltonian` where both
/// sides agree, rises with the lower slopes and falls with the upper ones. `hamiltonian` is the problem's, or its
/// negative for time that runs backward. `speeds[num_coordinates][HjSide]` gets the fastest flow from each side.
HjFormula HjNumericalHamiltonian(HjProblem problem, HjFormula hamiltonian, const HjFormula slopes[][2],
                                 HjFormula speeds[][2]);

/// Whether, by samples, H bends both ways along some line of gradients. A kink may then have to split into a kink and
/// a fan, which high-order differences beside it can prevent for good.
bool HjHamiltonianHasInflection(HjProblem problem);
