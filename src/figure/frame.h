// The frame of a chart with its ticks and labels, and the colour bar.
#pragma once

#include "figure/canvas.h"
#include "figure/levels.h"

/// Faint lines at the labelled ticks.
void HjFrameDrawGrid(const HjCanvas *canvas);

/// Draw the frame, the title and, unless `levels` is NULL, the colour bar. Returns the x right of which the page is
/// free.
double HjFrameDraw(const HjCanvas *canvas, const HjLevels *levels);
