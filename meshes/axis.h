// One axis of a grid: where its nodes lie, and how it continues beyond its ends.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/sizes.h"
#include "formula/graph.h"

/// Nodes that are evenly spaced in s lie at `origin + length * formula(s)`.
typedef struct {
  HjGraph graph; ///< NULL on a uniform axis.
  HjFormula formula, s;
  double origin, length;
  double s_range[2]; ///< At the two ends of the axis: 0 and 1, unless it was shortened.
} HjStretch;

typedef struct {
  double lower, upper; ///< `upper` lies below `lower` on a time axis that runs backward.
  int num_nodes;
  bool is_periodic; ///< If set, `upper` is the same point as `lower` and has no node.

  /// Nonzero on the polar angle of a sphere, whose ends are the poles and lie half a spacing beyond the nodes. Crossing
  /// a pole adds half a period to each axis whose HJ_AXIS_BIT() is set: the azimuth, and on SO(3) the third angle.
  unsigned turned;
  unsigned odd[2]; ///< By HjSide, a bit for each unknown that changes its sign across that pole, as p_theta does.

  HjStretch stretch;
  /// The positions of the nodes, or NULL. A grid keeps them for its stretched axes, and a result file has nothing else.
  const double *nodes;
} HjAxis;

/// Counted from the last axis, so that it makes no difference whether time comes first.
#define HJ_AXIS_BIT(dim, axis) (1U << ((dim)-1 - (axis)))

static inline bool HjAxisHasPoles(const HjAxis *axis) { return axis->turned; }
static inline bool HjAxisHasFaces(const HjAxis *axis) { return !axis->is_periodic && !axis->turned; }
static inline bool HjAxisIsStretched(const HjAxis *axis) { return axis->stretch.graph || axis->nodes; }

/// The number of spacings between the two ends.
static inline int HjAxisCountCells(const HjAxis *axis) { return axis->num_nodes - HjAxisHasFaces(axis); }

/// The same axis with another number of cells.
HjAxis HjAxisWithCells(const HjAxis *axis, int num_cells);

/// The part of an axis with faces between two places, given as by HjAxisLocate(), with `num_nodes` nodes.
HjAxis HjAxisGetPart(const HjAxis *axis, double first, double last, int num_nodes);

/// The mean spacing, which is negative if the axis runs backward.
double HjAxisGetSpacing(const HjAxis *axis);

/// A node beyond a periodic end lies whole periods away from one inside, and one beyond a pole is its mirror image.
/// Beyond a face, the last spacing repeats.
double HjAxisGetCoordinate(const HjAxis *axis, int node);

/// The positions of all nodes, shape [num_nodes].
void HjAxisGetCoordinates(const HjAxis *axis, double positions[]);

/// The place of `x` in nodes: whole at a node, and linear in between and beyond the ends.
double HjAxisLocate(const HjAxis *axis, double x);

/// The length that a node stands for in an integral: from midway to one neighbour to midway to the other, or to a face.
double HjAxisGetWidth(const HjAxis *axis, int node);

/// The spacing between a node and its neighbour on one side.
double HjAxisGetGap(const HjAxis *axis, int node, HjSide side);

/// The radius of the ring through a node of a polar axis, on the unit sphere.
double HjAxisGetRadius(const HjAxis *axis, int node);

/// The second difference of `values[3]` around `node`, as it would be on even nodes as far apart as those at `like`.
double HjAxisGetSecondDifference(const HjAxis *axis, int node, int like, const double values[]);

/// The node of a periodic axis that any integer stands for.
int HjAxisWrap(const HjAxis *axis, int node);

/// Give a `point[dim]` that lies beyond a pole its coordinates on this side. Returns the HJ_AXIS_BIT() of each polar
/// axis that this reverses, along which a velocity changes its sign.
unsigned HjAxesFold(int dim, const HjAxis axes[], double point[]);

/// Give the `index[dim]` of a node beyond a pole or a periodic end of `axis` that of the node which it stands for.
void HjAxesWrapNode(int dim, const HjAxis axes[], int axis, int index[]);

/// The axis whose poles turn `axis`, or -1.
int HjAxesFindPolar(int dim, const HjAxis axes[], int axis);

/// A turned axis has an even number of nodes, and is not cut among ranks.
static inline bool HjAxesIsTurned(int dim, const HjAxis axes[], int axis) {
  return HjAxesFindPolar(dim, axes, axis) >= 0;
}
