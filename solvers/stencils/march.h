// The first-order scheme, solved on one tile. The tile is copied, with the nodes around it, and its stale rows are
// updated until none is left: first those on the black squares of a chessboard and then the others, so that successive
// updates do not wait for each other.
#pragma once

#include "solvers/stencils/local.h"

enum {
  NUM_ROWS = HJ_DIM == 1   ? 1
             : HJ_DIM == 2 ? 32
                           : 64,
  NUM_LINES = HJ_DIM == 1   ? 1
              : HJ_DIM == 2 ? 34
              : HJ_DIM == 3 ? 100
              : HJ_DIM == 4 ? 216
              : HJ_DIM == 5 ? 576
                            : 1536,
  LINE = HJ_LANES > 1 ? 2 * HJ_LANES : 4, ///< A vector, with room for a node at each end.
  MAX_ROUNDS = 128,
};

typedef struct {
  _Alignas(Lanes) double lines[(NUM_LINES + 1) * LINE];
  Lanes old[NUM_ROWS], floor[NUM_ROWS]; ///< The floor is +inf where a lane is no node, or is solid.
  Lanes weights[HJ_IS_EIKONAL ? NUM_ROWS : 1][HJ_DIM + 1];
  Mask walls[NUM_ROWS];
  double *line[NUM_ROWS];
  size_t offset[NUM_ROWS];
  int count[HJ_DIM]; ///< Less than the full size at the end of the block.
  uint64_t rows;     ///< Those that are within the block.
} Copy;

HJ_INLINE int GetExtent(int axis) { return 1 << HjTileGetBits(HJ_DIM, axis); }

// The distance between neighbours along an axis, in rows if `padding` is 0, and in lines if it is 2.
HJ_INLINE int GetStride(int axis, int padding) {
  int stride = 1;
  HJ_UNROLL for (int a = axis + 1; a < LAST; a++) stride *= GetExtent(a) + padding;
  return stride;
}

HJ_INLINE int GetPlace(int row, int axis) { return (int)((unsigned)row / GetStride(axis, 0) % GetExtent(axis)); }

HJ_INLINE ptrdiff_t GetStep(int axis, int side) {
  return (2 * side - 1) * (axis == LAST ? 1 : GetStride(axis, 2) * LINE);
}

HJ_INLINE uint64_t GetRowsAt(int axis, int place) {
  uint64_t rows = 0;
  _Pragma("GCC unroll 64") for (int r = 0; r < NUM_ROWS; r++) rows |= (uint64_t)(GetPlace(r, axis) == place) << r;
  return rows;
}

HJ_INLINE uint64_t GetBlackRows(void) {
  uint64_t rows = 0;
  HJ_UNROLL for (int a = 0; a < LAST; a++) {
    _Pragma("GCC unroll 32") for (int place = 1; place < GetExtent(a); place += 2) rows ^= GetRowsAt(a, place);
  }
  return rows;
}

HJ_INLINE uint64_t AddNeighbours(uint64_t rows) {
  uint64_t all = rows;
  HJ_UNROLL for (int a = 0; a < LAST; a++) {
    all |= (rows & ~GetRowsAt(a, 0)) >> GetStride(a, 0) | (rows & ~GetRowsAt(a, GetExtent(a) - 1)) << GetStride(a, 0);
  }
  return all;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): `r` is declared.
#define HJ_EACH_ROW(r, set) for (uint64_t left = (set), r; left && (r = __builtin_ctzll(left), true); left &= left - 1)

HJ_INLINE void GetIndex(const HjTile *tile, int r, int index[]) {
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) index[a] = tile->start[a] + (a < LAST ? GetPlace(r, a) : 0);
}

HJ_INLINE Lanes LoadFirst(const double *source, int count) {
  if (count == HJ_LANES) return Load(source);
  Lanes lanes = Broadcast(0);
  for (int lane = 0; lane < count; lane++) lanes[lane] = source[lane];
  return lanes;
}

HJ_INLINE void NoteFlaw(Mask lanes, size_t offset, ptrdiff_t *flaw) {
  for (int lane = 0; Any(lanes) && lane < HJ_LANES; lane++)
    if (lanes[lane]) *flaw = (ptrdiff_t)offset + lane;
}

