// One-sided differences of order 1 to 5, for a vector of nodes of a row.
#pragma once

#include "solvers/stencils/rows.h"

enum { MAX_ORDER = 5 };

/// The n-th differences over a stencil, by their first node. On a stretched axis they are n! times the divided ones,
/// in the units of HjSpacings.
typedef Lanes Table[MAX_ORDER + 1][STENCIL];

HJ_INLINE void FillTable(const Row *row, int axis, int unknown, Table d) {
  HJ_UNROLL for (int k = 0; k < STENCIL; k++) d[0][k] = Load(row->around[axis][unknown][k] + row->index[LAST]);
  HJ_UNROLL for (int n = 1; n <= MAX_ORDER; n++) {
    HJ_UNROLL for (int k = 0; k < STENCIL - n; k++) {
      d[n][k] = (d[n - 1][k + 1] - d[n - 1][k]) * GetStretch(row, axis, HJ_SPACING_DIVISOR(n, k));
    }
  }
}

/// The weights of the second to the fifth difference. Each further node raises the order by one: 0, -1, -2, +1, -3, +2
/// toward the lower side. All five stencils are stable for flow from that side.
HJ_INLINE void GetWeights(Lanes order, Lanes weights[MAX_ORDER - 1]) {
  static const double full[] = {1. / 2, 1. / 3, -1. / 12, -1. / 20};
  HJ_UNROLL for (int k = 0; k < MAX_ORDER - 1; k++) {
    weights[k] = Select(order > Broadcast(k + 1), Broadcast(full[k]), Broadcast(0));
  }
}

/// One unknown's slopes toward each side along one axis, times the distance to the neighbour there.
HJ_INLINE void GetLinearDifferences(const Row *row, int axis, int unknown, const Lanes lower[], const Lanes upper[],
                                    Slopes slope) {
  Table d;
  FillTable(row, axis, unknown, d);
  Lanes w[2][MAX_ORDER - 1];
  HJ_UNROLL for (int k = 0; k < MAX_ORDER - 1; k++) {
    w[HJ_LOWER][k] = lower[k] * GetStretch(row, axis, HJ_SPACING_SIDE(HJ_LOWER, HJ_SIDE_WEIGHTS + k));
    w[HJ_UPPER][k] = upper[k] * GetStretch(row, axis, HJ_SPACING_SIDE(HJ_UPPER, HJ_SIDE_WEIGHTS + k));
  }
  const Lanes slopes[] = {d[1][2] + w[0][0] * d[2][1] + w[0][1] * d[3][1] + w[0][2] * d[4][0] + w[0][3] * d[5][0],
                          d[1][3] - w[1][0] * d[2][3] + w[1][1] * d[3][2] - w[1][2] * d[4][2] + w[1][3] * d[5][1]};
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    slope[side][unknown] = slopes[side] * GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_GAP));
  }
}

HJ_INLINE void DivideAxisBySpacing(const HjBlock *block, const Row *row, int axis, Slopes slope) {
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
    slope[HJ_LOWER][c] *= GetInverseSpacing(block, row, axis, HJ_LOWER);
    slope[HJ_UPPER][c] *= GetInverseSpacing(block, row, axis, HJ_UPPER);
  }
}

HJ_INLINE void DivideBySpacing(const HjBlock *block, const Row *row, Point *point) {
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) DivideAxisBySpacing(block, row, a, point->slope[a]);
}
