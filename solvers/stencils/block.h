// What the library hands to every compiled kernel. The library and the kernels share this file.
#pragma once

#include <stdbool.h>

#include "kernel/tables.h"
#include "meshes/view.h"

typedef enum {
  HJ_FACE_NONE,   ///< The block goes on in another, or in itself.
  HJ_FACE_FIXED,  ///< The data binds wherever it is not NaN. Nothing enters elsewhere.
  HJ_FACE_WEAK,   ///< Scalar: the data binds in the viscosity sense. Without data no path enters.
  HJ_FACE_LINEAR, ///< Scalar: what enters is extrapolated linearly.
} HjFaceKind;

typedef struct {
  HjFaceKind kind;
  double *data; ///< NULL, or shape [unknown][node of the face]: values, or when stepping in time, residuals.
} HjFace;

/// Beside the HjNeighbourBit() of each closed side, what HjLimits says of a node itself.
enum {
  HJ_NODE_ASTRAY = 1 << 12,    ///< Some of its paths end at the ceiling.
  HJ_NODE_PINNED = 1 << 13,    ///< It keeps its upper limit, in place of its equation.
  HJ_NODE_UNREACHED = 1 << 14, ///< It is pinned, and stands for +inf.
  HJ_NODE_SOLID = 1 << 15,     ///< It lies in an obstacle.
};

/// What confines a first arrival. The arrays have the shape [node].
typedef struct {
  double *upper, *lower; ///< `lower` may be NULL.
  unsigned short *walls; ///< A face of the grid is a closed side too.
  const double *defect;  ///< NULL, or what H is to equal in place of zero.
  double ceiling;        ///< Stands for +inf: no S is higher, and this is its value beyond a closed side.
} HjLimits;

/// The discrete equation on one rank's block.
typedef struct {
  HjTables tables;
  double inverse_spacing[HJ_MAX_AXES]; ///< Positive, and on a stretched axis of the mean spacing.
  HjSpacings spacings[HJ_MAX_AXES];
  double inverse_nodes[HJ_MAX_AXES]; ///< One over the number of nodes along each axis of the whole grid.
  HjFace faces[HJ_MAX_AXES][2];
  int order;       ///< Of the one-sided differences, 1 to 5.
  double *scratch; ///< Shape [2][unknown][row with its halo].

  // For the steady kernel.
  double data_weight;  ///< Turns a difference from the data into a residual.
  double shift;        ///< Added to the Jacobian's diagonal, by an implicit step in time.
  signed char *orders; ///< Scalar: a further limit on the order, shape [axis][side][node].
  int num_segments;    ///< Per row.
  HjLimits limits;     ///< If the scheme marches. They then hold the data of the faces.

  // For the kernel that steps in time.
  double inverse_size;             ///< One over the range of S, which keeps the WENO weights from overflowing.
  const double *pace[HJ_MAX_AXES]; ///< Of a turned axis, by polar node: the share of its speed that limits the step.
} HjBlock;
