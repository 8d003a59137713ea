// Curves with their markers, guide lines and legend.
#pragma once

#include "figure/canvas.h"

/// Draw the chart's curves and guides.
void HjCurvesDraw(const HjCanvas *canvas);

/// The ends of a guide line, in the chart's units. Returns false if its curve has too few points to put it by.
bool HjSlopeLineGetEnds(const HjChart *chart, const HjSlopeLine *guide, double x[2], double y[2]);

/// Draw the legend at a corner or side that no curve reaches, or else outside the frame from `outside_x` on.
void HjLegendDraw(const HjCanvas *canvas, double outside_x);

/// Add to the path an arrowhead of this length, centred on `place`, that points away from `behind`.
void HjArrowAdd(cairo_t *cairo, HjPlace place, HjPlace behind, double length);
