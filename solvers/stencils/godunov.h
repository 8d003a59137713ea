// Godunov's rule for any convex H, by search: along each of HJ_SEARCHED_AXES the least H between the one-sided slopes
// where they rise, and the greater of the two where they fall. On those axes Linearise() takes the lower slope as it
// is.
#pragma once

#include "solvers/stencils/faces.h"
#include "solvers/stencils/quadratic.h"

HJ_INLINE Mask IsSlow(const Linear *linear, int axis, double share) {
  Lanes sum = Broadcast(0);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) sum += Abs(linear->speed[a][HJ_LOWER]) + Abs(linear->speed[a][HJ_UPPER]);
  return ~(Abs(linear->speed[axis][HJ_LOWER]) > share * sum);
}

// H is flat at its minimum, so a speed this small beside the others leaves an error of round-off.
HJ_INLINE Mask IsSonic(const Linear *linear, int axis) { return IsSlow(linear, axis, 1e-7); }

// Move one slope downhill within `range`: by growing strides, and then by false position. Returns whether it moved.
static bool Descend(const HjBlock *block, const Row *row, int axis, const Lanes range[2], Lanes stride, Mask lanes,
                    Point *point, Linear *linear) {
  enum { MAX_STEPS = 40 };
  Lanes *slope = &point->slope[axis][HJ_LOWER][0];
  const Lanes *speed = &linear->speed[axis][HJ_LOWER];
  const Lanes end = Select(*speed > Broadcast(0), range[0], range[1]);
  Lanes near = *slope, far = end, near_speed = *speed, far_speed = Broadcast(0);
  Mask is_bracketed = {0};
  lanes &= (near != end) & ~IsSonic(linear, axis);
  if (!Any(lanes)) return false;
  stride = Select(stride > Broadcast(0), stride, 0x1p-30 * Abs(end - near));
  for (int k = 0; k < MAX_STEPS && Any(lanes); k++, stride *= 4) {
    const Lanes share = near_speed / (near_speed - far_speed);
    const Lanes next = Select(is_bracketed, near + share * (far - near), Max(near - stride, Min(near + stride, end)));
    *slope = Select(lanes, next, *slope);
    Evaluate(block, row, point, linear);
    // The end that stays counts for less, as in Anderson and Bjorck's rule.
    const Mask falls = *speed * near_speed > Broadcast(0);
    const Lanes gain = 1 - *speed / Select(falls, near_speed, far_speed);
    const Lanes discount = Select(is_bracketed, Select(gain > Broadcast(0), gain, Broadcast(0.5)), Broadcast(1));
    near = Select(falls, next, near);
    far = Select(falls, far, next);
    near_speed = Select(falls, *speed, near_speed * discount);
    far_speed = Select(falls, far_speed * discount, *speed);
    is_bracketed |= ~falls;
    lanes &= (near != end) & ~IsSonic(linear, axis) & (Abs(far - near) > 1e-9 * Abs(next));
  }
  return true;
}

// Where a degenerate metric sees no slope, H has a crease, and its derivatives are not the velocity of the best path.
// That shows in a speed along an axis on which H could still fall. The best path then uses only part of its control.
static void MendCreases(const Quadric *quadric, Lanes ranges[][2], const Lanes slopes[], Mask lanes, Linear *linear) {
  Mask is_crease = {0};
  HJ_EACH_SEARCHED(a) {
    const Lanes end = Select(linear->speed[a][HJ_LOWER] > Broadcast(0), ranges[a][0], ranges[a][1]);
    is_crease |= lanes & (slopes[a] != end) & ~IsSlow(linear, a, 1e-2);
  }
  if (!Any(is_crease)) return;
  Lanes image[HJ_DIM];
  const Lanes root = Sqrt(Max(Apply(quadric, slopes, image), Broadcast(1e-300)));
  HJ_EACH_SEARCHED(a) {
    const Lanes speed = HJ_HAS_DRIFT ? image[a] / root + quadric->drift[a] : Broadcast(0);
    linear->speed[a][HJ_LOWER] = Select(is_crease, speed, linear->speed[a][HJ_LOWER]);
  }
}

