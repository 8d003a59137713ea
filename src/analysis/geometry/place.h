// The point that `-at` names.
#pragma once

#include "analysis/geometry/bracket.h"

/// A point of phase space, by the variables of a trial. What the user has not given is NaN.
typedef struct {
  bool is_given;
  double values[HJ_MAX_PHASE];
} HjPhasePoint;

/// Read "x=0,y=1,v_x=2", which may be NULL. Without t it is the start of the problem.
PetscErrorCode HjPhasePointRead(const HjGeometry *geometry, const char *text, HjPhasePoint *place);
