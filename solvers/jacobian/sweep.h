// The preconditioner: the Jacobian with first-order differences, solved by sweeping along the flow.
//
// The first solve after a linearisation finds the order. It relaxes segments of rows in passes through the grid, each
// in the direction that most waiting segments need, and comes back to a segment whenever a neighbour that it uses has
// changed. Later solves replay that order, so that they are one linear map. Flow in one direction takes one pass, and
// curved flow about one per turn. Across ranks, each pass is a pipeline.
#pragma once

#include "solvers/jacobian/level.h"

typedef struct HjSweep_ *HjSweep;

/// The level must outlive it. Release with HjSweepDestroy().
PetscErrorCode HjSweepCreate(HjLevel level, HjSweep *sweep);
PetscErrorCode HjSweepDestroy(HjSweep *sweep);

/// Follow far smaller changes, for a sweep that no Krylov method follows. What a sweep leaves is rough, and lasts.
void HjSweepSetFine(HjSweep sweep);

/// Forget the order, because the level has a new Jacobian.
void HjSweepReset(HjSweep sweep);

/// Collective.
PetscErrorCode HjSweepSolve(HjSweep sweep, Vec rhs, Vec solution);
