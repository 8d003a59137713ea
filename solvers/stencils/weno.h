// One-sided differences that lean away from kinks: WENO-Z (Borges et al. 2008), in the form of Jiang and Peng (2000).
#pragma once

#include "solvers/stencils/slopes.h"

// The weights are ideal * (1 + (gap / roughness)^2). Give the second factors over a common denominator, which leaves
// one division. The second differences come from the upwind side. `floor` is a roughness that still counts as smooth.
HJ_INLINE void GetTrust5(const Lanes second[4], double scale, Lanes floor, Lanes trust[3]) {
  const Lanes b = second[1], c = second[2], ab = second[0] - b, bc = b - c, cd = c - second[3];
  const Lanes slope0 = ab - 2 * b, slope1 = b + c, slope2 = cd + 2 * c;
  const Lanes rough0 = (slope0 * slope0 + 13. / 3 * ab * ab) * scale + floor;
  const Lanes rough1 = (slope1 * slope1 + 13. / 3 * bc * bc) * scale + floor;
  const Lanes rough2 = (slope2 * slope2 + 13. / 3 * cd * cd) * scale + floor;
  const Lanes gap = rough0 - rough2, square0 = rough0 * rough0, square1 = rough1 * rough1, square2 = rough2 * rough2;
  trust[0] = (square0 + gap * gap) * (square1 * square2);
  trust[1] = (square1 + gap * gap) * (square0 * square2);
  trust[2] = (square2 + gap * gap) * (square0 * square1);
}

// What raises the first difference toward one side to the scheme's order, with the sign that it has on the lower side.
HJ_INLINE Lanes Weno5(const Row *row, int axis, int side, const Lanes second[4], double scale, Lanes floor) {
  Lanes weights[3], third[3];
  GetTrust5(second, scale, floor, weights);
  const Lanes b = second[1], c = second[2];
  if (!IsStretched(axis)) {
    const Lanes ab = second[0] - b, bc = b - c, cd = c - second[3];
    const Lanes mixed =
        (weights[0] * (ab - bc) + 1.5 * weights[2] * (bc - cd)) / (weights[0] + 6 * weights[1] + 3 * weights[2]);
    return 1. / 3 * (c + 0.5 * b - mixed);
  }
  HJ_UNROLL for (int k = 0; k < 3; k++) {
    weights[k] *= GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_IDEAL + k));
    third[k] = (second[k + 1] - second[k]) * GetStretch(row, axis, HJ_SPACING_DIVISOR(3, side == HJ_LOWER ? k : 3 - k));
  }
  const Lanes behind = GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_GAP));
  const Lanes ahead = GetStretch(row, axis, HJ_SPACING_SIDE(!side, HJ_SIDE_GAP));
  const Lanes far = 1. / 3 * GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_WEIGHTS + 1));
  const Lanes cubics[] = {0.5 * behind * b + far * third[0], 0.5 * behind * b + far * third[1],
                          behind * (0.5 * c - 1. / 6 * ahead * third[2])};
  return (weights[0] * cubics[0] + weights[1] * cubics[1] + weights[2] * cubics[2]) /
         (weights[0] + weights[1] + weights[2]);
}

HJ_INLINE Lanes Weno3(const Row *row, int axis, int side, const Lanes second[4], double scale, Lanes floor) {
  const Lanes b = second[1], c = second[2];
  const Lanes rough0 = b * b * scale + floor, rough1 = c * c * scale + floor, gap = (b - c) * (b - c) * scale;
  Lanes weights[] = {(rough0 * rough0 + gap * gap) * (rough1 * rough1),
                     (rough1 * rough1 + gap * gap) * (rough0 * rough0)};
  HJ_UNROLL for (int k = 0; k < 2; k++) {
    weights[k] *=
        IsStretched(axis) ? GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_IDEAL + k)) : Broadcast(k + 1);
  }
  return 0.5 * GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_GAP)) * (weights[0] * b + weights[1] * c) /
         (weights[0] + weights[1]);
}

