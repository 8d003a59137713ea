// Curves with their markers, and guide lines.
#pragma once

#include "figure/canvas.h"

/// Draw the chart's curves and guides.
void HjCurvesDraw(const HjCanvas *canvas);

/// Draw a level line in the style of a curve.
void HjCurveDrawSample(const HjCanvas *canvas, const HjCurve *curve, HjPlace start, double length);

/// Whether a curve has a point `i` with a place on the page.
bool HjCurveIsDrawnAt(const HjCanvas *canvas, const HjCurve *curve, size_t i);

/// The ends of a guide line, in the chart's units. Returns false if its curve has too few points to put it by.
bool HjSlopeLineGetEnds(const HjChart *chart, const HjSlopeLine *guide, double x[2], double y[2]);

/// Add to the path an arrowhead of this length, centred on `place`, that points away from `behind`.
void HjArrowAdd(cairo_t *cairo, HjPlace place, HjPlace behind, double length);
