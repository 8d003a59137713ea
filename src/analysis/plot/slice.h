// A slice of a result, sampled for a chart.
#pragma once

#include "analysis/plot/sketch.h"

/// Add the contours and streamlines, or the lines, that the request asks for. Collective.
PetscErrorCode HjSketchAddSlice(HjSketch *sketch);
