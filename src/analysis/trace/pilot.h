// What steers paths through a result: the length of their steps, where they end, and how they come home to a source.
#pragma once

#include "analysis/trace/guide.h"
#include "flow/bundle.h"

#define HJ_OPEN_DURATION 1e30 ///< Of a path that is to run back until it reaches its source.

typedef struct HjPilot_ *HjPilot;

/// The arguments must outlive it. Release with HjPilotDestroy().
PetscErrorCode HjPilotCreate(const HjDynamics *dynamics, HjGuide guide, HjPilot *pilot);
PetscErrorCode HjPilotDestroy(HjPilot *pilot);

/// Take on one of HJ_GUIDED_PATHS paths from a start, t and the coordinates. Returns false if that is outside the box.
/// Events go to `fortune`.
bool HjPilotBegin(HjPilot pilot, int path, double start[], double duration, HjFortune *fortune);

/// Whether no path reaches a start, where S has this value.
bool HjPilotIsUnreached(HjPilot pilot, const double start[], double action);

/// Whether a path is so near its source that it follows Hamilton's equations, since S is a cone there.
bool HjPilotIsHoming(HjPilot pilot, int path);

/// The margin of a path at a `place`, t and the coordinates, with its lifted `phase` point and the `rates` there.
double HjPilotGetMargin(HjPilot pilot, int path, const double place[], const double phase[], const double rates[]);

/// Change the `rates[row][lane]` of a path where the slopes of S are no guide.
void HjPilotSteer(HjPilot pilot, int path, int lane, double *const rates[]);

/// Accept the point whose margin was taken last.
void HjPilotReview(HjPilot pilot, int path, double state[], HjStepLimits *limits);

/// Move a `place` out of the obstacles, which the grid knows only to a cell, and into the box. Returns whether it
/// moved.
bool HjPilotKeepClear(HjPilot pilot, double place[]);

/// Move the last `place` of a path that has stopped onto what it has reached. One that has not, but is open, is at
/// rest.
void HjPilotLand(HjPilot pilot, int path, bool has_stopped, double place[]);
