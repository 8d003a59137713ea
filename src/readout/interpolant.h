// The fields of a result between their nodes, on one rank. Pages of the file are read when first needed.
#pragma once

#include "readout/cone.h"
#include "result/reader.h"

#define HJ_TIME_WIDTH 7 ///< The snapshots that a time between them is interpolated from.

typedef struct HjInterpolant_ *HjInterpolant;

/// Interpolate at the order of the result's scheme. Beside values that are not finite, and beside kinks if the fields
/// `may_have_kinks`, only the nodes on the point's own side take part (see rough.h). The arguments must outlive it.
/// Release with HjInterpolantDestroy().
PetscErrorCode HjInterpolantCreate(HjReader reader, const HjLayout *layout, bool may_have_kinks,
                                   HjInterpolant *interpolant);
PetscErrorCode HjInterpolantDestroy(HjInterpolant *interpolant);

/// Announce a point source of a steady problem. Near it, the square of the rise above its tilted plane is interpolated,
/// which is smooth where the field is not.
PetscErrorCode HjInterpolantAddCone(HjInterpolant interpolant, HjSourceCone shape);

/// Go to `point[dim]`, or return false if it lies outside the box. The point is moved into the range of a periodic
/// axis, and onto a face or a snapshot that it misses by round-off.
bool HjInterpolantMoveTo(HjInterpolant interpolant, double point[]);

/// At the point moved to. A page that cannot be read gives NaN and a `message` (see HjFail()).
double HjInterpolantGetValue(HjInterpolant interpolant, int field, char message[]);

/// The same with slopes: each axis d with bit d set in `axes` gets its entry of `slopes[dim]`.
double HjInterpolantGetValueAndSlopes(HjInterpolant interpolant, int field, int axes, double slopes[], char message[]);

/// The value at a `node[coordinates]`, at the time of the point moved to.
double HjInterpolantGetNodeValue(HjInterpolant interpolant, int field, const int node[], char message[]);

/// Whether the first axis holds the snapshots of a result that was stepped in time.
bool HjInterpolantHasSnapshots(HjInterpolant interpolant);

/// Of the points noted between snapshots, the one interpolated worst.
typedef struct {
  bool is_found;
  double time;
  double error; ///< The change in a value that the farthest snapshot makes.
} HjTimeError;

/// Note the point moved to, and return whether it is the worst so far. At a stored time this does nothing.
bool HjInterpolantNoteTimeError(HjInterpolant interpolant, char message[]);
HjTimeError HjInterpolantGetTimeError(HjInterpolant interpolant);
