// A block, row by row along its last axis, and each row vector by vector.
#pragma once

#include <math.h>
#include <string.h>

#include "kernel/lanes.h"
#include "solvers/stencils/block.h"

#define HJ_UNROLL _Pragma("GCC unroll 8")

enum { LAST = HJ_DIM - 1, ACROSS = HJ_DIM > 1 ? HJ_DIM - 2 : 0, STENCIL = 2 * HJ_HALO_WIDTH + 1 };

/// A row, and the rows around it.
typedef struct {
  const HjSpacings *spacings; ///< The block's.
  size_t number, offset;
  int index[HJ_DIM]; ///< The last entry moves along the row.
  bool is_on_face;   ///< Of another axis than the last.
  const double *around[HJ_DIM][HJ_UNKNOWNS][STENCIL];
} Row;

/// Along one axis, shape [side][unknown].
typedef Lanes Slopes[2][HJ_UNKNOWNS];

/// The unknowns and their differences toward each side, in the order of the generated functions' inputs.
typedef union {
  struct {
    Lanes value[HJ_UNKNOWNS];
    Slopes slope[HJ_DIM];
  };
  Lanes all[HJ_UNKNOWNS * (1 + 2 * HJ_DIM)];
} Point;

/// A run is part of a row, whose points stay in the first-level cache.
enum { RUN_VECTORS = 1 + 12288 / sizeof(Point), RUN_LENGTH = RUN_VECTORS * HJ_LANES };

/// Where the vector that covers node `j` starts. The last of a run overlaps the one before, so that none is partial.
HJ_INLINE int VectorStart(int j, int end) { return j < end - HJ_LANES ? j : end - HJ_LANES; }

HJ_INLINE Lanes LaneNumbers(void) {
  static const double numbers[] = {0, 1, 2, 3, 4, 5, 6, 7};
  return Load(numbers);
}

HJ_INLINE double *GetLine(const HjBlock *block, const HjView *view, size_t number, int unknown) {
  return block->scratch + (number % 2 * HJ_UNKNOWNS + (size_t)unknown) * (size_t)(view->count[LAST] + STENCIL);
}

// Join the nodes of a row from `first` to before `end` to its halo.
HJ_INLINE void FillLines(const HjBlock *block, const HjView *view, size_t number, int first, int end) {
  const int length = view->count[LAST];
  for (int c = 0; c < HJ_UNKNOWNS; c++) {
    double *line = GetLine(block, view, number, c);
    const double *source = view->values + (size_t)c * view->size + number * (size_t)length;
    for (int next = first; next < end; next += HJ_LANES)
      Store(line + HJ_HALO_WIDTH + VectorStart(next, end), Load(source + VectorStart(next, end)));
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      if (side == HJ_LOWER ? first > 0 : end < length) continue;
      const HjPlanes *planes = &view->beyond[LAST][side];
      memcpy(line + (side == HJ_LOWER ? 0 : HJ_HALO_WIDTH + length),
             planes->values + (size_t)c * planes->component_stride + number * planes->outer_stride,
             HJ_HALO_WIDTH * sizeof(double));
    }
  }
}

static void LocateRows(const HjView *view, Row *row) {
  for (int a = 0; a < LAST; a++) {
    const int i = row->index[a] = (int)(row->offset / view->inner[a] % (size_t)view->count[a]);
    for (int c = 0; c < HJ_UNKNOWNS; c++)
      for (int k = 0; k < STENCIL; k++)
        row->around[a][c][k] = HjViewLocate(view, c, row->offset, a, i, k - HJ_HALO_WIDTH);
  }
}

// The same, one step along the last axis but one: nearly every row around moves on likewise.
HJ_INLINE void ShiftRows(const HjView *view, Row *row) {
  const int i = ++row->index[ACROSS];
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
    HJ_UNROLL for (int a = 0; a < ACROSS; a++) {
      HJ_UNROLL for (int k = 0; k < STENCIL; k++) row->around[a][c][k] += view->count[LAST];
    }
    const double **across = row->around[ACROSS][c];
    HJ_UNROLL for (int k = 0; k < STENCIL - 1; k++) across[k] = across[k + 1];
    if (i + HJ_HALO_WIDTH == view->count[ACROSS])
      across[STENCIL - 1] = HjViewLocate(view, c, row->offset, ACROSS, i, HJ_HALO_WIDTH);
    else across[STENCIL - 1] += view->count[LAST];
  }
}

/// Move to row `number`, whose lines the caller fills. `is_next` says that `row` is the one before.
HJ_INLINE void EnterRow(const HjBlock *block, const HjView *view, size_t number, bool is_next, Row *row) {
  row->spacings = block->spacings;
  row->number = number;
  row->offset = number * (size_t)view->count[LAST];
  if (!is_next || row->index[ACROSS] == view->count[ACROSS] - 1) LocateRows(view, row);
  else ShiftRows(view, row);
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
    HJ_UNROLL for (int k = 0; k < STENCIL; k++) row->around[LAST][c][k] = GetLine(block, view, number, c) + k;
  }
  row->is_on_face = false;
  HJ_UNROLL for (int a = 0; a < LAST; a++) {
    row->is_on_face |= (row->index[a] == 0 && block->faces[a][HJ_LOWER].kind) ||
                       (row->index[a] == view->count[a] - 1 && block->faces[a][HJ_UPPER].kind);
  }
}

