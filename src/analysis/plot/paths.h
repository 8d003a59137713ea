// Tables that `trace` printed, as the curves of a chart.
#pragma once

#include "analysis/plot/sketch.h"

/// Add the files of the request. Over a slice, they take its axes, and are wrapped into periodic ones. Collective.
PetscErrorCode HjSketchAddPaths(HjSketch *sketch);
