// What an invariant density must satisfy.
#pragma once

#include "analysis/geometry/bracket.h"
#include "analysis/geometry/flag.h"

/// The volume against which a density is taken: that of the coordinates, times a power of the sine of each polar angle.
/// The power is 1 in a frame that is regular at the poles and 0 in that of the coordinates, so that densities are
/// smooth.
typedef struct {
  int powers[HJ_MAX_RANK];
  HjFormula formula;
} HjVolume;

HjVolume HjGeometryGetVolume(const HjGeometry *geometry);

/// r_a = rho_a(sigma) + d_i(w rho_a^i)/w + C_ab^b for the volume w, shape [HJ_DRIFT + 1]. That of e_0 lacks d/dt and
/// the forces.
void HjListDivergences(const HjGeometry *geometry, const HjVolume *volume, HjCondition divergences[]);

/// r_0 at sigma = 0, with the forces: the rate at which they and the drift expand that volume times dp.
HjFormula HjGetExpansionRate(const HjGeometry *geometry, const HjCondition divergences[]);

/// Add the conditions for e^sigma w dq dp to be preserved, weighted so that their squares add up to G^ab r_a r_b +
/// r_0^2. Return whether sigma may depend on t, which it does only in a frame that moves, and without uniform friction:
/// else that would keep a measure.
bool HjAddMeasureConditions(HjGeometry *geometry, const HjCondition divergences[], HjConditions *conditions);
