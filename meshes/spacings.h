// What the kernels need to know of stretched axes. Their differences are those of polynomials through the nodes' true
// positions, so that the order does not depend on how smooth a stretch is.
#pragma once

#include "meshes/grid.h"
#include "meshes/view.h"

/// Fill `spacings[dim]` for this rank's block, and differences of `order`. Release with HjSpacingsDestroy().
PetscErrorCode HjSpacingsCreate(HjGrid grid, int order, HjSpacings spacings[]);
PetscErrorCode HjSpacingsDestroy(HjSpacings spacings[HJ_MAX_AXES]);

/// Append what a kernel must know of the grid to the text in `defines[size]`: HJ_IS_STRETCHED has the bit 1 << axis of
/// each stretched axis, and HJ_POLAR_AXES lists for each axis the one whose poles turn it, or -1.
PetscErrorCode HjSpacingsDefine(HjGrid grid, char defines[], size_t size);
