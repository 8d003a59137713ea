// The first-order scheme of a first arrival, solved by marching out from its data.
//
// As in fast marching, the earliest place is dealt with first; but a place is a tile of some hundred nodes, which the
// kernel solves with vector instructions, and a tile is visited again whenever a neighbour lowers what it depends on.
// Values only fall, so any order gives the same solution. Each rank follows its own queue, and hears of its neighbours
// every few visits.
#pragma once

#include "solvers/jacobian/level.h"

typedef struct HjMarch_ *HjMarch;

typedef struct {
  ptrdiff_t undefined; ///< The offset of a node of this rank at which H is NaN or has a negative speed, or -1.
  ptrdiff_t forbidden; ///< The same for one at which H exceeds the energy at every slope, or is infinite.
  bool is_endless;     ///< Values were still falling when the march gave up.
} HjMarchFlaws;

/// The level must have its limits, and outlive it. Release with HjMarchDestroy().
PetscErrorCode HjMarchCreate(HjLevel level, HjMarch *march);
PetscErrorCode HjMarchDestroy(HjMarch *march);

/// Lower `state` from the level's ceiling, until no node would fall by more than `tolerance`. Collective.
PetscErrorCode HjMarchRun(HjMarch march, double tolerance, double state[], HjMarchFlaws *flaws);

/// Carry the result of a run under the same ceiling on to a smaller tolerance.
PetscErrorCode HjMarchRefine(HjMarch march, double tolerance, double state[]);
