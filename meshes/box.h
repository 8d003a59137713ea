// Boxes of nodes, and where they store each.
#pragma once

#include <stddef.h>

#include "base/sizes.h"

/// A box of nodes, by global index. Values on it are stored as [component][node], with the last axis contiguous.
typedef struct {
  int start[HJ_MAX_AXES], count[HJ_MAX_AXES];
} HjBox;

/// The box of `count[dim]` nodes that starts at 0.
HjBox HjBoxOfShape(int dim, const int count[]);

/// The nodes that two boxes share; there may be none.
HjBox HjBoxIntersect(int dim, const HjBox *a, const HjBox *b);

size_t HjBoxGetSize(int dim, const HjBox *box);

/// The global indices `index[dim]` of the node stored at `offset` in a box.
void HjBoxGetIndex(int dim, const HjBox *box, size_t offset, int index[]);

/// Where a box stores the node with the global indices `index[dim]`.
size_t HjBoxGetOffset(int dim, const HjBox *box, const int index[]);

/// A box as [outer][count[axis]][inner]: the number of nodes in the axes before `axis`, and in those after it.
size_t HjBoxGetOuterSize(const HjBox *box, int axis);
size_t HjBoxGetInnerSize(int dim, const HjBox *box, int axis);

/// The largest part of a box that holds its values from `offset` on without a gap, and at most `limit` of them.
HjBox HjBoxGetRun(int dim, const HjBox *box, size_t offset, size_t limit);
