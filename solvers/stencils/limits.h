// The equation of a first arrival at nodes with a closed side or a limit on S.
#pragma once

#include "solvers/stencils/godunov.h"
#include "solvers/stencils/steady.h"

typedef unsigned short UnalignedWalls __attribute__((vector_size(HJ_LANES * sizeof(short)), aligned(sizeof(short))));

HJ_INLINE Mask LoadWalls(const unsigned short *source) {
#if HJ_LANES == 8 && !defined(__clang__) // GCC 12 would go lane by lane.
  typedef short Shorts __attribute__((vector_size(16)));
  typedef long long Longs __attribute__((vector_size(64)));
  return (Mask)__builtin_ia32_pmovzxwq512_mask((Shorts) * (const UnalignedWalls *)source, (Longs){0}, -1);
#else
  return __builtin_convertvector(*(const UnalignedWalls *)source, Mask);
#endif
}

HJ_INLINE Mask HasBit(Mask walls, unsigned bit) { return (walls & bit) != 0; }
HJ_INLINE Mask IsClosed(Mask walls, int axis, int side) { return HasBit(walls, HjNeighbourBit(axis, side)); }

HJ_INLINE bool HasLimits(const HjLimits *limits, const Row *row) {
  if (HJ_SEARCHED_AXES || limits->lower || limits->defect) return true;
  const size_t node = row->offset + (size_t)row->index[LAST];
  return Any((LoadWalls(limits->walls + node) != 0) | (Load(limits->upper + node) < Broadcast(INFINITY)));
}

// An upwind scheme takes the slope up to the ceiling only where paths cannot help crossing the wall. A dissipative one
// would always feel it, so there the slope is searched for, as at a face.
HJ_INLINE void SetWallSlopes(const HjBlock *block, const Row *row, Mask walls, Point *point) {
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    const Lanes before[] = {point->slope[a][HJ_LOWER][0], point->slope[a][HJ_UPPER][0]};
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      Lanes slope = (block->limits.ceiling - point->value[0]) * GetInverseSpacing(block, row, a, side) * (2 * side - 1);
      if (HJ_CONCAVE_AXES >> a & 1) slope = Broadcast(side == HJ_LOWER ? 1e100 : -1e100);
      if (HJ_DISSIPATIVE_AXES >> a & 1) slope = Select(IsClosed(walls, a, !side), Broadcast(0), before[!side]);
      point->slope[a][side][0] = Select(IsClosed(walls, a, side), slope, before[side]);
    }
  }
}

/// What Linearise() gives, for paths that cross no closed side. A residual below `enough` need not be exact.
HJ_INLINE void LineariseWithinWalls(const HjBlock *block, const Row *row, Mask walls, Lanes enough, Point *point,
                                    Linear *linear) {
  if (!Any(walls != 0)) {
    EvaluateUpwind(block, row, point, linear);
    return;
  }
  SetWallSlopes(block, row, walls, point);
  Mask moved[HJ_DIM] = {0};
  for (int a = 0; a < HJ_DIM; a++)
    for (int side = 0; side < 2 && (HJ_DISSIPATIVE_AXES >> a & 1); side++) {
      if (!Any(IsClosed(walls, a, side))) continue;
      const Search search = {a, side, Broadcast(1), point->slope[a][!side][0],
                             GetSlopeScale(block, point) * (2 * side - 1)};
      moved[a] |= SearchSlope(block, row, &search, IsClosed(walls, a, side), enough, point);
    }
  EvaluateUpwind(block, row, point, linear);

  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    Lanes *speed = linear->speed[a];
    const Lanes before[] = {speed[HJ_LOWER], speed[HJ_UPPER]};
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      const Mask is_closed = IsClosed(walls, a, side);
      if (HJ_DISSIPATIVE_AXES >> a & 1) speed[side] -= Select(IsClosed(walls, a, !side), before[!side], Broadcast(0));
      else
        linear->coupling[0][0] += Select(is_closed, speed[side] * GetInverseSpacing(block, row, a, side), Broadcast(0));
      speed[side] = Select(is_closed | moved[a], Broadcast(0), speed[side]);
    }
  }
}

/// The obstacle problem: S is at a limit, or else solves the equation. `point` holds slopes, and is overwritten.
static __attribute__((noinline)) void LineariseWithinLimits(const HjBlock *block, const Row *row, Point *point,
                                                            Linear *linear) {
  const HjLimits *limits = &block->limits;
  const size_t node = row->offset + (size_t)row->index[LAST];
  const Mask walls = LoadWalls(limits->walls + node), is_pinned = HasBit(walls, HJ_NODE_PINNED);
  const Lanes upper = Min(Load(limits->upper + node), Broadcast(limits->ceiling));
  const Lanes excess = (point->value[0] - upper) * block->data_weight;
  LineariseWithinWalls(block, row, walls & ~is_pinned, excess, point, linear);
  if (limits->defect) linear->residual[0] -= Load(limits->defect + node);
  const Mask is_bound = is_pinned | (excess >= linear->residual[0]);
  if (Any(is_bound)) Bind(block, is_bound, &excess, linear);
  if (!limits->lower) return;
  const Lanes margin = (point->value[0] - Load(limits->lower + node)) * block->data_weight;
  Bind(block, ~is_pinned & (margin < linear->residual[0]), &margin, linear);
}

static void Enclose(const HjBlock *block, const HjView *state) {
  const int length = state->count[LAST];
  const Lanes ceiling = Broadcast(block->limits.ceiling);
  Row row;
  for (size_t number = 0; OpenRow(block, state, number, &row); number++)
    for (int next = 0; next < length; next += HJ_LANES) {
      const int j = VectorStart(next, length);
      const Lanes here = Load(state->values + row.offset + j);
      Mask closed = {0};
      HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
        HJ_UNROLL for (int side = 0; side < 2; side++) {
          const Lanes there = Load(row.around[a][0][HJ_HALO_WIDTH + 2 * side - 1] + j);
          closed |= (Max(here, there) >= ceiling) & HjNeighbourBit(a, side);
        }
      }
      if (Any(closed != 0))
        *(UnalignedWalls *)(block->limits.walls + row.offset + j) |= __builtin_convertvector(closed, UnalignedWalls);
    }
}
