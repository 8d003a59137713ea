// Hamiltonians that are a quadratic in the slopes, or its square root and a linear term: kinetic energies, metrics and
// boats in a current. Their least value over any slope has a closed form, and so has their upwind scheme.
#pragma once

#include "base/sizes.h"
#include "formula/graph.h"

/// With z = (the slopes, 1), H = z.A z or H = sqrt(z.A z) + b.z.
typedef struct {
  int dim; ///< The number of slopes.
  bool has_root;
  HjFormula matrix[HJ_MAX_COORDINATES + 1][HJ_MAX_COORDINATES + 1], drift[HJ_MAX_COORDINATES + 1];
} HjQuadric;

/// Whether a Hamiltonian that is convex in `variables[dim]` is written in one of the two forms.
bool HjQuadricFind(HjGraph graph, HjFormula hamiltonian, int dim, const HjFormula variables[], HjQuadric *quadric);

/// Write H as the greater of `branches[2]` where `*factor` is positive, and as the lesser elsewhere, if it is linear in
/// an abs, min or max of `variables[dim]`.
bool HjSplitAtCorner(HjGraph graph, HjFormula hamiltonian, int dim, const HjFormula variables[], HjFormula branches[2],
                     HjFormula *factor);

/// The greatest of v.(the slopes that velocity v comes from) - L(v) over all v, given `slopes[dim][HjSide]` (Kushner
/// and Dupuis). It is monotone, and uses no side that the best path does not come from. Its size grows as 3^dim.
HjFormula HjQuadricUpwind(HjGraph graph, const HjQuadric *quadric, const HjFormula slopes[][2]);

/// Whether H = 0 says that the sum of `weights[a]` times the square of slope a is `weights[dim]`.
bool HjQuadricIsEikonal(HjGraph graph, const HjQuadric *quadric, HjFormula weights[]);
