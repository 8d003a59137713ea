// The fields of a result between their nodes, on one rank. Pages of the file are read when first needed.
#pragma once

#include "io/reader.h"

typedef struct HjInterpolant_ *HjInterpolant;

/// Interpolate with `width` nodes per axis. The arguments must outlive it. Release with HjInterpolantDestroy().
PetscErrorCode HjInterpolantCreate(HjReader reader, const HjLayout *layout, int width, HjInterpolant *interpolant);
PetscErrorCode HjInterpolantDestroy(HjInterpolant *interpolant);

/// Go to `point[dim]`, or return false if it lies outside the box. The point is moved into the range of a periodic
/// axis, and onto a face that it misses by round-off.
bool HjInterpolantMoveTo(HjInterpolant interpolant, double point[]);

/// At the point moved to. A page that cannot be read gives NaN and a `message` (see HjFail()).
double HjInterpolantGetValue(HjInterpolant interpolant, int field, char message[]);
double HjInterpolantGetSlope(HjInterpolant interpolant, int field, int axis, char message[]);
