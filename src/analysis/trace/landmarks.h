// The sources, the faces with data and the obstacles of a steady scalar problem, as seen from a point of a path.
#pragma once

#include "analysis/trace/guide.h"

typedef struct HjLandmarks_ *HjLandmarks;

typedef struct {
  HjEvent event;                    ///< What reaching it means.
  const double *point;              ///< Of a source that is one; else NULL.
  double distance;                  ///< In cells, and negative inside. Far from a region it is a rough guess.
  double value;                     ///< Of S on a source or a face.
  double shift[HJ_MAX_COORDINATES]; ///< The way to a point or to the surface, in the coordinates.
} HjLandmark;

/// The arguments must outlive it. Release with HjLandmarksDestroy().
PetscErrorCode HjLandmarksCreate(const HjDynamics *dynamics, HjGuide guide, HjLandmarks *landmarks);
PetscErrorCode HjLandmarksDestroy(HjLandmarks *landmarks);

/// Whether the problem has anywhere for a path to come from.
bool HjProblemHasOrigin(HjProblem problem);

/// All of them from a place, which is t and the coordinates. They hold until the next call.
const HjLandmark *HjLandmarksSurvey(HjLandmarks landmarks, const double place[], int *count);

/// The least `distance` of an obstacle from a place, or +inf. This is a call as above.
double HjLandmarksGetClearance(HjLandmarks landmarks, const double place[]);
