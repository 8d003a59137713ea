// Formulas in a stored solution, evaluated at points of the box, on one rank.
#pragma once

#include "readout/stored.h"

#define HJ_READOUT_SIZE 1024 ///< The most points that are evaluated together.

typedef struct HjReadout_ *HjReadout;

/// `formulas[count]` are in t, q, the stored fields and the gradient of S. Only the fields that they use are read.
/// Release with HjReadoutDestroy().
PetscErrorCode HjReadoutCreate(const HjStored *stored, int count, const HjFormula formulas[], HjReadout *readout);
PetscErrorCode HjReadoutDestroy(HjReadout *readout);

/// Interpolate at one more point, and leave the interpolant there. Returns false if it lies outside the box.
bool HjReadoutAddPoint(HjReadout readout, const double point[HJ_MAX_AXES], char message[]);

/// Evaluate at the points added since the last call, into `values[count][points]`. Outside the box all are NaN. In an
/// obstacle, and wherever else no path arrives, S is +inf and all other formulas of it are NaN.
void HjReadoutFinish(HjReadout readout, double *const values[]);
