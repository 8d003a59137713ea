// The rays of a point source at many nodes, interpolated from those to a few Chebyshev points.
//
// If H is a quadric in p, the action from the source is sqrt(Q) + L, with Q and L as smooth as the medium, also at the
// source. That to the source is sqrt(Q) - L. So Q and L follow from the rays of H(q, p) and of H(q, -p).
#pragma once

#include "solvers/sources/cone.h"

typedef struct HjRayFit_ *HjRayFit;

/// Fit the rays within `radius` cells to a relative `tolerance`. Gives NULL if H is of another kind, or if shooting at
/// each node would cost less. The cone must outlive it. Collective. Release with HjRayFitDestroy().
PetscErrorCode HjRayFitCreate(const HjCone *cone, double radius, double tolerance, HjRayFit *fit);
PetscErrorCode HjRayFitDestroy(HjRayFit *fit);

/// Find or block rays, as shooting would. The drift is the equation's residual at the target, so it shows whatever
/// lies between the Chebyshev points. Targets are cheapest in the order of a grid's nodes.
void HjRayFitRead(HjRayFit fit, size_t count, HjRay rays[]);
