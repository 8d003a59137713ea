#include "flow/flow.h"

#include "formula/calculus.h"

struct HjBatchMap_ {
  const HjFlow *flow;
  HjEvaluator evaluator;
  int num_inputs;
  const double **input_rows;
  double **output_rows;
  HjLanes *outputs, wrapped[HJ_MAX_AXES];
};

static HjCoordinate GetCoordinate(const HjFlow *flow, int axis) {
  if (axis > 0) return flow->problem->coordinates[axis - 1];
  return flow->problem->has_time ? flow->problem->time
                                 : (HjCoordinate){.variable = flow->problem->time.variable, .upper = 1};
}

PetscErrorCode HjFlowCreate(HjProblem problem, HjFlow *flow) {
  PetscFunctionBeginUser;
  HjGraph graph = problem->graph;
  const int dim = problem->num_coordinates + 1, m = problem->num_unknowns;
  *flow = (HjFlow){problem, graph, dim, .first_axis = !problem->has_time, .num_momenta = m, .size = dim + m * dim};
  PetscCall(PetscMalloc2(flow->size, &flow->state, dim + m, &flow->motion));
  for (int k = 0; k < flow->size; k++) flow->state[k] = HjVariable(graph);
  for (int c = 0; c < m; c++) flow->state[dim + c] = problem->unknowns[c].formula;

  HjFormula ranges[HJ_MAX_AXES] = {HJ_ONE};
  for (int a = 0; a < dim; a++) {
    const HjCoordinate coordinate = GetCoordinate(flow, a);
    ranges[a] = HjParameter(graph, coordinate.upper - coordinate.lower);
    flow->is_periodic[a] = coordinate.is_periodic;
    flow->physical[a] = coordinate.variable;
    flow->scaled[a] = HjAdd(graph, HjParameter(graph, coordinate.lower), HjMul(graph, ranges[a], flow->state[a]));
  }
  flow->motion[0] = HJ_ONE;
  for (int a = 1; a < dim; a++)
    flow->motion[a] = HjMul(graph, HjDiv(graph, ranges[0], ranges[a]), HjFlowScale(flow, problem->section.flow[a - 1]));
  for (int c = 0; c < m; c++)
    flow->motion[dim + c] = HjMul(graph, ranges[0], HjFlowScale(flow, problem->section.force[c]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFlowDestroy(HjFlow *flow) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree2(flow->state, flow->motion));
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjFormula HjFlowScale(const HjFlow *flow, HjFormula formula) {
  return HjSubstitute(flow->graph, formula, flow->dim, flow->physical, flow->scaled);
}

HjFormula HjFlowDifferentiate(const HjFlow *flow, HjFormula formula, int axis) {
  HjGraph graph = flow->graph;
  HjFormula sum = HjDerivative(graph, formula, flow->state[axis]);
  for (int c = 0; c < flow->num_momenta; c++) {
    const HjFormula partial = HjDerivative(graph, formula, flow->state[flow->dim + c]);
    sum = HjAdd(graph, sum, HjMul(graph, partial, flow->state[HjFlowGetSlopeIndex(flow, c, axis)]));
  }
  return sum;
}

double HjFlowUnscale(const HjFlow *flow, int axis, double z) {
  const HjCoordinate coordinate = GetCoordinate(flow, axis);
  return coordinate.lower + (coordinate.upper - coordinate.lower) * (coordinate.is_periodic ? z - floor(z) : z);
}

double HjFlowGetInflow(const HjFlow *flow, const HjLanes velocity[], int lane, int axis, HjSide side) {
  double total = 0;
  for (int a = flow->first_axis; a < flow->dim; a++) total += fabs(velocity[a][lane]);
  return (side == HJ_LOWER ? 1 : -1) * velocity[axis][lane] / total;
}

void HjStatesBlend(const HjFlow *flow, const HjLanes start[], const HjLanes end[], const HjLanes shares,
                   HjLanes blend[]) {
  for (int k = 0; k < flow->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) blend[k][i] = start[k][i] + shares[i] * (end[k][i] - start[k][i]);
}

PetscErrorCode HjBatchMapCreate(const HjFlow *flow, int num_inputs, int num_outputs, const HjFormula outputs[],
                                HjBatchMap *map) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(map));
  HjBatchMap self = *map;
  self->flow = flow;
  self->num_inputs = num_inputs;
  self->evaluator = HjEvaluatorCreate(flow->graph, num_inputs, flow->state, num_outputs, outputs);
  PetscCall(PetscMalloc3(num_inputs, &self->input_rows, num_outputs, &self->output_rows, num_outputs, &self->outputs));
  for (int k = 0; k < num_outputs; k++) self->output_rows[k] = self->outputs[k];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjBatchMapDestroy(HjBatchMap *map) {
  PetscFunctionBeginUser;
  HjBatchMap self = *map;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  HjEvaluatorDestroy(&self->evaluator);
  PetscCall(PetscFree3(self->input_rows, self->output_rows, self->outputs));
  PetscCall(PetscFree(*map));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjLanes *HjBatchMapApply(HjBatchMap map, const HjLanes inputs[]) {
  for (int k = 0; k < map->num_inputs; k++) map->input_rows[k] = inputs[k];
  for (int a = 0; a < map->flow->dim; a++) {
    if (!map->flow->is_periodic[a]) continue;
    for (int i = 0; i < HJ_TRACERS; i++) map->wrapped[a][i] = inputs[a][i] - floor(inputs[a][i]);
    map->input_rows[a] = map->wrapped[a];
  }
  HjEvaluatorRun(map->evaluator, HJ_TRACERS, map->input_rows, map->output_rows);
  return map->outputs;
}