HJ_INLINE void NoteFlaws(const Copy *copy, int r, Flaws flaws, HjTile *tile) {
  const Mask is_open = copy->floor[r] < Broadcast(INFINITY);
  if (!Any(is_open & (flaws.is_undefined | flaws.is_forbidden))) return;
  NoteFlaw(is_open & flaws.is_undefined, copy->offset[r], &tile->undefined);
  NoteFlaw(is_open & flaws.is_forbidden, copy->offset[r], &tile->forbidden);
}

HJ_INLINE void CopyWeights(const HjBlock *block, const int index[], int r, Copy *copy, HjTile *tile) {
  Lanes *weights = copy->weights[r];
  Weigh(&block->tables, index, NULL, weights);
  Lanes sum = weights[HJ_DIM];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    weights[a] *= block->inverse_spacing[a] * block->inverse_spacing[a];
    sum += Select(weights[a] < Broadcast(0), Broadcast(NAN), weights[a]);
  }
  NoteFlaws(copy, r, (Flaws){~IsNumber(sum), (weights[HJ_DIM] < Broadcast(0)) | (sum == Broadcast(INFINITY))}, tile);
}

HJ_INLINE void CopyRow(const HjBlock *block, const HjView *view, int r, Copy *copy, HjTile *tile) {
  const int length = copy->count[LAST];
  int index[HJ_DIM];
  GetIndex(tile, r, index);
  size_t offset = (size_t)index[LAST];
  double *line = copy->lines + LINE;
  HJ_UNROLL for (int a = 0; a < LAST; a++) {
    offset += (size_t)index[a] * view->inner[a];
    line += (GetPlace(r, a) + 1) * GetStep(a, HJ_UPPER);
  }
  copy->offset[r] = offset;
  copy->line[r] = line;
  Store(line, copy->old[r] = LoadFirst(view->values + offset, length));
  line[-1] = *HjViewLocate(view, 0, offset, LAST, index[LAST], -1);
  line[length] = *HjViewLocate(view, 0, offset, LAST, index[LAST], length);
  HJ_UNROLL for (int a = 0; a < LAST; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      if (GetPlace(r, a) == (side == HJ_LOWER ? 0 : copy->count[a] - 1))
        Store(line + GetStep(a, side), LoadFirst(HjViewLocate(view, 0, offset, a, index[a], 2 * side - 1), length));
    }
  }

  const HjLimits *limits = &block->limits;
  Mask walls = (Mask){0} + HJ_NODE_SOLID;
  if (length == HJ_LANES) walls = LoadWalls(limits->walls + offset);
  else
    for (int lane = 0; lane < length; lane++) walls[lane] = limits->walls[offset + (size_t)lane];
  copy->walls[r] = walls & (HJ_NODE_ASTRAY - 1);
  const Lanes lower = limits->lower ? LoadFirst(limits->lower + offset, length) : Broadcast(-INFINITY);
  copy->floor[r] = Select(HasBit(walls, HJ_NODE_SOLID), Broadcast(INFINITY), lower);
  if (HJ_IS_EIKONAL) CopyWeights(block, index, r, copy, tile);
}

// Returns whether any lane fell by more than the tolerance and round-off.
HJ_INLINE bool Lower(Copy *copy, int r, Lanes target, double tolerance) {
  const Lanes value = Load(copy->line[r]), allowed = Max(copy->floor[r], target);
  Store(copy->line[r], Min(allowed, value));
  return Any(allowed < value - (tolerance + 0x1p-48 * Abs(value)));
}

HJ_INLINE bool Update(const HjBlock *block, Copy *copy, int r, HjTile *tile) {
  Lanes around[HJ_DIM][2], earlier[HJ_DIM];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      around[a][side] = Select(IsClosed(copy->walls[r], a, side), Broadcast(block->limits.ceiling),
                               Load(copy->line[r] + GetStep(a, side)));
    }
    earlier[a] = Min(around[a][HJ_LOWER], around[a][HJ_UPPER]);
  }
  if (HJ_IS_EIKONAL) return Lower(copy, r, SolveEikonal(earlier, copy->weights[r]), 0);

  Row row;
  Flaws flaws = {0};
  GetIndex(tile, r, row.index);
  const Lanes old = Load(copy->line[r]);
  const Lanes root = SolveByIteration(block, &row, copy->walls[r], around, old, copy->floor[r] < old, tile, &flaws);
  NoteFlaws(copy, r, flaws, tile);
  return Lower(copy, r, root, tile->tolerance);
}

