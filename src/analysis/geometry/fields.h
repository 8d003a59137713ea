// The density, the obstruction and the conformal factor as a result file, on the grid of the problem.
#pragma once

#include "analysis/geometry/findings.h"

/// The result records `options`. `report` hears which fields it has, and may be NULL. Collective.
PetscErrorCode HjStoreFindings(const HjFindings *findings, const char *path, const char *options, PetscViewer report);
