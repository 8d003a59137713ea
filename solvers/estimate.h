// Richardson's estimate of a solution's error, from how it differs from those on two coarser grids.
#pragma once

#include "checkpoint/archive.h"

/// What goes with an estimate of the largest error.
typedef struct {
  double mean;      ///< Over all nodes and unknowns.
  bool has_kinks;   ///< The largest error lies at them, and falls at a low order.
  bool is_doubtful; ///< The coarser grids do not resolve the solution.
  int unseen_axes;  ///< A bit for each axis that was not coarsened, so that the error along it does not show.
  double seconds;   ///< The part of the solve's time that the estimate took.
} HjEstimate;

/// The difference between the solutions on two grids, over all unknowns. Zeros say that there is none.
typedef struct {
  double ratio; ///< Of the spacings.
  double largest, mean;
  int unseen_axes;
  double round_off; ///< Of the finer solution, as last measured. No gap shows it if both solutions round alike.
} HjGap;

/// Whether an axis is coarser than another by enough for their gap to show the error along it.
bool HjAxisIsCoarser(const HjAxis *coarse, const HjAxis *fine);

/// Raise `gap` to the difference between two solutions, at the nodes of the coarser, which is overwritten. Collective.
PetscErrorCode HjGapMeasure(HjGrid coarse, Vec values, HjGrid fine, Vec finer_values, HjGap *gap);

/// Save or load a gap, if there is one.
PetscErrorCode HjGapArchive(HjGap *gap, HjArchive archive, const char *name);

/// The order at which the largest error falls, from `gaps[2]`: that to the finest grid, and that to the one before.
/// NaN unless both are there.
double HjGapsGetOrder(const HjGap gaps[2]);

/// What an error is trusted to fall at, whatever the gaps show. The greatest is taken where they show nothing.
typedef struct {
  double least, greatest;
} HjOrders;

/// The largest error on the finest grid, or NaN without any gap. `estimate` must say already whether there are kinks,
/// and gets the rest but for its time.
double HjGapsEstimate(const HjGap gaps[2], HjOrders orders, HjEstimate *estimate);
