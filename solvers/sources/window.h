// A box of nodes that may reach beyond a rank's block, and across periodic seams.
#pragma once

#include "meshes/grid.h"
#include "meshes/index.h"

typedef double HjTuple[HJ_MAX_COORDINATES];

typedef struct {
  int dim;
  HjBox box;
  size_t size, strides[HJ_MAX_COORDINATES];
  /// Per axis, by index from the box's start: the coordinate of the node, moved into the range, and that of the next
  /// node from there. At an upper face the two are equal.
  double *nodes[HJ_MAX_COORDINATES], *next[HJ_MAX_COORDINATES];
} HjWindow;

/// This rank's block and `margin` nodes around it, as far as the grid has any. Release with HjWindowDestroy().
PetscErrorCode HjWindowCreate(HjGrid grid, int margin, HjWindow *window);
PetscErrorCode HjWindowDestroy(HjWindow *window);

/// Where the window stores the node with the index `index[dim]` within the block.
size_t HjWindowGetOffset(const HjWindow *window, HjGrid grid, const int index[]);