HJ_INLINE double GetLeast(Lanes lanes) {
  double least = INFINITY;
  HJ_UNROLL for (int lane = 0; lane < HJ_LANES; lane++) least = lanes[lane] < least ? lanes[lane] : least;
  return least;
}

// Write back the rows that have changed, and tell which rows beyond the tile that concerns.
HJ_INLINE void Publish(const Copy *copy, uint64_t changed, double state[], HjTile *tile) {
  const int length = copy->count[LAST];
  const Lanes none = Broadcast(INFINITY);
  Lanes least = none, earliest[HJ_DIM][2];
  uint64_t woken[HJ_DIM][2] = {0};
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) earliest[a][HJ_LOWER] = earliest[a][HJ_UPPER] = none;
  HJ_EACH_ROW(r, changed) {
    const Lanes value = Load(copy->line[r]);
    const Lanes lowered = Select((value < copy->old[r]) & (copy->floor[r] < none), value, none);
    if (length == HJ_LANES) Store(state + copy->offset[r], value);
    else memcpy(state + copy->offset[r], copy->line[r], (size_t)length * sizeof(double));
    least = Min(least, lowered);
    HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
      HJ_UNROLL for (int side = 0; side < 2; side++) {
        const int place = side == HJ_LOWER ? 0 : copy->count[a] - 1;
        if (a < LAST && GetPlace(r, a) != place) continue;
        // An eikonal node has no use for a later neighbour.
        Mask matters = lowered < (HJ_IS_EIKONAL ? Load(copy->line[r] + GetStep(a, side)) : none);
        matters &= ~IsClosed(copy->walls[r], a, side);
        if (a == LAST) matters &= LaneNumbers() == Broadcast(place);
        earliest[a][side] = Min(earliest[a][side], Select(matters, lowered, none));
        const int shift = a == LAST ? 0 : ((side == HJ_LOWER ? GetExtent(a) - 1 : 0) - place) * GetStride(a, 0);
        woken[a][side] |= (uint64_t)Any(matters) << ((int)r + shift);
      }
    }
  }
  tile->least = GetLeast(least);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      tile->woken[a][side] = woken[a][side];
      if (woken[a][side]) tile->earliest[a][side] = GetLeast(earliest[a][side]);
    }
  }
}

static void Visit(const HjBlock *block, const HjView *view, double state[], HjTile *tile) {
  Copy copy;
  copy.rows = UINT64_MAX >> (64 - NUM_ROWS);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    const int rest = view->count[a] - tile->start[a], full = a == LAST ? HJ_LANES : GetExtent(a);
    copy.count[a] = rest < full ? rest : full;
    for (int place = rest; a < LAST && place < full; place++)
      copy.rows &= ~(GetRowsAt(a, 0) << place * GetStride(a, 0));
  }
  uint64_t changed = 0, stale = tile->stale & copy.rows;
  HJ_EACH_ROW(r, copy.rows) CopyRow(block, view, (int)r, &copy, tile);
  HJ_EACH_ROW(r, tile->is_new ? copy.rows : 0) {
    changed |= (uint64_t)Lower(&copy, (int)r, LoadFirst(block->limits.upper + copy.offset[r], copy.count[LAST]), 0)
               << r;
  }

  uint64_t colour = GetBlackRows();
  for (int round = 0; stale && round < MAX_ROUNDS; round++, colour = ~colour) {
    uint64_t lowered = 0;
    HJ_EACH_ROW(r, stale & colour) lowered |= (uint64_t)Update(block, &copy, (int)r, tile) << r;
    stale = (stale & ~colour) | (AddNeighbours(lowered) & copy.rows);
    changed |= lowered;
  }
  tile->stale = stale;
  Publish(&copy, changed, state, tile);
}
