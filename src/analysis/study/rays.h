// Points at which a section is known without any grid: on characteristics, traced from its data.
#pragma once

#include "problem/problem.h"

enum { HJ_MAX_RAY_POINTS = 1024 };

typedef struct {
  int count;
  double places[HJ_MAX_RAY_POINTS][HJ_MAX_AXES]; ///< t, which is 0 in a steady problem, and then the coordinates.
  double momenta[HJ_MAX_RAY_POINTS][HJ_MAX_RANK];
} HjRayPoints;

/// The points lie inside the box, and with `is_final` at the end of time. There may be none. Every rank finds the same.
PetscErrorCode HjRayPointsTrace(HjProblem problem, bool is_final, HjRayPoints *rays);
