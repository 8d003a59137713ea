// The function on a grid whose gradient meets some linear conditions best.
#pragma once

#include "solvers/least_squares/pointwise.h"

/// Root mean squares over the box, of the length of the rows.
typedef struct {
  double initial;   ///< For u = 0.
  double pointwise; ///< The part that no gradient can lessen.
  double residual;  ///< For the best u.
  double spread;    ///< Of that u, from its least value to its greatest.
  int iterations;
  bool has_converged; ///< If not, `residual` is only an upper bound.
} HjFit;

/// Where the iteration ends early.
typedef struct {
  double resolution; ///< Of the error of the rows.
  int iterations;
} HjFitLimits;

/// Minimise the integral of the squares of a.grad(u) + b, with sixth-order differences, and give `potential` the u of
/// zero mean. Nodes at which the rows are not finite are left out. PETSc's -ksp and -pc options apply. Collective.
PetscErrorCode HjFitPotential(HjGrid grid, const HjGradientRows *rows, HjFitLimits limits, Vec potential, HjFit *fit);

/// About what that takes on this rank.
double HjFitEstimateBytes(HjGrid grid);
