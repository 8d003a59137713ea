// Values moved from one grid to another.
#pragma once

#include "meshes/grid.h"
#include "meshes/stencil.h"

/// Interpolate a vector onto another grid over the same box, with `width` nodes per axis. Collective.
PetscErrorCode HjGridInterpolate(HjGrid from, Vec source, int width, HjGrid to, Vec target);
