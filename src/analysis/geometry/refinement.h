// Whether a function meets some conditions throughout the box, judged from least-squares fits on ever finer grids.
#pragma once

#include "analysis/geometry/box.h"

enum { HJ_MAX_FITS = 24 };

typedef struct {
  HjVerdict verdict;
  enum {
    HJ_BY_ZERO,          ///< u = 0 meets the conditions.
    HJ_BY_CONTRADICTION, ///< No u meets them near some point.
    HJ_BY_FROBENIUS,     ///< There are no grids to add to what the commutators say.
    HJ_BY_REFINEMENT,
  } ground;
  HjIdentityTest local;   ///< The test at points that the ground rests on, or that came before the grids.
  double pointwise;       ///< Without fits: the part of the residual that needs no grid.
  bool fixes_gradient;    ///< Whether the conditions and their consequences leave u only a constant.
  bool needs_commutators; ///< Whether it took them to find a contradiction.
  int num_fits;
  struct {
    int points[HJ_MAX_AXES];
    HjFit fit;
  } fits[HJ_MAX_FITS];
  HjGrid grid; ///< That of the last fit, and its u.
  Vec potential;
} HjExistence;

/// Where the conditions cannot be met, refine until their residual changes by less than `tolerance` of itself.
/// Collective. Release with HjExistenceDestroy().
PetscErrorCode HjDecideExistence(HjGeometry *geometry, const HjDomain *domain, const HjConditions *conditions,
                                 double tolerance, HjExistence *existence);
PetscErrorCode HjExistenceDestroy(HjExistence *existence);

/// The last fit; without one, its pointwise part stands for the residual, unless that would hide a
/// contradiction.
HjFit HjExistenceGetFit(const HjExistence *existence);

/// Whether the spread of u still changes from grid to grid, as it does at a singularity.
bool HjExistenceIsUnbounded(const HjExistence *existence);

/// The order at which the residual fell from the grid before to grid `k`.
double HjExistenceGetOrder(const HjExistence *existence, int k);
