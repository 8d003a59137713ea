// Filled contours.
#pragma once

#include "figure/canvas.h"
#include "figure/levels.h"

/// Draw the chart's field, and hatch where it is not finite. Returns false if memory runs out.
bool HjContoursDraw(const HjCanvas *canvas, const HjLevels *levels);

/// Fill the current path with that hatching.
void HjHatchPath(const HjCanvas *canvas);
