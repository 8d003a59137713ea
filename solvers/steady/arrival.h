// A first arrival on one level: its limits, its first-order solution, and the nodes that no path reaches.
//
// Newton's method needs finite numbers, so a ceiling stands for +inf. Where control is weaker than drift, the scheme's
// paths spread as in a random walk, and a node feels the ceiling by the share of them that go astray. It counts as
// unreached if many do, and the ceiling is put just above the other values, where it disturbs them least.
// All calls are collective.
#pragma once

#include "solvers/jacobian/level.h"

typedef struct HjArrival_ *HjArrival;

/// Give the level its limits. It must outlive the arrival. Release with HjArrivalDestroy(), also after a failure.
PetscErrorCode HjArrivalCreate(HjLevel level, HjArrival *arrival);
PetscErrorCode HjArrivalDestroy(HjArrival *arrival);

/// Whether a smooth guess from a coarser grid is so good that Newton's method may try it with no march. It may get the
/// values that are known from a source. If that try does not give a smooth solution, the march must follow.
PetscErrorCode HjArrivalTrust(HjArrival arrival, Vec guess, Vec work, bool *is_trusted);

/// Solve the first-order scheme by marching. Then pin the nodes that are unreached, or known from a source. Call it
/// once.
PetscErrorCode HjArrivalMarch(HjArrival arrival, Vec state);

/// Raise the error, if the march has met a node at which the equation cannot hold.
PetscErrorCode HjArrivalCheck(HjArrival arrival);

/// Whether the march gave up because values kept falling.
bool HjArrivalIsEndless(HjArrival arrival);

/// Whether the march has left nodes unreached.
bool HjArrivalIsPartial(HjArrival arrival);

/// Whether the reached nodes end in a ramp up to the ceiling, as where drift is stronger than control.
bool HjArrivalIsSmeared(HjArrival arrival);

/// Give the pinned nodes of a guess their values.
PetscErrorCode HjArrivalPin(HjArrival arrival, Vec state);

/// Turn the final state into the solution: within its bounds, and +inf where it is unreached.
PetscErrorCode HjArrivalFinish(HjArrival arrival, Vec state);
