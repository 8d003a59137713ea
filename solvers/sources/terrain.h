// A steady problem's sources, obstacles and bounds, as data at the nodes of one grid.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"

/// In `walls`, the node itself lies in an obstacle. All its sides are then closed too.
#define HJ_SOLID 0x8000U

/// A node near a source whose value is known from its characteristic. No difference is accurate there, so the node
/// keeps `upper` in place of its equation, unless the first-order scheme gives less than `upper - margin`: then
/// another path arrives earlier, and it is a node like any other.
typedef struct {
  size_t offset;
  double margin;
} HjKnownNode;

/// The arrays have the shape [node of this rank's block]. Each is NULL, on all ranks, if nothing calls for it.
typedef struct {
  double *upper;         ///< The least of the sources' values and the upper bound, or +inf, as it is in obstacles.
  double *lower;         ///< The lower bound, which is applied last.
  unsigned short *walls; ///< Bit 2 axis + side: an obstacle touches the way to that neighbour, or to the node itself.
  size_t num_known;
  HjKnownNode *known; ///< By rising offset.
} HjTerrain;

/// `order` is that of the scheme. Collective. Release with HjTerrainDestroy(), also after a failure.
PetscErrorCode HjTerrainCreate(HjProblem problem, HjGrid grid, int order, HjTerrain *terrain);
PetscErrorCode HjTerrainDestroy(HjTerrain *terrain);
