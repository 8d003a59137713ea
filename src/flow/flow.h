// A section problem's characteristics, as formulas on the unit box, evaluated for a batch of tracers at once.
//
// A point z has the time on axis 0 and then the coordinates, each as a share of its range, so z_0 rises whichever way
// time runs. In a steady problem z_0 is the travel time. A tracer's state is z, the momenta p and the slopes G = dp/dz
// of the section along the coordinates.
#pragma once

#include "formula/evaluate.h"
#include "problem/problem.h"

enum { HJ_TRACERS = 64 };           ///< In a batch.
typedef double HjLanes[HJ_TRACERS]; ///< One value per tracer of a batch.

typedef struct {
  HjProblem problem;
  HjGraph graph;
  int dim;        ///< Of a point.
  int first_axis; ///< The first along which the box has ends: 1 in a steady problem, else 0.
  int num_momenta;
  int size; ///< Of a state.
  bool is_periodic[HJ_MAX_AXES];
  HjFormula *state;  ///< Variables, shape [size].
  HjFormula *motion; ///< The derivatives of z and p by z_0, shape [dim + num_momenta].
  HjFormula physical[HJ_MAX_AXES], scaled[HJ_MAX_AXES]; ///< The problem's t and q, and what stands for them.
} HjFlow;

/// Release with HjFlowDestroy().
PetscErrorCode HjFlowCreate(HjProblem problem, HjFlow *flow);
PetscErrorCode HjFlowDestroy(HjFlow *flow);

/// Where a state holds the slope of a momentum along an axis from 1 on.
static inline int HjFlowGetSlopeIndex(const HjFlow *flow, int momentum, int axis) {
  return flow->dim + flow->num_momenta + momentum * (flow->dim - 1) + axis - 1;
}

/// A formula of the problem, in terms of the state.
HjFormula HjFlowScale(const HjFlow *flow, HjFormula formula);

/// The derivative along an axis from 1 on, of a formula in z and p on the section.
HjFormula HjFlowDifferentiate(const HjFlow *flow, HjFormula formula, int axis);

/// The time or the coordinate for a component of a point.
double HjFlowUnscale(const HjFlow *flow, int axis, double z);

/// How far inside a face a component of a point lies.
static inline double HjDepth(HjSide side, double z) { return side == HJ_LOWER ? z : 1 - z; }

/// The speed into the box through a face, as a share of that along all axes. `velocity` has the shape [dim].
double HjFlowGetInflow(const HjFlow *flow, const HjLanes velocity[], int lane, int axis, HjSide side);

/// The states that lie `shares` of the way from `start` to `end`.
void HjStatesBlend(const HjFlow *flow, const HjLanes start[], const HjLanes end[], const HjLanes shares,
                   HjLanes blend[]);

/// Formulas in the leading components of the state, ready to evaluate.
typedef struct HjBatchMap_ *HjBatchMap;

/// The flow must outlive the map. Release with HjBatchMapDestroy().
PetscErrorCode HjBatchMapCreate(const HjFlow *flow, int num_inputs, int num_outputs, const HjFormula outputs[],
                                HjBatchMap *map);
PetscErrorCode HjBatchMapDestroy(HjBatchMap *map);

/// The outputs, which hold until the map is applied again. Periodic axes are wrapped first.
const HjLanes *HjBatchMapApply(HjBatchMap map, const HjLanes inputs[]);
