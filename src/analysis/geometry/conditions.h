// What a change of time must satisfy to make the algebroid Lie.
#pragma once

#include "analysis/geometry/bracket.h"
#include "analysis/geometry/flag.h"

/// Add the conditions for (e^u rho, e^u C) to be Lie: that the anchor preserves brackets, and the Jacobi identity.
void HjAddAnchorConditions(HjGeometry *geometry, const HjBivector *bivector, HjConditions *conditions);
void HjAddJacobiConditions(HjGeometry *geometry, const HjBivector *bivector, HjConditions *conditions);

/// Add du/dt = 0 if the system depends on t and the conditions do not.
void HjAddSteadiness(HjGeometry *geometry, HjConditions *conditions);

/// In rank 3 and with a quadratic H: the only Lambda_123 after which any change of time can make the algebroid Lie.
HjFormula HjFindTruncation(const HjGeometry *geometry);
