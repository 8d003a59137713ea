// The planes beyond each side of a block: a neighbour's, the block's own on a periodic axis or across a pole, or
// extrapolated.
#pragma once

#include "meshes/grid.h"
#include "meshes/view.h"

typedef struct HjHalo_ *HjHalo;

/// Create `width` planes of zeros per side. Release with HjHaloDestroy().
PetscErrorCode HjHaloCreate(HjGrid grid, int num_components, int width, HjHalo *halo);
PetscErrorCode HjHaloDestroy(HjHalo *halo);

/// A view of `values[num_components][num_local]` with the planes as they stand. It follows later changes to both.
HjView HjHaloGetView(HjHalo halo, const double values[]);

/// Say that the components are the problem's unknowns, so that those which an axis calls `odd` change their sign across
/// its poles. At first none does.
void HjHaloSetOddUnknowns(HjHalo halo);

/// Fetch the planes that other ranks own, and those across the poles. Collective over neighbours.
PetscErrorCode HjHaloExchange(HjHalo halo, const double values[]);

/// Set the same planes to zero.
PetscErrorCode HjHaloClear(HjHalo halo);

/// Fill the planes beyond one face of the grid, if the block has it, from polynomials of the scheme's order. `slopes`
/// is NULL, or has the shape [component][node of the face]. Where it is not NaN, the polynomial's slope at the face is
/// `slope_factor` times that, per first spacing inward.
void HjHaloExtrapolate(HjHalo halo, int order, const double values[], int axis, HjSide side, const double slopes[],
                       double slope_factor);
