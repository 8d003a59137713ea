// What the compiled steady kernel exports.
#pragma once

#include <stdint.h>

#include "solvers/stencils/block.h"

#define HJ_MAX_SEGMENT 160 ///< Sweeps work on segments of rows with at most this many nodes.

/// The Jacobian, as J w = sum over axes (rate[lower] D- w - rate[upper] D+ w) + coupling w, where D- and D+ are the
/// one-sided differences, not divided by the spacing. Single precision halves the traffic, and Newton's method still
/// converges to the root of the double-precision residual. Only a linear face has a rate toward the outside, which is
/// negative, and multiplies the difference from the node inside.
typedef struct {
  float *rates;         ///< Shape [axis][side][node].
  float *coupling;      ///< Shape [unknown][unknown][node].
  unsigned short *uses; ///< Per segment, the HjNeighbourBit() of each side on which it has a positive rate.
} HjLinearisation;

/// The nodes of a segment that are worked on: all of them, or those of a patch (see solvers/jacobian/patch.h).
typedef struct {
  int first, end; ///< Along the row. There are none, or at least 8.
  size_t place;   ///< Of the first, in the Jacobian, the residual and all else that no stencil reads.
} HjSpan;

/// The span of a segment of a row.
typedef struct {
  size_t place;
  size_t offset;          ///< Of its first node.
  int index[HJ_MAX_AXES]; ///< The same, within the block.
  int length;
  unsigned uses;
} HjSegment;

/// The largest values, over a segment's unknowns, of the solution and of its change in a relaxation.
typedef struct {
  double size, change, end_change[2];
} HjChange;

/// A box of at most 64 rows of one vector each. A set of its rows has a bit for each, numbered in storage order.
typedef struct {
  int start[HJ_MAX_AXES]; ///< Within the block.
  uint64_t stale;         ///< The rows to update. On return, those that have not settled yet.
  bool is_new;            ///< Its upper limits have not been applied.
  double tolerance;       ///< A node is lowered only by more than this.
  double stride;          ///< The usual change from node to node.
  bool needs_path;        ///< A node stays at the ceiling while its neighbours do, though H may use S.

  // What a visit finds.
  double least;                    ///< Of the values that it lowered.
  uint64_t woken[HJ_MAX_AXES][2];  ///< The rows of each neighbouring tile that may now be lowered,
  double earliest[HJ_MAX_AXES][2]; ///< and the least value that calls for it.
  ptrdiff_t undefined, forbidden;  ///< Set to the offset of a node where H is NaN, or positive at every slope.
} HjTile;

/// `spans` has one entry per segment, or is NULL for the whole block.
typedef struct {
  void (*residual)(const HjBlock *block, const HjSpan spans[], const HjView *state, double residual[]);

  /// `damping` times the size of each node's residual is added to its diagonal, as a local step in pseudo-time. By the
  /// maximum principle no Newton step is then much longer than 1/damping.
  void (*linearise)(const HjBlock *block, const HjSpan spans[], const HjView *state, double damping,
                    const HjLinearisation *jacobian);

  void (*multiply)(const HjBlock *block, const HjSpan spans[], const HjLinearisation *jacobian, const HjView *vector,
                   double product[]);

  /// Solve the first-order Jacobian's equations on a segment, with the values around it held fixed. `view` shows
  /// `solution`. `change` may be NULL.
  void (*relax)(const HjBlock *block, const HjLinearisation *jacobian, const HjSegment *segment, const double rhs[],
                const HjView *view, double solution[], HjChange *change);

  // If the scheme marches.
  int num_lanes;

  /// Lower the values in a tile until they solve the first-order scheme, with those around it held fixed. `view` shows
  /// `state`.
  void (*visit)(const HjBlock *block, const HjView *view, double state[], HjTile *tile);

  /// Close each side on which the node or its neighbour is at the ceiling.
  void (*enclose)(const HjBlock *block, const HjView *state);
} HjSteadyKernel;

/// A tile has two to this power rows along an axis other than the last.
static inline int HjTileGetBits(int dim, int axis) {
  return dim <= 2 ? 5 : (int)((6U + (unsigned)axis) / (unsigned)(dim - 1));
}

static inline unsigned HjNeighbourBit(int axis, int side) { return 1U << (2 * axis + side); }

/// The number of segments in a row. It leaves room for each to start at a whole vector.
static inline int HjSegmentCount(int row_length) { return (row_length - 1) / (HJ_MAX_SEGMENT - 16) + 1; }

/// Where segment `k` of a row starts. `k` may be `num_segments`, for the end of the row.
static inline int HjSegmentStart(int row_length, int num_segments, int k) {
  return k == num_segments ? row_length : (int)((long long)row_length * k / num_segments) / 8 * 8;
}

/// The span of segment `k` of a row, which is all of it if `spans` is NULL.
static inline HjSpan HjSpanGet(const HjSpan spans[], int row_length, int num_segments, size_t row, int k) {
  if (spans) return spans[row * (size_t)num_segments + (size_t)k];
  const int first = HjSegmentStart(row_length, num_segments, k);
  return (HjSpan){first, HjSegmentStart(row_length, num_segments, k + 1), row * (size_t)row_length + (size_t)first};
}
