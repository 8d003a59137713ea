// The ranges of a chart's axes, and the size of its frame.
#pragma once

#include "figure/canvas.h"

/// The canvas has no `cairo` yet.
HjCanvas HjChartLayOut(const HjChart *chart);
