// One-sided differences that lean away from kinks: WENO-Z (Borges et al. 2008), in the form of Jiang and Peng (2000).
#pragma once

#include "solvers/stencils/slopes.h"

// The k-th of the five second differences, counted from one side.
HJ_INLINE Lanes GetSecond(const Lanes second[5], int side, int k) { return second[side == HJ_LOWER ? k : 4 - k]; }

// The change from it to the next, but always taken toward the upper side, so that both sides share their terms.
HJ_INLINE Lanes GetThird(const Lanes second[5], int side, int k) {
  return side == HJ_LOWER ? second[k + 1] - second[k] : second[4 - k] - second[3 - k];
}

// The weights are ideal * (1 + (gap / roughness)^2). Give the second factors over a common denominator, which leaves
// one division. `floor` is a roughness that still counts as smooth.
HJ_INLINE void GetTrust5(const Lanes second[5], int side, double scale, Lanes floor, Lanes trust[3]) {
  const Lanes b = GetSecond(second, side, 1), c = second[2];
  const Lanes slopes[] = {GetSecond(second, side, 0) - 3 * b, b + c, 3 * c - GetSecond(second, side, 3)};
  Lanes rough[3], squares[3];
  HJ_UNROLL for (int k = 0; k < 3; k++) {
    const Lanes third = GetThird(second, side, k);
    rough[k] = scale * slopes[k] * slopes[k] + (13. / 3 * scale * third * third + floor);
    squares[k] = rough[k] * rough[k];
  }
  const Lanes gap = rough[0] - rough[2], all = squares[0] * (squares[1] * squares[2]);
  HJ_UNROLL for (int k = 0; k < 3; k++) trust[k] = all + gap * gap * (squares[(k + 1) % 3] * squares[(k + 2) % 3]);
}

// What raises the first difference toward one side to the scheme's order, with the sign that it has on the lower side.
HJ_INLINE Lanes Weno5(const Row *row, int axis, int side, const Lanes second[5], double scale, Lanes floor) {
  Lanes weights[3], third[3];
  GetTrust5(second, side, scale, floor, weights);
  HJ_UNROLL for (int k = 0; k < 3; k++) third[k] = GetThird(second, side, k);
  const Lanes b = GetSecond(second, side, 1), c = second[2];
  if (!IsStretched(axis)) {
    const Lanes outer = side == HJ_LOWER ? third[1] - third[0] : third[0] - third[1];
    const Lanes central = side == HJ_LOWER ? third[2] - third[1] : third[1] - third[2];
    const Lanes mixed =
        (weights[0] * outer + weights[2] * (1.5 * central)) / (weights[0] + 6 * weights[1] + 3 * weights[2]);
    return 1. / 3 * (c + 0.5 * b - mixed);
  }
  HJ_UNROLL for (int k = 0; k < 3; k++) {
    weights[k] *= GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_IDEAL + k));
    const Lanes divisor = GetStretch(row, axis, HJ_SPACING_DIVISOR(3, side == HJ_LOWER ? k : 3 - k));
    third[k] *= side == HJ_LOWER ? divisor : -divisor;
  }
  const Lanes behind = GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_GAP));
  const Lanes ahead = GetStretch(row, axis, HJ_SPACING_SIDE(!side, HJ_SIDE_GAP));
  const Lanes far = 1. / 3 * GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_WEIGHTS + 1));
  const Lanes cubics[] = {0.5 * behind * b + far * third[0], 0.5 * behind * b + far * third[1],
                          behind * (0.5 * c - 1. / 6 * ahead * third[2])};
  return (weights[0] * cubics[0] + weights[1] * cubics[1] + weights[2] * cubics[2]) /
         (weights[0] + weights[1] + weights[2]);
}

