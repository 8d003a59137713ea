// One-sided differences of order 1 to 5 along every axis, for a vector of nodes of a row.
#pragma once

#include <string.h>

#include "kernel/lanes.h"
#include "solvers/stencils/interface.h"

#define HJ_UNROLL _Pragma("GCC unroll 8")

enum { LAST = HJ_DIM - 1, STENCIL = 2 * HJ_HALO_WIDTH + 1, MAX_ORDER = 5 };

/// A row along the last axis, and the rows around it.
typedef struct {
  size_t offset;
  int index[HJ_DIM]; ///< The last entry moves along the row.
  bool is_on_face;   ///< Of another axis than the last.
  const double *around[HJ_DIM][HJ_UNKNOWNS][STENCIL];
} Row;

/// The unknowns and their differences toward each side, in the order of the generated functions' inputs.
typedef union {
  struct {
    Lanes value[HJ_UNKNOWNS], slope[HJ_DIM][2][HJ_UNKNOWNS];
  };
  Lanes all[HJ_UNKNOWNS * (1 + 2 * HJ_DIM)];
} Point;

/// Where the vector that covers node `j` starts. The last of a run overlaps the one before, so that none is partial.
HJ_INLINE int VectorStart(int j, int end) { return j < end - HJ_LANES ? j : end - HJ_LANES; }

static void OpenRow(const HjBlock *block, const HjView *view, size_t offset, Row *row) {
  const size_t length = (size_t)view->count[LAST], halo_bytes = HJ_HALO_WIDTH * sizeof(double);
  row->offset = offset;
  row->is_on_face = false;
  for (int a = 0; a < LAST; a++) {
    const int i = row->index[a] = (int)(offset / view->inner[a] % (size_t)view->count[a]);
    row->is_on_face |=
        (i == 0 && block->faces[a][HJ_LOWER].kind) || (i == view->count[a] - 1 && block->faces[a][HJ_UPPER].kind);
    for (int c = 0; c < HJ_UNKNOWNS; c++)
      for (int k = 0; k < STENCIL; k++) row->around[a][c][k] = HjViewLocate(view, c, offset, a, i, k - HJ_HALO_WIDTH);
  }
  for (int c = 0; c < HJ_UNKNOWNS; c++) {
    double *line = block->scratch + (size_t)c * (length + STENCIL);
    memcpy(line, HjViewLocate(view, c, offset, LAST, 0, -HJ_HALO_WIDTH), halo_bytes);
    memcpy(line + HJ_HALO_WIDTH, HjViewLocate(view, c, offset, LAST, 0, 0), length * sizeof(double));
    memcpy(line + HJ_HALO_WIDTH + length, HjViewLocate(view, c, offset, LAST, 0, (int)length), halo_bytes);
    for (int k = 0; k < STENCIL; k++) row->around[LAST][c][k] = line + k;
  }
}

HJ_INLINE bool TouchesFace(const HjBlock *block, const HjView *view, const Row *row) {
  const int j = row->index[LAST];
  return row->is_on_face || (j == 0 && block->faces[LAST][HJ_LOWER].kind) ||
         (j == view->count[LAST] - HJ_LANES && block->faces[LAST][HJ_UPPER].kind);
}

/// The lanes that lie on a face of the grid.
HJ_INLINE Mask LanesOnFace(const HjBlock *block, const HjView *view, const Row *row, int axis, int side) {
  static const double lane_numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  const Lanes index = Broadcast(row->index[axis]) + (axis == LAST ? Load(lane_numbers) : Broadcast(0));
  const int face = side == HJ_LOWER ? 0 : view->count[axis] - 1;
  return index == Broadcast(block->faces[axis][side].kind ? face : -1);
}

/// The weights of the second to the fifth difference, for the slope toward one side. Each further node raises the
/// order by one: 0, -1, -2, +1, -3, +2 toward the lower side. All five stencils are stable for flow from that side.
HJ_INLINE void GetWeights(const HjBlock *block, const HjView *view, size_t node, int axis, int side, Lanes weights[]) {
  static const double full[] = {1. / 2, 1. / 3, -1. / 12, -1. / 20};
  Lanes order = Broadcast(block->order);
  if (HJ_IS_SCALAR) {
    signed char __attribute__((vector_size(HJ_LANES))) limit;
    memcpy(&limit, block->orders + (size_t)(2 * axis + side) * view->size + node, sizeof limit);
    order = Min(order, __builtin_convertvector(limit, Lanes));
  }
  HJ_UNROLL for (int k = 0; k < MAX_ORDER - 1; k++) weights[k] =
      Select(order > Broadcast(k + 1), Broadcast(full[k]), Broadcast(0));
}

/// The values and the undivided differences at the row's current vector of nodes.
HJ_INLINE void GetDifferences(const HjBlock *block, const HjView *view, const Row *row, Point *point) {
  const int j = row->index[LAST];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    Lanes lower[MAX_ORDER - 1], upper[MAX_ORDER - 1];
    GetWeights(block, view, row->offset + (size_t)j, a, HJ_LOWER, lower);
    GetWeights(block, view, row->offset + (size_t)j, a, HJ_UPPER, upper);
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      Lanes d[MAX_ORDER + 1][STENCIL]; // The n-th differences, by their first node.
      HJ_UNROLL for (int k = 0; k < STENCIL; k++) d[0][k] = Load(row->around[a][c][k] + j);
      HJ_UNROLL for (int n = 1; n <= MAX_ORDER; n++) {
        HJ_UNROLL for (int k = 0; k < STENCIL - n; k++) d[n][k] = d[n - 1][k + 1] - d[n - 1][k];
      }
      point->value[c] = d[0][3];
      point->slope[a][HJ_LOWER][c] =
          d[1][2] + lower[0] * d[2][1] + lower[1] * d[3][1] + lower[2] * d[4][0] + lower[3] * d[5][0];
      point->slope[a][HJ_UPPER][c] =
          d[1][3] - upper[0] * d[2][3] + upper[1] * d[3][2] - upper[2] * d[4][2] + upper[3] * d[5][1];
      // On a face the outward difference is the mirror image of the inward one, which linear extrapolation negates.
      if (HJ_IS_SCALAR && TouchesFace(block, view, row)) {
        HJ_UNROLL for (int side = 0; side < 2; side++) {
          Lanes *outward = &point->slope[a][side][c];
          *outward = Select(LanesOnFace(block, view, row, a, side), -d[1][3 - side], *outward);
        }
      }
    }
  }
}
