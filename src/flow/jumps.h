// Jumps in the data across which the flows converge. They cross at once, though no single characteristic shows it.
#pragma once

#include "flow/finding.h"

/// Along the line through `point[dim]` in the direction of an axis, find where within a window the flow converges most
/// steeply, and move the point there. Return whether that is a jump at which characteristics cross.
bool HjFindFront(const HjFlow *flow, const HjSourceWindow *window, int axis, double point[]);

/// Count in the crossings on the edge between two sources, at the projections of `points[dim]` of the first.
void HjInspectEdge(const HjFlow *flow, const HjSource *source, const HjSource *other, const HjLanes points[],
                   HjFinding *finding);