// 1 where the solution is smooth, and 0 around a kink. Fourth differences fall as h^4 in the one case and as h in the
// other, so a threshold of h^2 parts them. It leaves the full order to five waves across a hundred nodes.
HJ_INLINE Lanes GetSmoothness(const HjBlock *block, int axis, Lanes fourth) {
  const double scale = block->inverse_size / (50 * block->inverse_nodes[axis] * block->inverse_nodes[axis]);
  return Max(Min(2 - fourth * scale, Broadcast(1)), Broadcast(0));
}

// The value nearest to zero between two others.
HJ_INLINE Lanes Flattest(Lanes least, Lanes greatest) { return Max(least, Min(greatest, Broadcast(0))); }

/// The slopes of a scalar toward each side along one axis, times the distance to the neighbour there.
HJ_INLINE void GetWenoDifferences(const HjBlock *block, const HjView *view, const Row *row, int axis, Point *point) {
  Table d;
  FillTable(row, axis, 0, d);
  point->value[0] = d[0][HJ_HALO_WIDTH];
  // A solution whose slope changes by its own size across the box is smooth, also at its inflections.
  const double scale = block->inverse_size * block->inverse_size, bend = block->inverse_nodes[axis];
  const Lanes floor = (d[1][2] * d[1][2] + d[1][3] * d[1][3]) * (2 * bend * bend * scale) + 1e-28;
  // Beside data, ghosts that are extrapolated across a kink could drive the next node away from it. The test uses no
  // ghosts, which magnify the error of a stage in time.
  Lanes beside_data = Broadcast(1);
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    if (!block->faces[axis][side].data || !IsNearFace(block, view, row, axis, side, HJ_HALO_WIDTH)) continue;
    const Lanes depth = GetDepth(view, row, axis, side);
    const Lanes inside =
        Select(depth > Broadcast(0), d[4][side == HJ_LOWER ? 2 : 0], 0.25 * d[3][side == HJ_LOWER ? 3 : 0]);
    beside_data = Select(depth > Broadcast(2), beside_data, GetSmoothness(block, axis, Abs(inside)));
  }
  const Lanes fourth = Max(Max(Abs(d[4][0]), Abs(d[4][1])), Abs(d[4][2]));
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    Lanes first = d[1][2 + side], second[4], share = beside_data;
    HJ_UNROLL for (int k = 0; k < 4; k++) { second[k] = d[2][side == HJ_LOWER ? k : 4 - k]; }
    // Next to a face, these differences serve only flow that enters.
    const Lanes depth = GetDepth(view, row, axis, side);
    if (IsNearFace(block, view, row, axis, side, HJ_HALO_WIDTH) && block->faces[axis][side].kind == HJ_FACE_LINEAR) {
      // The solution goes on linearly. Nothing holds the face's own slope in check, so take the flattest inside.
      const Lanes *inside = &d[1][side == HJ_LOWER ? 3 : 0];
      const Lanes flattest =
          Flattest(Min(Min(inside[0], inside[1]), inside[2]), Max(Max(inside[0], inside[1]), inside[2]));
      first = Select(depth > Broadcast(0), first, flattest);
      share = Select(depth > Broadcast(1), share, Broadcast(0));
      second[0] = Select(depth > Broadcast(2), second[0], Broadcast(0));
    }

    const Lanes gap = GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_GAP));
    Lanes correction = HJ_ORDER == 5   ? Weno5(row, axis, side, second, scale, floor)
                       : HJ_ORDER == 3 ? Weno3(row, axis, side, second, scale, floor)
                                       : Broadcast(0);
    // Where H has an inflection, even the whole minmod correction can keep a kink from splitting as it must.
    if (HJ_HAS_INFLECTION && HJ_ORDER > 1) {
      const Lanes minmod = 0.25 * gap * Flattest(Min(second[1], second[2]), Max(second[1], second[2]));
      correction = minmod + GetSmoothness(block, axis, fourth) * (correction - minmod);
    }
    point->slope[axis][side][0] = gap * (side == HJ_LOWER ? first + share * correction : first - share * correction);
  }
}
