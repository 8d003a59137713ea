// When a solve saves a checkpoint, and when it stops. Every call is collective, and does nothing for a NULL watch.
#pragma once

#include "io/archive.h"

typedef struct HjWatch_ *HjWatch;

/// Load the checkpoint that this run continues from, if there is one. A solver calls it once, before it works.
PetscErrorCode HjWatchRestore(HjWatch watch, HjHistoryFn *history, void *solver, bool *is_restored);

/// Call wherever `history` describes a state to go on from: with `has_stepped` after each time step or nonlinear
/// iteration that is not the last, and without it within long ones. It saves if that is due, and before any stop.
/// After `must_stop` the solver does no more work, polls no more, and returns with `is_stopped` in its solution.
PetscErrorCode HjWatchPoll(HjWatch watch, bool has_stepped, HjHistoryFn *history, void *solver, bool *must_stop);
