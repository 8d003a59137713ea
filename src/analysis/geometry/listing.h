// The formulas that are derived from a system, each with a label and with its value at a point.
#pragma once

#include "analysis/geometry/findings.h"
#include "analysis/geometry/place.h"
#include "problem/arena.h"

typedef struct {
  const char *heading; ///< The same pointer throughout a group.
  const char *label;
  HjFormula formula;
  double value; ///< NaN if it varies, and the place lacks one of its variables.
} HjListed;

typedef struct {
  HjArena arena;
  int count;
  HjListed *items;
  HjFlag flag;                          ///< Of the anchors at the place; it has no layers without one.
  double obstruction, unit_obstruction; ///< There, in the given frame and in an orthonormal one.
} HjListing;

/// Components of tensors that are zero are left out. Release `arena` with HjArenaDestroy().
HjListing HjListFormulas(const HjFindings *findings, const HjPhasePoint *place);
