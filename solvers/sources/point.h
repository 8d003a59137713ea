// A point source. S has a cone's tip there, which no difference resolves, so the nodes of a ball around it get their
// values from characteristics. The ball keeps its size as the grid is refined, and so the scheme keeps its order.
#pragma once

#include "solvers/sources/site.h"

/// Collective.
PetscErrorCode HjSiteAddPoint(HjSite *site, const HjArrivalSource *source);
