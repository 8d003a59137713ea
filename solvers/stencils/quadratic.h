// The least of a quadric H over a box of slopes, by an active-set method. With z = (the slopes, 1), H is z.A z, or
// sqrt(z.A z) + b.z. The axes that are not searched have zeros in A and b.
#pragma once

#include "solvers/stencils/rows.h"

/// In the order of the outputs of Expand().
typedef union {
  struct {
    Lanes matrix[HJ_DIM + 1][HJ_DIM + 1], drift[HJ_DIM];
  };
  Lanes all[(HJ_DIM + 1) * (HJ_DIM + 1) + HJ_DIM];
} Quadric;

HJ_INLINE void Expand(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);

HJ_INLINE bool IsSearched(int axis) { return HJ_SEARCHED_AXES >> axis & 1; }

// NOLINTNEXTLINE(bugprone-macro-parentheses): `a` is declared.
#define HJ_EACH_SEARCHED(a) HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) if (IsSearched(a))

/// A degenerate metric is least along whole lines. This singles out the smallest slopes there, and moves any other
/// least so little that H does not show it.
HJ_INLINE void Stiffen(Quadric *quadric) { HJ_EACH_SEARCHED(a) quadric->matrix[a][a] *= 1 + 1e-11; }

// Gives A z, and returns z.A z.
HJ_INLINE Lanes Apply(const Quadric *quadric, const Lanes slopes[], Lanes image[]) {
  Lanes square = quadric->matrix[HJ_DIM][HJ_DIM];
  HJ_EACH_SEARCHED(a) {
    image[a] = quadric->matrix[a][HJ_DIM];
    HJ_EACH_SEARCHED(b) image[a] += quadric->matrix[a][b] * slopes[b];
    square += (image[a] + quadric->matrix[a][HJ_DIM]) * slopes[a];
  }
  return square;
}

/// The velocity, times a number with which its derivative by the slopes is at most A.
static void GetHeadings(const Quadric *quadric, const Lanes slopes[], Lanes headings[]) {
  const Lanes square = Apply(quadric, slopes, headings);
  if (!HJ_HAS_DRIFT) return;
  const Lanes root = Sqrt(Max(square, Broadcast(0)));
  HJ_EACH_SEARCHED(a) headings[a] += root * quadric->drift[a];
}

// Minimise over the free slopes, which must be zero. Where no least exists they run far out of any range.
HJ_INLINE void Release(const Quadric *quadric, const Mask is_free[], Lanes slopes[]) {
  Lanes matrix[HJ_DIM][HJ_DIM], image[HJ_DIM], drift[HJ_DIM], inverse[HJ_DIM], spare = Broadcast(1);
  Lanes square = Apply(quadric, slopes, image);
  HJ_EACH_SEARCHED(a) {
    drift[a] = quadric->drift[a];
    HJ_EACH_SEARCHED(b) matrix[a][b] = quadric->matrix[a][b];
  }
  HJ_EACH_SEARCHED(k) {
    const Lanes pivot = Max(matrix[k][k], 1e-12 * quadric->matrix[k][k]);
    inverse[k] = Select(is_free[k] & (pivot > Broadcast(0)), 1 / pivot, Broadcast(0));
    square -= image[k] * image[k] * inverse[k];
    spare -= drift[k] * drift[k] * inverse[k];
    HJ_EACH_SEARCHED(a) {
      if (a <= k) continue;
      const Lanes share = matrix[a][k] * inverse[k];
      image[a] -= share * image[k];
      drift[a] -= share * drift[k];
      HJ_EACH_SEARCHED(b) if (b > k && b <= a) matrix[a][b] -= share * matrix[b][k];
    }
  }
  const Lanes root = Sqrt(Max(square, Broadcast(0)) / Max(spare, Broadcast(1e-30)));
  Lanes steps[HJ_DIM];
  HJ_UNROLL for (int k = HJ_DIM - 1; k >= 0; k--) {
    if (!IsSearched(k)) continue;
    steps[k] = HJ_HAS_DRIFT ? image[k] + root * drift[k] : image[k];
    HJ_EACH_SEARCHED(a) if (a > k) steps[k] -= matrix[a][k] * steps[a];
    steps[k] *= inverse[k];
    slopes[k] -= steps[k];
  }
}

/// A slope is held at an end of its range if the least along its own axis lies beyond that, and is else free. If
/// deciding that for all axes at once does not settle soon, only the first may change, as in Murty's rule.
/// Returns the lanes that have not settled.
static Mask MinimiseQuadric(const Quadric *quadric, Lanes ranges[][2], Lanes slopes[]) {
  enum { BOLD_ROUNDS = 4, MAX_ROUNDS = 8 * HJ_DIM };
  Mask is_free[HJ_DIM] = {0}, has_changed = {0};
  Lanes headings[HJ_DIM];
  for (int round = 0; round < MAX_ROUNDS; round++) {
    Mask has_free = has_changed = (Mask){0};
    Lanes next[HJ_DIM];
    GetHeadings(quadric, slopes, headings);
    HJ_EACH_SEARCHED(a) {
      const Lanes step = headings[a] / Max(quadric->matrix[a][a], Broadcast(1e-300));
      const Mask stays = is_free[a] | ~(Abs(step) > 1e-13 * Abs(slopes[a]));
      const Lanes goal = Select(stays, slopes[a], slopes[a] - step), end = Min(Max(goal, ranges[a][0]), ranges[a][1]);
      const Mask is_inside = (goal > ranges[a][0]) & (goal < ranges[a][1]);
      Mask changes = (is_inside ^ is_free[a]) | (~is_inside & (end != slopes[a]));
      if (round >= BOLD_ROUNDS) changes &= ~has_changed;
      has_changed |= changes;
      is_free[a] = (changes & is_inside) | (~changes & is_free[a]);
      has_free |= is_free[a];
      next[a] = Select(is_free[a], Broadcast(0), Select(changes, end, slopes[a]));
    }
    if (!Any(has_changed)) return has_changed;
    HJ_EACH_SEARCHED(a) slopes[a] = next[a];
    if (Any(has_free)) Release(quadric, is_free, slopes);
  }
  HJ_EACH_SEARCHED(a) slopes[a] = Min(Max(slopes[a], ranges[a][0]), ranges[a][1]);
  return has_changed;
}

/// The lanes in which H, by its curvature, might be greater if some slopes moved by their `jumps` to the other side.
HJ_INLINE Mask MayGain(const Quadric *quadric, const Lanes headings[], const Lanes jumps[]) {
  Mask may_gain = {0};
  HJ_EACH_SEARCHED(a) {
    Lanes gain = 2 * headings[a] * jumps[a];
    HJ_EACH_SEARCHED(b) gain += Abs(quadric->matrix[a][b] * jumps[a] * jumps[b]);
    may_gain |= gain > Broadcast(0);
  }
  return may_gain;
}

/// The same, if just the slopes of the axes in `corner` moved.
HJ_INLINE Mask MayGainAt(const Quadric *quadric, const Lanes headings[], const Lanes jumps[], unsigned corner) {
  Lanes gain = Broadcast(0);
  HJ_EACH_SEARCHED(a) {
    if (!(corner >> a & 1)) continue;
    Lanes rate = 2 * headings[a];
    HJ_EACH_SEARCHED(b) if (corner >> b & 1) rate += quadric->matrix[a][b] * jumps[b];
    gain += rate * jumps[a];
  }
  return gain > Broadcast(0);
}
