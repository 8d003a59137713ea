// The error of a steady solve, from the solutions that it passes through on its way to the finest grid.
#pragma once

#include "solvers/solution.h"

/// Start with zeros but for the first two members. Release with HjTrackClear().
typedef struct {
  HjProblem problem;
  const HjStudyRequest *study; ///< If it is not NULL, it gets the grids and nothing is estimated.
  HjGrid grid;                 ///< The last that was solved, or NULL.
  Vec unknowns;
  HjGap gaps[2]; ///< The latest first.
  double seconds;
} HjTrack;

PetscErrorCode HjTrackClear(HjTrack *track);

/// Add the next finer grid, which must outlive the track. Pass NULL for one that was not solved at the order asked for.
/// The track keeps a reference to the unknowns, and overwrites them when it gets the next grid. Collective.
PetscErrorCode HjTrackAdd(HjTrack *track, const HjSolvedGrid *solved);

/// In place of adding the finest grid: do that, and fill in the solution's estimate. Collective.
PetscErrorCode HjTrackFinish(HjTrack *track, const HjSolvedGrid *solved, HjSolution *solution);

/// Save or load it. `grid` is the one before that which is being solved, or NULL if there is none.
PetscErrorCode HjTrackArchive(HjTrack *track, HjGrid grid, int num_unknowns, HjArchive archive);
