// The faces of the unit box that hold data, from which characteristics start. The initial data is the face z_0 = 0.
#pragma once

#include "flow/flow.h"

/// Both maps take points, and ignore their component along `axis`.
typedef struct {
  int axis;
  HjSide side;
  HjBatchMap velocity; ///< Of the data, shape [dim].
  HjBatchMap state;    ///< Of a tracer that starts there.
} HjSource;

typedef struct {
  int count;
  HjSource list[2 * HJ_MAX_AXES];
} HjSources;

/// Release with HjSourcesDestroy().
PetscErrorCode HjSourcesCreate(const HjFlow *flow, HjSources *sources);
PetscErrorCode HjSourcesDestroy(HjSources *sources);

/// Whether data with `velocity[dim]` enters through its face, and not at a grazing angle.
bool HjSourceEnters(const HjFlow *flow, const HjSource *source, const HjLanes velocity[], int lane);

/// The part of a source between two points. They agree along the axes that are not free.
typedef struct {
  const HjSource *source;
  double lower[HJ_MAX_AXES], upper[HJ_MAX_AXES];
  double radius; ///< Half its width, before the box clips it.
  int num_free, free_axes[HJ_MAX_AXES];
  double strides[HJ_MAX_AXES]; ///< Of its sequence of points, per free axis.
} HjSourceWindow;

/// The points of a source within `radius` of `centre[dim]` along every axis.
HjSourceWindow HjSourceGetWindow(const HjFlow *flow, const HjSource *source, const double centre[], double radius);
HjSourceWindow HjSourceGetWhole(const HjFlow *flow, const HjSource *source);

/// Fill `points[dim]` from `first` on in a sequence of low discrepancy.
void HjSourceWindowGetPoints(const HjFlow *flow, const HjSourceWindow *window, int first, HjLanes points[]);
