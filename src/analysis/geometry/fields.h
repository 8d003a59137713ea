// The density, the obstruction and the conformal factor as a result file, on the grid of the problem.
#pragma once

#include "analysis/geometry/findings.h"
#include "readout/stored.h"

/// The result records `options`. `report` hears which fields it has, and may be NULL. Collective.
PetscErrorCode HjStoreFindings(const HjFindings *findings, const char *path, const char *options, PetscViewer report);

/// The obstruction is a formula, which needs no interpolation. Put its values into `rows[count][width]`, which hold a
/// point and then the interpolated fields of such a result, wherever it can be evaluated. Not collective.
PetscErrorCode HjEvaluateObstruction(const HjStored *stored, size_t count, size_t width, double rows[]);
