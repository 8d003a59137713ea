// Evenly spaced streamlines, after Jobard and Lefer (1997). They show directions to the accuracy of a picture.
#pragma once

#include "figure/canvas.h"

/// Draw the chart's flow, on linear axes. Returns false if memory runs out.
bool HjStreamlinesDraw(const HjCanvas *canvas);
