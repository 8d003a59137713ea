// What the sources share while they fill in a terrain.
#pragma once

#include "solvers/sources/chart.h"
#include "solvers/sources/medium.h"
#include "solvers/sources/set.h"
#include "solvers/sources/terrain.h"

typedef struct {
  HjKnownNode node;
  double value;
} HjClaim;

typedef struct {
  HjProblem problem;
  const HjPoleChart
      *chart; ///< NULL, or that in which points are given; `problem`, `spacing` and `medium` are then its own.
  HjGrid grid;
  int dim, order;
  HjTuple spacing; ///< The mean one.
  HjTerrain *terrain;
  HjMedium medium;
  int num_obstacles;
  HjSet *obstacles;
  size_t num_claims, capacity;
  HjClaim *claims; ///< Values from characteristics. Each makes its node known, unless something lower turns up.
} HjSite;

static inline bool HjSiteIsSolid(const HjSite *site, size_t offset) {
  return site->terrain->walls && site->terrain->walls[offset] & HJ_SOLID;
}

/// Lower the upper bound of a node, unless it is solid.
static inline void HjSiteBound(const HjSite *site, size_t offset, double value) {
  if (value < site->terrain->upper[offset] && !HjSiteIsSolid(site, offset)) site->terrain->upper[offset] = value;
}

/// The same with an exact value, at which S has the gradient `p`.
PetscErrorCode HjSiteClaim(HjSite *site, size_t offset, double value, const HjTuple p);

/// Set `is_cut` on those of up to HJ_RAYS chords that an obstacle touches. They may cross periodic seams.
void HjSiteCut(const HjSite *site, int count, HjChord chords[]);

/// A source's value, raised to the lower bound if there is one.
HjFormula HjSiteGetStartValue(const HjSite *site, const HjArrivalSource *source);
