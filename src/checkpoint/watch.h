// When a solve saves a checkpoint, and when it stops. Every call is collective. The two that solvers make do nothing
// for a NULL watch.
#pragma once

#include "checkpoint/checkpoints.h"
#include "hamjac.h"

typedef struct HjWatch_ *HjWatch;

/// Load the checkpoint that this run continues from, if there is one. A solver calls it once, before it works.
PetscErrorCode HjWatchRestore(HjWatch watch, HjHistoryFn *history, void *solver, bool *is_restored);

/// Call wherever `history` describes a state to go on from: with `has_stepped` after each time step or nonlinear
/// iteration that is not the last, and without it within long ones. It saves if that is due, and before any stop.
/// After `must_stop` the solver does no more work, polls no more, and returns with `is_stopped` in its solution.
PetscErrorCode HjWatchPoll(HjWatch watch, bool has_stepped, HjHistoryFn *history, void *solver, bool *must_stop);

/// The checkpoints must outlive the watch. Release with HjWatchDestroy().
PetscErrorCode HjWatchCreate(HjCheckpoints checkpoints, const HjSchedule *schedule, HjWatch *watch);
PetscErrorCode HjWatchDestroy(HjWatch *watch);

/// Start the clocks, just before the solve. Under a walltime it measures the disk, with the solution's `unknowns`.
PetscErrorCode HjWatchStart(HjWatch watch, HjGrid grid, Vec unknowns);

/// After the solve: stop if the walltime has no room for a result that is `size` times as large as the unknowns.
PetscErrorCode HjWatchAllowResult(HjWatch watch, double size);

/// Why the run has stopped, as in "on a signal", or NULL.
const char *HjWatchGetStop(HjWatch watch);

/// The time steps or nonlinear iterations of this launch.
int HjWatchCountSteps(HjWatch watch);
