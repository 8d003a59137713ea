// The fields of a result between their nodes, on one rank. Pages of the file are read when first needed.
#pragma once

#include "io/reader.h"

#define HJ_TIME_WIDTH 7 ///< The snapshots that a time between them is interpolated from.

typedef struct HjInterpolant_ *HjInterpolant;

/// Interpolate at the order of the result's scheme. The arguments must outlive it. Release with HjInterpolantDestroy().
PetscErrorCode HjInterpolantCreate(HjReader reader, const HjLayout *layout, HjInterpolant *interpolant);
PetscErrorCode HjInterpolantDestroy(HjInterpolant *interpolant);

/// Go to `point[dim]`, or return false if it lies outside the box. The point is moved into the range of a periodic
/// axis, and onto a face or a snapshot that it misses by round-off.
bool HjInterpolantMoveTo(HjInterpolant interpolant, double point[]);

/// At the point moved to. A page that cannot be read gives NaN and a `message` (see HjFail()).
double HjInterpolantGetValue(HjInterpolant interpolant, int field, char message[]);
double HjInterpolantGetSlope(HjInterpolant interpolant, int field, int axis, char message[]);

/// Whether the point lies between the stored times of a result that was stepped in time. Only then is there an estimate
/// of the error in t: the change in the value that the farthest snapshot makes.
bool HjInterpolantIsBetweenSnapshots(HjInterpolant interpolant);
double HjInterpolantEstimateTimeError(HjInterpolant interpolant, int field, char message[]);

/// The largest magnitude in the pages read so far, of any field.
double HjInterpolantGetSize(HjInterpolant interpolant);
