// The first-order equation at a vector of nodes, solved for their values with those of the neighbours held fixed.
#pragma once

#include "solvers/stencils/limits.h"

HJ_INLINE void Weigh(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);

/// Lanes in which the equation has no solution.
typedef struct {
  Mask is_undefined, is_forbidden;
} Flaws;

/// The greater root S of the sum of `weights[a]` (S - `earlier[a]`)^2 = `weights[HJ_DIM]`, over the axes on which
/// `earlier` lies below it. NaN if there is none.
HJ_INLINE Lanes SolveEikonal(const Lanes earlier[], const Lanes weights[]) {
  Lanes first = earlier[0], quadratic = Broadcast(0), linear = Broadcast(0), constant = -weights[HJ_DIM];
  HJ_UNROLL for (int a = 1; a < HJ_DIM; a++) first = Min(first, earlier[a]);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    // An axis counts if the sum is still too small at its neighbour's value. That takes the place of sorting.
    Lanes sum = Broadcast(0);
    HJ_UNROLL for (int b = 0; b < HJ_DIM; b++) {
      const Lanes lead = Max(earlier[a] - earlier[b], Broadcast(0));
      if (b != a) sum += weights[b] * lead * lead;
    }
    const Lanes weight = Select(sum <= weights[HJ_DIM], weights[a], Broadcast(0)), lag = earlier[a] - first;
    quadratic += weight;
    linear += weight * lag;
    constant += weight * lag * lag;
  }
  return first + (linear + Sqrt(Max(linear * linear - quadratic * constant, Broadcast(0)))) * (1 / quadratic);
}

// The residual at `value`, and its derivative by that.
HJ_INLINE Lanes Try(const HjBlock *block, const Row *row, Mask walls, Lanes around[][2], Lanes value, Lanes *slope) {
  Point point;
  Linear linear;
  point.value[0] = value;
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    point.slope[a][HJ_LOWER][0] = (value - around[a][HJ_LOWER]) * GetInverseSpacing(block, row, a, HJ_LOWER);
    point.slope[a][HJ_UPPER][0] = (around[a][HJ_UPPER] - value) * GetInverseSpacing(block, row, a, HJ_UPPER);
  }
  LineariseWithinWalls(block, row, walls, Broadcast(-INFINITY), &point, &linear);
  *slope = linear.coupling[0][0];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      *slope += linear.speed[a][side] * GetInverseSpacing(block, row, a, side);
    }
  }
  return linear.residual[0];
}

/// For any H, by Newton's method within a bracket: the root in each of `lanes` if it is below `old`, and else `old`.
static Lanes SolveByIteration(const HjBlock *block, const Row *row, Mask walls, Lanes around[][2], Lanes old,
                              Mask lanes, const HjTile *tile, Flaws *flaws) {
  enum { MAX_ITERATIONS = 40, GROWTH = 4 };
  const Mask is_reached = old < Broadcast(block->limits.ceiling);
  Lanes first = old, stride = Broadcast(tile->stride), low = Broadcast(-INFINITY), high = old;
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      first = Select(IsClosed(walls, a, side), first, Min(first, around[a][side]));
    }
  }
  if (tile->needs_path) lanes &= first < Broadcast(block->limits.ceiling);
  Lanes value = Select(is_reached, old, Min(old, first + stride));
  Mask has_high = {0};
  for (int k = 0; k < MAX_ITERATIONS && Any(lanes); k++) {
    Lanes slope;
    const Lanes residual = Try(block, row, walls, around, value, &slope), newton = value - residual / slope;
    const Mask is_high = residual > Broadcast(0),
               is_newton = (slope > Broadcast(0)) & (newton >= low) & (newton <= high);
    flaws->is_undefined |= lanes & ~IsNumber(residual);
    high = Select(is_high, value, high);
    low = Select(is_high, low, value);
    has_high |= is_high;
    const Lanes bold = Select(is_high, value - stride, Select(slope > Broadcast(0), high, value + stride));
    const Mask is_bracketed = has_high & (low > Broadcast(-INFINITY));
    const Lanes blind = Select(is_bracketed, (low + high) / 2, Min(bold, high));
    const Lanes next = Select(is_newton, newton, blind);
    stride = Select(is_newton, stride, GROWTH * stride);
    // A step on an H that is convex, and free of S, ends above the root. A node that it lowers is updated again.
    const Mask is_safe =
        HJ_IS_CONVEX ? is_newton & ((is_reached & is_high) | (next < old - 2 * tile->tolerance)) : (Mask){0};
    // Any other may end below it. Under a far ceiling the tolerance would allow that, and values would fall for ever.
    const Lanes tolerance = HJ_IS_CONVEX ? Broadcast(tile->tolerance)
                                         : Min(Broadcast(tile->tolerance), 1e-2 * (tile->stride + Abs(next - first)));
    const Lanes enough = Select(is_newton | is_bracketed, tolerance, Broadcast(0));
    const Mask is_done = is_safe | ~(Abs(next - value) > enough);
    value = Select(lanes, next, value);
    lanes &= ~is_done;
  }
  const Mask has_no_root = lanes & (low == Broadcast(-INFINITY));
  flaws->is_forbidden |= has_no_root;
  return Select(has_no_root, old, Select(lanes, high, value));
}