// The least H with the slopes in `ranges`, one axis at a time unless a quadric has given it.
static void Minimise(const HjBlock *block, const Row *row, const Quadric *quadric, Lanes ranges[][2], Lanes slopes[],
                     Point *point, Linear *linear) {
  enum { MAX_SWEEPS = 12 };
  Lanes stride = Broadcast(0);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    stride += Min(Abs(ranges[a][0]), Abs(ranges[a][1]));
    slopes[a] = Min(Max(ranges[a][0], Broadcast(0)), ranges[a][1]);
  }
  const Mask is_open = HJ_HAS_QUADRIC ? MinimiseQuadric(quadric, ranges, slopes) : ~(Mask){0};
  HJ_EACH_SEARCHED(a) point->slope[a][HJ_LOWER][0] = slopes[a];
  Evaluate(block, row, point, linear);
  if (HJ_HAS_QUADRIC) MendCreases(quadric, ranges, slopes, ~is_open, linear);
  for (int k = 0, num_still = 0; Any(is_open) && k < MAX_SWEEPS * HJ_DIM && num_still < HJ_DIM; k++) {
    const int a = k % HJ_DIM;
    num_still = IsSearched(a) && Descend(block, row, a, ranges[a], stride, is_open, point, linear) ? 1 : num_still + 1;
  }
  HJ_EACH_SEARCHED(a) {
    const Lanes speed = linear->speed[a][HJ_LOWER], slope = slopes[a] = point->slope[a][HJ_LOWER][0];
    linear->speed[a][HJ_LOWER] = Select(slope == ranges[a][0], Max(speed, Broadcast(0)), Broadcast(0));
    linear->speed[a][HJ_UPPER] = Select(slope == ranges[a][1], Max(-speed, Broadcast(0)), Broadcast(0));
  }
}

// Where the slopes fall, each side is tried. A quadric tells the likely one, and whether another can be greater.
static void SearchCorners(const HjBlock *block, const Row *row, const Point *point, Linear *linear) {
  Quadric quadric;
  Lanes ranges[HJ_DIM][2], slopes[HJ_DIM], headings[HJ_DIM] = {0}, sides[HJ_DIM][2], jumps[HJ_DIM];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    ranges[a][0] = point->slope[a][HJ_LOWER][0];
    ranges[a][1] = Max(ranges[a][0], point->slope[a][HJ_UPPER][0]);
    slopes[a] = Min(Max(ranges[a][0], Broadcast(0)), point->slope[a][HJ_UPPER][0]);
  }
  if (HJ_HAS_QUADRIC) {
    Expand(&block->tables, row->index, point->all, quadric.all);
    Stiffen(&quadric);
    GetHeadings(&quadric, slopes, headings);
  }
  HJ_EACH_SEARCHED(a) {
    const Lanes lower = point->slope[a][HJ_LOWER][0], least = Min(lower, point->slope[a][HJ_UPPER][0]);
    sides[a][0] = Select(headings[a] < Broadcast(0), least, lower);
    sides[a][1] = Select(headings[a] < Broadcast(0), lower, least);
    jumps[a] = sides[a][1] - sides[a][0];
  }
  Mask is_open = ~(Mask){0};
  for (unsigned corner = 0; corner <= HJ_SEARCHED_AXES && Any(is_open); corner++) {
    Mask is_new = corner & ~HJ_SEARCHED_AXES ? (Mask){0} : is_open;
    HJ_EACH_SEARCHED(a) {
      const Mask falls = Abs(jumps[a]) > Broadcast(0);
      if (corner >> a & 1) is_new &= falls;
      for (int end = 0; end < 2; end++) ranges[a][end] = Select(falls, sides[a][corner >> a & 1], ranges[a][end]);
    }
    if (HJ_HAS_QUADRIC && corner && Any(is_new)) is_new &= MayGainAt(&quadric, headings, jumps, corner);
    if (!Any(is_new)) continue;
    Point trial = *point;
    Linear found;
    Minimise(block, row, &quadric, ranges, slopes, &trial, corner ? &found : linear);
    if (!corner) {
      if (!HJ_HAS_QUADRIC) continue;
      GetHeadings(&quadric, slopes, headings);
      is_open = MayGain(&quadric, headings, jumps);
      continue;
    }
    const Mask is_greater = is_new & (found.residual[0] > linear->residual[0]);
    for (size_t k = 0; k < sizeof found / sizeof(Lanes); k++)
      linear->all[k] = Select(is_greater, found.all[k], linear->all[k]);
  }
}

/// The numerical Hamiltonian with its derivatives.
HJ_INLINE void EvaluateUpwind(const HjBlock *block, const Row *row, const Point *point, Linear *linear) {
  if (HJ_SEARCHED_AXES) SearchCorners(block, row, point, linear);
  else Evaluate(block, row, point, linear);
}
