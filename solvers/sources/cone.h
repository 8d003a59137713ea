// The solution from a point source if the medium were everywhere as it is there: the support function of the set of
// momenta at which H is at most the energy.
#pragma once

#include "solvers/sources/rays.h"

typedef struct {
  const HjSite *site;
  HjFront apex;   ///< The source's place and value.
  HjTuple widths; ///< Of that set along each axis, roughly.

  // By samples. All are false unless H(q, 0) is below the energy.
  bool is_flat;     ///< The directions in which paths leave do not span all axes.
  bool is_regular;  ///< They do, and H is convex in p.
  bool is_full;     ///< It is regular, and paths leave in all directions.
  bool has_corners; ///< It is regular, but most paths start at a corner of H, where shooting cannot find them.

  double elongation; ///< If it is full: the cost of the dearest step of one cell over that of the cheapest, roughly.
} HjCone;

/// Whether a ray's status is no fault of the medium. Near the edge of a cone that is not full, rays are lost.
static inline bool HjConeExcuses(const HjCone *cone, const HjRay *ray) {
  return ray->status == HJ_RAY_BLOCKED || (ray->status == HJ_RAY_LOST && !cone->is_full);
}

/// H is sampled up to `radius` cells from the source.
HjCone HjConeCreate(const HjSite *site, const HjFront *apex, double radius);

/// From the apex, in mean spacings.
double HjConeGetDistance(const HjCone *cone, const HjTuple point);

/// Over all ranks, the largest drift of the rays, or +inf if one is lost without good reason. Collective.
PetscErrorCode HjConeFindDrift(const HjCone *cone, size_t count, const HjRay rays[], double *drift);

/// Find the rays to targets within `reach` cells. One whose target lies outside the cone is blocked, and one is lost if
/// H has a corner in its way. The `shooting` gets the cone as its launch, and more steps, or a wider tolerance, if any
/// ray needs that. Collective.
PetscErrorCode HjConeShoot(const HjCone *cone, double reach, HjShooting *shooting, size_t count, HjRay rays[]);

/// Set the values of up to HJ_RAYS rays, to +inf outside the cone. It is slow, but H may have corners.
void HjConeEvaluate(const HjCone *cone, int count, HjRay rays[]);
