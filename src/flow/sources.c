#include "flow/sources.h"

#include "formula/calculus.h"

// As a share of the speed. Nearer to a point where the flow is tangent, the slope across the face is a quotient of
// rounding errors.
#define LEAST_INFLOW 1e-4

// The slopes along the face are those of the data, and the equation gives the one across it.
static void FormSlopes(const HjFlow *flow, const HjSource *source, int momentum, HjFormula state[]) {
  HjGraph graph = flow->graph;
  HjFormula slopes[HJ_MAX_AXES], rest = flow->motion[flow->dim + momentum];
  for (int a = 0; a < flow->dim; a++) {
    slopes[a] = HjDerivative(graph, state[flow->dim + momentum], flow->state[a]);
    rest = HjSub(graph, rest, HjMul(graph, flow->motion[a], slopes[a]));
  }
  slopes[source->axis] = HjSubstitute(graph, HjDiv(graph, rest, flow->motion[source->axis]),
                                      flow->dim + flow->num_momenta, flow->state, state);
  for (int a = 1; a < flow->dim; a++) state[HjFlowGetSlopeIndex(flow, momentum, a)] = slopes[a];
}

static PetscErrorCode AddSource(const HjFlow *flow, int axis, HjSide side, const HjData *data, HjSources *sources) {
  PetscFunctionBeginUser;
  HjGraph graph = flow->graph;
  HjSource *source = &sources->list[sources->count++];
  *source = (HjSource){.axis = axis, .side = side};
  HjFormula *state, velocity[HJ_MAX_AXES];
  PetscCall(PetscMalloc1(flow->size, &state));
  PetscCall(PetscArraycpy(state, flow->state, flow->dim));
  state[axis] = HjParameter(graph, HjDepth(side, 0));
  for (int c = 0; c < flow->num_momenta; c++)
    state[flow->dim + c] = HjSubstitute(graph, HjFlowScale(flow, data->values[c]), flow->dim, flow->state, state);
  for (int c = 0; c < flow->num_momenta; c++) FormSlopes(flow, source, c, state);
  for (int a = 0; a < flow->dim; a++)
    velocity[a] = HjSubstitute(graph, flow->motion[a], flow->dim + flow->num_momenta, flow->state, state);
  PetscCall(HjBatchMapCreate(flow, flow->dim, flow->dim, velocity, &source->velocity));
  PetscCall(HjBatchMapCreate(flow, flow->dim, flow->size, state, &source->state));
  PetscCall(PetscFree(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSourcesCreate(const HjFlow *flow, HjSources *sources) {
  PetscFunctionBeginUser;
  HjProblem problem = flow->problem;
  sources->count = 0;
  if (problem->has_time) PetscCall(AddSource(flow, 0, HJ_LOWER, &problem->initial, sources));
  for (int a = 1; a < flow->dim; a++)
    for (int side = 0; side < 2; side++) {
      const HjData *data = &problem->boundary[a - 1][side];
      if (data->values) PetscCall(AddSource(flow, a, side, data, sources));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSourcesDestroy(HjSources *sources) {
  PetscFunctionBeginUser;
  for (int s = 0; s < sources->count; s++) {
    PetscCall(HjBatchMapDestroy(&sources->list[s].velocity));
    PetscCall(HjBatchMapDestroy(&sources->list[s].state));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HjSourceEnters(const HjFlow *flow, const HjSource *source, const HjLanes velocity[], int lane) {
  return HjFlowGetInflow(flow, velocity, lane, source->axis, source->side) > LEAST_INFLOW;
}

// Roberts's sequence: the strides are the powers of 1/x, where x^(d + 1) = x + 1 in d dimensions.
static void SetStrides(HjSourceWindow *window) {
  double root = 2;
  for (int k = 0; k < 30 && window->num_free; k++) root = pow(1 + root, 1.0 / (window->num_free + 1));
  for (int f = 0; f < window->num_free; f++) window->strides[f] = pow(root, -(f + 1));
}

HjSourceWindow HjSourceGetWindow(const HjFlow *flow, const HjSource *source, const double centre[], double radius) {
  HjSourceWindow window = {.source = source, .radius = radius};
  window.lower[source->axis] = window.upper[source->axis] = HjDepth(source->side, 0);
  for (int a = flow->first_axis; a < flow->dim; a++) {
    if (a == source->axis) continue;
    window.free_axes[window.num_free++] = a;
    window.lower[a] = centre[a] - radius;
    window.upper[a] = centre[a] + radius;
    if (flow->is_periodic[a]) continue;
    window.lower[a] = fmax(window.lower[a], 0);
    window.upper[a] = fmin(window.upper[a], 1);
  }
  SetStrides(&window);
  return window;
}

HjSourceWindow HjSourceGetWhole(const HjFlow *flow, const HjSource *source) {
  double centre[HJ_MAX_AXES];
  for (int a = 0; a < flow->dim; a++) centre[a] = 0.5;
  return HjSourceGetWindow(flow, source, centre, 0.5);
}

void HjSourceWindowGetPoints(const HjFlow *flow, const HjSourceWindow *window, int first, HjLanes points[]) {
  for (int a = 0; a < flow->dim; a++)
    for (int i = 0; i < HJ_TRACERS; i++) points[a][i] = window->lower[a];
  for (int f = 0; f < window->num_free; f++) {
    const int a = window->free_axes[f];
    for (int i = 0; i < HJ_TRACERS; i++) {
      const double turns = 0.5 + (first + i) * window->strides[f];
      points[a][i] += (turns - (int)turns) * (window->upper[a] - window->lower[a]);
    }
  }
}
