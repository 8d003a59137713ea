// What samples show of the Hamiltonian of a scalar problem. Every rank draws the same ones.
#pragma once

#include "problem/problem.h"

/// How H varies with the slope along one axis.
typedef struct {
  HjFormula speed; ///< dH/dg
  HjFormula sonic; ///< Where the speed vanishes, if H is symmetric about a slope.
  int bend;        ///< If H is symmetric: 1 if it rises away from `sonic`, -1 if it falls. Otherwise 0.
  bool has_monotone_speed, is_linear;
} HjSlopeShape;

HjSlopeShape HjHamiltonianFindShape(HjProblem problem, HjFormula hamiltonian, int axis);

/// How H bends along lines of gradients, by samples.
typedef struct {
  /// Both ways along some line. A kink may then have to split into a kink and a fan, which high-order differences
  /// beside it can prevent for good.
  bool has_inflection;
  bool is_convex;
} HjBends;

/// Along lines on which only the slopes of `axes` change, a bit each.
HjBends HjHamiltonianFindBends(HjProblem problem, HjFormula hamiltonian, unsigned axes);

/// The same for the problem's own H and all slopes.
HjBends HjHamiltonianGetBends(HjProblem problem);

/// Whether, by samples, H is positive somewhere at zero slopes and S = 0, so that standing still gains action.
bool HjHamiltonianRewardsRest(HjProblem problem);

/// The typical sizes in a steady problem, by samples; or zeros, if H changes its sign along no ray of slopes.
typedef struct {
  double rise; ///< Of S across the box, at the slopes where H vanishes.
  double cost; ///< Of H at zero slopes, or at half of those if it is larger there.
} HjScales;

HjScales HjHamiltonianGetScales(HjProblem problem);
