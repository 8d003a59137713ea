// The key to a chart's curves.
#pragma once

#include "figure/canvas.h"

/// Draw the legend at a corner or side that no curve reaches, or else outside the frame from `outside_x` on.
void HjLegendDraw(const HjCanvas *canvas, double outside_x);
