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

/// H is sampled up to `radius` cells from the source.
HjCone HjConeCreate(const HjSite *site, const HjFront *apex, double radius);

/// Give up to HJ_RAYS rays the aims that would meet their targets. One whose target lies outside the cone is blocked,
/// and one is lost if H has a corner in its way.
void HjConeAim(const HjCone *cone, int count, HjRay rays[]);

/// The `launch` of an HjShooting, with a cone as the context. An aim is the first momentum times the gain.
void HjConeLaunch(void *context, int count, HjRay *const rays[]);

/// Set the values of up to HJ_RAYS rays, to +inf outside the cone. It is slow, but H may have corners.
void HjConeEvaluate(const HjCone *cone, int count, HjRay rays[]);
