// The way back to a source from node to node, where the slopes of a steady S are no guide: in a trap between nodes of a
// rough medium, at the edge of the reachable set, or beside a wall that is thinner than a cell.
#pragma once

#include "analysis/trace/landmarks.h"

/// A place, which is t and the coordinates, and what is known there.
typedef struct {
  const HjDynamics *dynamics;
  HjGuide guide;
  HjLandmarks landmarks;
  const double *place;
  double descent; ///< Of S, per cell.
} HjFooting;

/// Whether an obstacle hides a reached corner of the place's cell, so that S is interpolated through it.
bool HjFootingIsDivided(const HjFooting *footing);

/// S at the place, from the nodes in sight; +inf if none of them is reached.
double HjFootingEstimate(const HjFooting *footing);

/// Find the near node in sight to which S falls most steeply from `action`, among those below `ceiling`. Returns its
/// value, or +inf if there is none, and gives its `coordinates`.
double HjFootingFindNext(const HjFooting *footing, double action, double ceiling, double coordinates[]);
