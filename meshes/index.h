// Loops over the nodes of a box with any number of axes.
#pragma once

#include <stdbool.h>

/// Step `index[dim]`, which counts from the start of a box, to the next node. Returns false after the last.
static inline bool HjIndexAdvance(int dim, const int count[], int index[]) {
  for (int axis = dim - 1; axis >= 0; index[axis--] = 0)
    if (++index[axis] < count[axis]) return true;
  return false;
}
