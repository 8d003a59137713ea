// A result as the guide of paths: it gives the momenta and S at their places, and bounds them by its box.
#pragma once

#include "analysis/trace/dynamics.h"
#include "analysis/trace/event.h"

enum { HJ_GUIDED_PATHS = 16 }; ///< The most in one call.

typedef struct HjGuide_ *HjGuide;

/// The arguments must outlive it. Release with HjGuideDestroy().
PetscErrorCode HjGuideCreate(const HjStored *stored, const HjDynamics *dynamics, HjGuide *guide);
PetscErrorCode HjGuideDestroy(HjGuide *guide);

/// Why a page of the result could not be read, or "".
const char *HjGuideGetMessage(HjGuide guide);

/// The axis of a row of t or a coordinate, or NULL for the t of a steady result.
const HjAxis *HjGuideGetAxis(HjGuide guide, int row);

/// Move phase points into the box, and onto the graph of the solution but for those that are `is_free`, which may be
/// NULL. With `is_accepted`, they count in the estimate of the error between snapshots.
void HjGuideLift(HjGuide guide, int count, const bool is_free[], bool is_accepted, double *const phase[]);

/// Correct the rates of the points lifted last, if that took them across a pole.
void HjGuideUnfold(HjGuide guide, int count, double *const rates[]);

/// How far a point, t and the coordinates, lies inside the box, as a share of it, and the event of its nearest face.
double HjGuideGetDepth(HjGuide guide, const double point[], HjEvent *face);

/// Move the coordinates of a point onto the faces that they lie beyond, and t as well.
void HjGuideConfine(HjGuide guide, double point[]);

/// The spacing of the grid at a point, by row. That of an azimuth grows toward the poles, so that cells stay square.
void HjGuideGetSpacings(HjGuide guide, const double point[], double spacings[]);

/// S at a node of a steady result.
double HjGuideGetNodeValue(HjGuide guide, const int node[]);

/// Whether the result is of first order only, somewhere or everywhere.
bool HjGuideIsCrude(HjGuide guide);
