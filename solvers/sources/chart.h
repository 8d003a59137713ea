// Coordinates that are regular at a pole, for the rays of a point source on a sphere.
//
// With r the distance from the nearer pole, r cos(azimuth) takes the place of the polar angle and r sin(azimuth) that
// of the azimuth. A third Euler angle is measured from the azimuth, which makes it continuous there.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"

typedef struct {
  int polar, azimuth;
  double pole, inward; ///< The polar angle is `pole + inward * r`.
  double twists[HJ_MAX_RANK];
} HjPoleChartSphere;

typedef struct {
  HjProblem original;
  struct HjProblem_ problem; ///< The same but for its `coordinates` and its scalar Hamiltonian, and owning nothing.
  HjCoordinate coordinates[HJ_MAX_COORDINATES];
  double centre[HJ_MAX_COORDINATES];
  int num_spheres;
  HjPoleChartSphere spheres[HJ_MAX_COORDINATES / 2];
} HjPoleChart;

/// Set up the chart around a point, or return false if the problem has no poles. The chart must stay where it is.
bool HjPoleChartOpen(HjProblem problem, const double point[], HjPoleChart *chart);

/// Turn a point of the problem into one of the chart.
void HjPoleChartEnter(const HjPoleChart *chart, double point[]);

/// Turn both ends of a chord of the chart into points of the problem, whose angles are at most half a turn apart.
void HjPoleChartLeave(const HjPoleChart *chart, double first[], double second[]);

/// Turn the grid's mean `spacings` into the chart's.
void HjPoleChartAdjustSpacings(const HjPoleChart *chart, double spacings[]);

/// Mend the places `ends[axis][HjSide]`, as by HjAxisLocate(), so that they take in all nodes within a number of the
/// chart's `spacings` from its centre, and none twice.
void HjPoleChartEnclose(const HjPoleChart *chart, HjGrid grid, const double spacings[], double reach, double ends[][2]);