HJ_INLINE Lanes Weno3(const Row *row, int axis, int side, const Lanes second[5], double scale, Lanes floor) {
  const Lanes b = GetSecond(second, side, 1), c = second[2];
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

/// What the slopes toward both sides are made of.
typedef struct {
  Lanes first[2], second[5];
  Lanes share[2]; ///< Of the correction to the first difference.
} Differences;

HJ_INLINE void YieldToFace(const HjBlock *block, const HjView *view, const Row *row, int axis, int side, Table d,
                           Differences *differences) {
  const HjFace *face = &block->faces[axis][side];
  const Lanes depth = GetDepth(view, row, axis, side);
  // Beside data, ghosts that are extrapolated across a kink could drive the next node away from it. The test uses no
  // ghosts, which magnify the error of a stage in time.
  if (face->data) {
    const Lanes inside =
        Select(depth > Broadcast(0), d[4][side == HJ_LOWER ? 2 : 0], 0.25 * d[3][side == HJ_LOWER ? 3 : 0]);
    const Lanes smoothness = GetSmoothness(block, axis, Abs(inside));
    HJ_UNROLL for (int k = 0; k < 2; k++) {
      differences->share[k] = Select(depth > Broadcast(2), differences->share[k], smoothness);
    }
  }
  if (face->kind != HJ_FACE_LINEAR) return;
  // The differences toward the face serve only flow that enters, for which the solution goes on linearly. Nothing holds
  // the face's own slope in check, so take the flattest inside.
  const Lanes *inside = &d[1][side == HJ_LOWER ? 3 : 0];
  const Lanes flattest = Flattest(Min(Min(inside[0], inside[1]), inside[2]), Max(Max(inside[0], inside[1]), inside[2]));
  Lanes *outermost = &differences->second[side == HJ_LOWER ? 0 : 4];
  differences->first[side] = Select(depth > Broadcast(0), differences->first[side], flattest);
  differences->share[side] = Select(depth > Broadcast(1), differences->share[side], Broadcast(0));
  *outermost = Select(depth > Broadcast(2), *outermost, Broadcast(0));
}

/// The slopes of a scalar toward each side along one axis, times the distance to the neighbour there.
HJ_INLINE void GetWenoDifferences(const HjBlock *block, const HjView *view, const Row *row, int axis, Slopes slope) {
  Table d;
  FillTable(row, axis, 0, d);
  // A solution whose slope changes by its own size across the box is smooth, also at its inflections.
  const double scale = block->inverse_size * block->inverse_size, bend = block->inverse_nodes[axis];
  const Lanes floor = (d[1][2] * d[1][2] + d[1][3] * d[1][3]) * (2 * bend * bend * scale) + 1e-28;
  const Lanes smoothness = GetSmoothness(block, axis, Max(Max(Abs(d[4][0]), Abs(d[4][1])), Abs(d[4][2])));
  Differences differences = {
      {d[1][2], d[1][3]}, {d[2][0], d[2][1], d[2][2], d[2][3], d[2][4]}, {Broadcast(1), Broadcast(1)}};
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    if (__builtin_expect(IsNearFace(block, view, row, axis, side, HJ_HALO_WIDTH), false))
      YieldToFace(block, view, row, axis, side, d, &differences);
  }
  const Lanes *second = differences.second;
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    const Lanes gap = GetStretch(row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_GAP));
    Lanes correction = HJ_ORDER == 5   ? Weno5(row, axis, side, second, scale, floor)
                       : HJ_ORDER == 3 ? Weno3(row, axis, side, second, scale, floor)
                                       : Broadcast(0);
    // Where H has an inflection, even the whole minmod correction can keep a kink from splitting as it must.
    if (HJ_HAS_INFLECTION && HJ_ORDER > 1) {
      const Lanes b = GetSecond(second, side, 1), minmod = 0.25 * gap * Flattest(Min(b, second[2]), Max(b, second[2]));
      correction = minmod + smoothness * (correction - minmod);
    }
    const Lanes first = differences.first[side], share = differences.share[side];
    slope[side][0] = gap * (side == HJ_LOWER ? first + share * correction : first - share * correction);
  }
}
