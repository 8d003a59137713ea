// Ever finer grids, and the guess that each gets from the solution on the one before.
#pragma once

#include "checkpoint/archive.h"

typedef enum {
  HJ_QUALITY_NONE,        ///< No solution was found.
  HJ_QUALITY_FIRST_ORDER, ///< Only the first-order scheme converged, though a higher order is asked for.
  HJ_QUALITY_KINKED,      ///< Solved, with a lower order at kinks.
  HJ_QUALITY_ROUGH,       ///< The same, but with so many that they may be waves which the grid does not resolve.
  HJ_QUALITY_SMOOTH,      ///< Solved.
} HjQuality;

typedef struct {
  Vec values;        ///< NULL if the quality is HJ_QUALITY_NONE.
  HjQuality quality; ///< Of the solution that it comes from.
  int depth;         ///< How many finer grids follow.
  Vec start;         ///< The user's guess on this grid, or NULL.
} HjGuess;

enum { HJ_MAX_LEVELS = 32 };

typedef struct {
  int order, num_unknowns;
  HjGrid grids[HJ_MAX_LEVELS]; ///< By depth. The finest belongs to the caller.
  HjGuess guess;               ///< For the present grid, `grids[guess.depth]`.
  Vec starts[HJ_MAX_LEVELS];   ///< By depth.
} HjHierarchy;

/// Start on the coarsest grid, with no guess. Collective. Release with HjHierarchyDestroy().
PetscErrorCode HjHierarchyCreate(HjGrid finest, int order, int num_unknowns, HjHierarchy *hierarchy);
PetscErrorCode HjHierarchyDestroy(HjHierarchy *hierarchy);

/// Give every grid the user's guess, from that on the finest, which the hierarchy destroys. Collective.
PetscErrorCode HjHierarchySetStart(HjHierarchy *hierarchy, Vec start);

/// Save or load the present depth and its guesses.
PetscErrorCode HjHierarchyArchive(HjHierarchy *hierarchy, HjArchive archive);

/// Go on to the next finer grid, given the solution on the present one. Collective.
PetscErrorCode HjHierarchyAdvance(HjHierarchy *hierarchy, Vec solution, HjQuality quality);