/// Open row `number`, which is 0 or the next. Returns false after the last.
static bool OpenRow(const HjBlock *block, const HjView *view, size_t number, Row *row) {
  const int length = view->count[LAST];
  if (number * (size_t)length >= view->size) return false;
  // Lines are filled one row ahead, since a load across several stores must wait for them to finish.
  if (number == 0) FillLines(block, view, 0, 0, length);
  if ((number + 1) * (size_t)length < view->size) FillLines(block, view, number + 1, 0, length);
  EnterRow(block, view, number, number > 0, row);
  return true;
}

HJ_INLINE bool TouchesFace(const HjBlock *block, const HjView *view, const Row *row) {
  const int j = row->index[LAST];
  return row->is_on_face || (j == 0 && block->faces[LAST][HJ_LOWER].kind) ||
         (j == view->count[LAST] - HJ_LANES && block->faces[LAST][HJ_UPPER].kind);
}

/// Whether the block has a face of the grid on this side, and some lane lies less than `reach` nodes from it.
HJ_INLINE bool IsNearFace(const HjBlock *block, const HjView *view, const Row *row, int axis, int side, int reach) {
  const int first = row->index[axis], end = first + (axis == LAST ? HJ_LANES : 1);
  return (side == HJ_LOWER ? first : view->count[axis] - end) < reach && block->faces[axis][side].kind;
}

/// The distance of each lane from a side of the block, in nodes.
HJ_INLINE Lanes GetDepth(const HjView *view, const Row *row, int axis, int side) {
  const Lanes index = Broadcast(row->index[axis]) + (axis == LAST ? LaneNumbers() : Broadcast(0));
  return side == HJ_LOWER ? index : Broadcast(view->count[axis] - 1) - index;
}

/// The lanes that lie on a face of the grid.
HJ_INLINE Mask LanesOnFace(const HjBlock *block, const HjView *view, const Row *row, int axis, int side) {
  return GetDepth(view, row, axis, side) == Broadcast(block->faces[axis][side].kind ? 0 : -1);
}

HJ_INLINE Lanes LoadValue(const Row *row, int unknown) {
  return Load(row->around[0][unknown][HJ_HALO_WIDTH] + row->index[LAST]);
}

/// The entries of a table along one axis, at each lane.
HJ_INLINE Lanes LoadAlong(const double table[], const Row *row, int axis) {
  return axis == LAST ? Load(table + row->index[axis]) : Broadcast(table[row->index[axis]]);
}

/// The axis whose poles turn `axis`, or -1.
HJ_INLINE int GetPolarAxis(int axis) {
  static const int polar_axes[] = HJ_POLAR_AXES;
  return polar_axes[axis];
}

HJ_INLINE bool IsStretched(int axis) { return HJ_IS_STRETCHED >> axis & 1; }

HJ_INLINE Lanes LoadSpacing(const HjSpacings spacings[], const Row *row, int axis, int entry) {
  return LoadAlong(spacings[axis].entries + (size_t)entry * spacings[axis].count, row, axis);
}

/// One over the distance to the neighbour on one side. Of the row it needs only `index`.
HJ_INLINE Lanes GetInverseSpacing(const HjBlock *block, const Row *row, int axis, int side) {
  if (!IsStretched(axis)) return Broadcast(block->inverse_spacing[axis]);
  return block->inverse_spacing[axis] * LoadSpacing(block->spacings, row, axis, HJ_SPACING_SIDE(side, HJ_SIDE_DENSITY));
}

/// An entry of the axis's HjSpacings, or 1 if it is not stretched.
HJ_INLINE Lanes GetStretch(const Row *row, int axis, int entry) {
  return IsStretched(axis) ? LoadSpacing(row->spacings, row, axis, entry) : Broadcast(1);
}

/// A face's data at the lanes that lie on it, or NaN.
HJ_INLINE Lanes LoadData(const HjFace *face, const HjView *view, const Row *row, int axis, int unknown) {
  if (!face->data) return Broadcast(NAN);
  const size_t inner = view->inner[axis], count = (size_t)view->count[axis];
  const double *data = face->data + (size_t)unknown * (view->size / count);
  if (axis == LAST) return Broadcast(data[row->number]);
  return Load(data + row->offset / (inner * count) * inner + row->offset % inner + row->index[LAST]);
}

HJ_INLINE Mask IsNumber(Lanes x) { return x == x; } // NOLINT(misc-redundant-expression): false for NaN.
