// The filter that keeps a sphere's poles from shortening an explicit step.
//
// The ring of nodes next to a pole is a few spacings long, so a flow across it would allow steps of order h^2 only. But
// on a ring at the distance r, a smooth field's Fourier mode m has the size r^m. The filter slows the change of each
// mode that is too fast for a step of order h, and leaves alone those that matter at the scheme's order. A steady state
// stays one.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"
#include "solvers/stencils/evolution.h"

typedef struct HjPolarFilter_ *HjPolarFilter;

/// Gives NULL if the grid has no poles. Release with HjPolarFilterDestroy().
PetscErrorCode HjPolarFilterCreate(HjProblem problem, HjGrid grid, int order, HjPolarFilter *filter);
PetscErrorCode HjPolarFilterDestroy(HjPolarFilter *filter);

/// The `pace` of an axis for HjBlock, or NULL if no pole turns it. The filter owns it.
const double *HjPolarFilterGetPace(HjPolarFilter filter, int axis);

/// Filter the part of a finished stage's `out` that comes from the rate of change, and add its error to the report.
void HjPolarFilterApply(HjPolarFilter filter, const double state[], const HjStage *stage, HjStageReport *report);
