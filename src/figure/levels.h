// The values at which a field's colour changes.
#pragma once

#include "figure/chart.h"
#include "figure/colours.h"
#include "figure/scale.h"

typedef struct {
  HjTicks edges;             ///< Of the bands, increasing. At least two.
  bool has_below, has_above; ///< Whether values lie beyond the edges. They get a band of their own.
} HjLevels;

/// Round levels: evenly spaced, unless a few peaks would take most of the colours. Then they are graded, close together
/// around the median and ever wider apart toward the peaks. Returns false if memory runs out.
bool HjLevelsChoose(const HjSheet *field, const HjChartAxis *request, HjLevels *levels);

/// The colour above an edge, or for -1 that below all.
HjColour HjLevelsGetColour(const HjLevels *levels, int edge);
