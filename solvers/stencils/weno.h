// One-sided differences that lean away from kinks: WENO-Z (Borges et al. 2008), in the form of Jiang and Peng (2000).
#pragma once

#include "solvers/stencils/slopes.h"

// The weights, ideal * (1 + (gap / roughness)^2), are put over a common denominator, which leaves one division.
// The second differences a, b, c, d come from the upwind side. `floor` is a roughness that still counts as smooth.
HJ_INLINE Lanes Weno5(Lanes a, Lanes b, Lanes c, Lanes d, double scale, Lanes floor) {
  const Lanes ab = a - b, bc = b - c, cd = c - d;
  const Lanes slope0 = ab - 2 * b, slope1 = b + c, slope2 = cd + 2 * c;
  const Lanes rough0 = (slope0 * slope0 + 13. / 3 * ab * ab) * scale + floor;
  const Lanes rough1 = (slope1 * slope1 + 13. / 3 * bc * bc) * scale + floor;
  const Lanes rough2 = (slope2 * slope2 + 13. / 3 * cd * cd) * scale + floor;
  const Lanes gap = rough0 - rough2, square0 = rough0 * rough0, square1 = rough1 * rough1, square2 = rough2 * rough2;
  const Lanes weight0 = (square0 + gap * gap) * (square1 * square2);
  const Lanes weight1 = (square1 + gap * gap) * (square0 * square2);
  const Lanes weight2 = (square2 + gap * gap) * (square0 * square1);
  const Lanes mixed = (weight0 * (ab - bc) + 1.5 * weight2 * (bc - cd)) / (weight0 + 6 * weight1 + 3 * weight2);
  return 1. / 3 * (c + 0.5 * b - mixed);
}

HJ_INLINE Lanes Weno3(Lanes b, Lanes c, double scale, Lanes floor) {
  const Lanes rough0 = b * b * scale + floor, rough1 = c * c * scale + floor, gap = (b - c) * (b - c) * scale;
  const Lanes weight0 = (rough0 * rough0 + gap * gap) * (rough1 * rough1);
  const Lanes weight1 = 2 * (rough1 * rough1 + gap * gap) * (rough0 * rough0);
  return 0.5 * (weight0 * b + weight1 * c) / (weight0 + weight1);
}

// 1 where the solution is smooth, and 0 around a kink, where the scheme must be the monotone one if H has an
// inflection. Fourth differences fall as h^4 in the one case and as h in the other, so a threshold of h^2 parts them.
// It leaves the full order to five waves across a hundred nodes.
HJ_INLINE Lanes GetSmoothness(const HjBlock *block, int axis, const Lanes fourth[]) {
  const double scale = block->inverse_size / (50 * block->inverse_nodes[axis] * block->inverse_nodes[axis]);
  const Lanes roughness = Max(Max(Abs(fourth[0]), Abs(fourth[1])), Abs(fourth[2])) * scale;
  return Max(Min(2 - roughness, Broadcast(1)), Broadcast(0));
}

/// The undivided differences of a scalar along one axis, toward each side.
HJ_INLINE void GetWenoDifferences(const HjBlock *block, const HjView *view, const Row *row, int axis, Point *point) {
  Table d;
  FillTable(row, axis, 0, d);
  point->value[0] = d[0][HJ_HALO_WIDTH];
  // A solution whose slope changes by its own size across the box is smooth, also at its inflections.
  const double scale = block->inverse_size * block->inverse_size, bend = block->inverse_nodes[axis];
  const Lanes floor = (d[1][2] * d[1][2] + d[1][3] * d[1][3]) * (2 * bend * bend * scale) + 1e-28;
  Lanes smoothness = HJ_HAS_INFLECTION ? GetSmoothness(block, axis, d[4]) : Broadcast(1);
  // Beside data, too: ghosts extrapolated across a kink could drive the next node away from it.
  HJ_UNROLL for (int side = 0; side < 2 && !HJ_HAS_INFLECTION; side++) {
    if (!block->faces[axis][side].data || !IsNearFace(block, view, row, axis, side, HJ_HALO_WIDTH)) continue;
    smoothness = Select(GetDepth(view, row, axis, side) < Broadcast(HJ_HALO_WIDTH), GetSmoothness(block, axis, d[4]),
                        smoothness);
  }
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    Lanes first = d[1][2 + side], second[4];
    HJ_UNROLL for (int k = 0; k < 4; k++) second[k] = d[2][side == HJ_LOWER ? k : 4 - k];
    Lanes share = smoothness;
    // These differences serve only flow that enters, so for them the solution goes on linearly. Nothing holds the
    // face's own slope in check, so it goes on with the flattest of those inside.
    if (IsNearFace(block, view, row, axis, side, HJ_HALO_WIDTH) && block->faces[axis][side].kind == HJ_FACE_LINEAR) {
      const Lanes depth = GetDepth(view, row, axis, side), *inside = &d[1][side == HJ_LOWER ? 3 : 0];
      const Lanes least = Min(Min(inside[0], inside[1]), inside[2]),
                  greatest = Max(Max(inside[0], inside[1]), inside[2]);
      first = Select(depth > Broadcast(0), first, Max(least, Min(greatest, Broadcast(0))));
      share = Select(depth > Broadcast(1), share, Broadcast(0));
      second[0] = Select(depth > Broadcast(2), second[0], Broadcast(0));
    }
    const Lanes correction = HJ_ORDER == 5   ? Weno5(second[0], second[1], second[2], second[3], scale, floor)
                             : HJ_ORDER == 3 ? Weno3(second[1], second[2], scale, floor)
                                             : Broadcast(0);
    point->slope[axis][side][0] = side == HJ_LOWER ? first + share * correction : first - share * correction;
  }
}
