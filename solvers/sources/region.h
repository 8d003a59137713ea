// A source that fills a region. A band of nodes around it, as wide as the scheme's stencils reach, gets its values from
// the characteristics that leave its edge.
#pragma once

#include "solvers/sources/site.h"

/// Collective.
PetscErrorCode HjSiteAddRegion(HjSite *site, const HjArrivalSource *source);
