// Kinks of a scalar solution, and the order of the differences around them.
//
// A node is marked along an axis where its second difference stands out. No difference then uses that second
// difference, so that at the kink itself the scheme is the monotone one. Marks are held fixed during a Newton solve,
// which therefore converges where limiters that follow the solution would stall. All calls are collective.
#pragma once

#include "checkpoint/archive.h"
#include "solvers/jacobian/level.h"

typedef struct HjKinks_ *HjKinks;

/// Start with no marks. The level must outlive it. Release with HjKinksDestroy().
PetscErrorCode HjKinksCreate(HjLevel level, HjKinks *kinks);
PetscErrorCode HjKinksDestroy(HjKinks *kinks);

/// Mark the kinks of a state, and forget earlier marks unless `keeps` is set. Says whether the marks changed.
PetscErrorCode HjKinksFind(HjKinks kinks, Vec state, bool keeps, bool *has_changed);

/// Mark every node where the residual of a failed solve reaches `share` of its largest value.
PetscErrorCode HjKinksMarkUnsettled(HjKinks kinks, Vec residual, double share);

/// Give the level the orders that the marks allow. Finding and marking do that too, but loading does not.
PetscErrorCode HjKinksUpdateOrders(HjKinks kinks);

/// The share of all nodes and axes that is marked.
double HjKinksGetShare(HjKinks kinks);

/// Save or load the marks.
PetscErrorCode HjKinksArchive(HjKinks kinks, HjArchive archive);
