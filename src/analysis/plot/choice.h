// Which slice of a result a figure shows.
#pragma once

#include "analysis/plot/sketch.h"

/// Set the sketch's axes, point and fields from its request, with defaults for what that leaves open. The time stays
/// NaN where a line plot shows several. Collective.
PetscErrorCode HjSketchChooseSlice(HjSketch *sketch);

/// The formula of a stored field's name, or of any text that an output may be. `option` gave it. Collective.
PetscErrorCode HjSketchReadField(HjSketch *sketch, const char *option, const char *text, HjFormula *formula);
