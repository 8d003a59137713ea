// The monotone numerical Hamiltonian of a scalar problem, as a formula.
#pragma once

#include "problem/problem.h"

/// What a numerical Hamiltonian does with each axis, as a bit per coordinate.
typedef struct {
  unsigned dissipative; ///< It blends both slopes, also where paths come from one side alone.
  unsigned searched;    ///< It takes the lower slope as it is, and leaves Godunov's rule to the kernel.
  unsigned concave;     ///< It is Godunov's for an H that falls away from one slope.
} HjAxisRules;

/// How H bends along lines of gradients, by samples.
typedef struct {
  /// Both ways along some line. A kink may then have to split into a kink and a fan, which high-order differences
  /// beside it can prevent for good.
  bool has_inflection;
  bool is_convex;
} HjBends;

/// A formula in t, q, S and the one-sided slopes `slopes[num_coordinates][HjSide]` that equals `hamiltonian` where both
/// sides agree, rises with the lower slopes and falls with the upper ones. `hamiltonian` is the problem's, or its
/// negative for time that runs backward. `speeds[num_coordinates][HjSide]` gets the fastest flow from each side.
HjFormula HjNumericalHamiltonian(HjProblem problem, HjFormula hamiltonian, bool may_search, const HjFormula slopes[][2],
                                 HjFormula speeds[][2], HjAxisRules *rules);

HjBends HjHamiltonianGetBends(HjProblem problem);

/// Whether, by samples, H is positive somewhere at zero slopes and S = 0, so that standing still gains action.
bool HjHamiltonianRewardsRest(HjProblem problem);

/// The typical sizes in a steady problem, by samples; or zeros, if H changes its sign along no ray of slopes.
typedef struct {
  double rise; ///< Of S across the box, at the slopes where H vanishes.
  double cost; ///< Of H at zero slopes.
} HjScales;

HjScales HjHamiltonianGetScales(HjProblem problem);
