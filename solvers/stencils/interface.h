// What the library hands to the compiled steady kernel, and what that exports.
#pragma once

#include <stdbool.h>

#include "kernel/tables.h"
#include "meshes/view.h"

#define HJ_MAX_SEGMENT 160 ///< Sweeps work on segments of rows with at most this many nodes.

typedef enum {
  HJ_FACE_NONE,   ///< The block goes on in another, or in itself.
  HJ_FACE_FIXED,  ///< The unknowns equal the data wherever that is not NaN. Nothing enters elsewhere.
  HJ_FACE_WEAK,   ///< Scalar: the data binds in the viscosity sense. Without data no path enters.
  HJ_FACE_LINEAR, ///< Scalar: what enters is extrapolated linearly.
} HjFaceKind;

typedef struct {
  HjFaceKind kind;
  double *data; ///< NULL, or shape [unknown][node of the face].
} HjFace;

/// The discrete equation on one rank's block.
typedef struct {
  HjTables tables;
  double inverse_spacing[HJ_MAX_AXES]; ///< Positive.
  HjFace faces[HJ_MAX_AXES][2];
  double data_weight;  ///< Turns a difference from the data into a residual.
  int order;           ///< Of the one-sided differences, 1 to 5.
  signed char *orders; ///< Scalar: a further limit on it, shape [axis][side][node].
  int num_segments;    ///< Per row.
  double *scratch;     ///< Shape [unknown][row with its halo].
} HjBlock;

/// The Jacobian, as J w = sum over axes (rate[lower] D- w - rate[upper] D+ w) + coupling w, where D- and D+ are the
/// one-sided differences, not divided by the spacing. Single precision halves the traffic, and Newton's method still
/// converges to the root of the double-precision residual. Only a linear face has a rate toward the outside, which is
/// negative, and multiplies the difference from the node inside.
typedef struct {
  float *rates;         ///< Shape [axis][side][node].
  float *coupling;      ///< Shape [unknown][unknown][node].
  unsigned short *uses; ///< Per segment, the HjNeighbourBit() of each side on which it has a positive rate.
} HjLinearisation;

/// A segment of a row.
typedef struct {
  size_t offset;          ///< Of its first node.
  int index[HJ_MAX_AXES]; ///< The same, within the block.
  int length;
  unsigned uses;
} HjSegment;

/// The largest values, over a segment's unknowns, of the solution and of its change in a relaxation.
typedef struct {
  double size, change, end_change[2];
} HjChange;

typedef struct {
  void (*residual)(const HjBlock *block, const HjView *state, double residual[]);

  /// `damping` times the size of each node's residual is added to its diagonal, as a local step in pseudo-time. By the
  /// maximum principle no Newton step is then much longer than 1/damping.
  void (*linearise)(const HjBlock *block, const HjView *state, double damping, const HjLinearisation *jacobian);

  void (*multiply)(const HjBlock *block, const HjLinearisation *jacobian, const HjView *vector, double product[]);

  /// Solve the first-order Jacobian's equations on a segment, with the values around it held fixed. `view` shows
  /// `solution`. `change` may be NULL.
  void (*relax)(const HjBlock *block, const HjLinearisation *jacobian, const HjSegment *segment, const double rhs[],
                const HjView *view, double solution[], HjChange *change);
} HjSteadyKernel;

static inline unsigned HjNeighbourBit(int axis, int side) { return 1U << (2 * axis + side); }

/// The number of segments in a row. It leaves room for each to start at a whole vector.
static inline int HjSegmentCount(int row_length) { return (row_length - 1) / (HJ_MAX_SEGMENT - 16) + 1; }

/// Where segment `k` of a row starts. `k` may be `num_segments`, for the end of the row.
static inline int HjSegmentStart(int row_length, int num_segments, int k) {
  return k == num_segments ? row_length : (int)((long long)row_length * k / num_segments) / 8 * 8;
}
