#include "flow/switches.h"

#include "formula/calculus.h"
#include "mechanics/samples.h"

struct HjSwitches_ {
  const HjFlow *flow;
  int count;
  struct Switch {
    HjBatchMap level; // The surface is its zero set.
    HjBatchMap jumps; // Of the state, on the surface.
  } * list;
  HjLanes *on_surface; // A state.
};

// The level function of a node that jumps as the tracer's place or momenta change, or else HJ_ZERO.
static HjFormula FormLevel(const HjFlow *flow, HjFormula formula) {
  const HjNode node = HjGraphGetNode(flow->graph, formula);
  if (node.op != HJ_OP_SIGN && node.op != HJ_OP_LESS && node.op != HJ_OP_LESS_EQUAL) return HJ_ZERO;
  const HjFormula level =
      node.op == HJ_OP_SIGN ? node.operands[0] : HjSub(flow->graph, node.operands[1], node.operands[0]);
  return HjDependsOn(flow->graph, level, flow->dim + flow->num_momenta - 1, flow->state + 1) ? level : HJ_ZERO;
}

// A component of the motion on the positive or the negative side of a switch.
static HjFormula FormMotion(const HjFlow *flow, int component, HjFormula node, bool is_positive) {
  const double below = HjGraphGetNode(flow->graph, node).op == HJ_OP_SIGN ? -1 : 0;
  const HjFormula value = HjNumber(flow->graph, is_positive ? 1 : below);
  return HjSubstitute(flow->graph, flow->motion[component], 1, &node, &value);
}

// With n the level's gradient on the section, G jumps by ([F] - G [U]) n^T / (level' + n . [U]), where level' is the
// rate before the surface and [.] is the value after it less that before.
static void FormJumps(const HjFlow *flow, HjFormula node, HjFormula level, HjFormula jumps[]) {
  HjGraph graph = flow->graph;
  HjFormula rates[2] = {HJ_ZERO, HJ_ZERO}, normal[HJ_MAX_AXES], push = HJ_ZERO;
  HjFormula changes[HJ_MAX_AXES + HJ_MAX_RANK] = {HJ_ZERO}; // Of the motion, from the negative side to the positive.
  for (int k = 0; k < flow->dim + flow->num_momenta; k++) {
    const HjFormula sides[2] = {FormMotion(flow, k, node, false), FormMotion(flow, k, node, true)};
    changes[k] = HjSub(graph, sides[1], sides[0]);
    for (int s = 0; s < 2; s++)
      rates[s] = HjAdd(graph, rates[s], HjMul(graph, HjDerivative(graph, level, flow->state[k]), sides[s]));
  }
  for (int a = 1; a < flow->dim; a++) {
    normal[a] = HjFlowDifferentiate(flow, level, a);
    push = HjAdd(graph, push, HjMul(graph, normal[a], changes[a]));
  }
  const HjFormula rises = HjBinary(graph, HJ_OP_LESS, HJ_ZERO, rates[0]);
  const HjFormula passes = HjBinary(graph, HJ_OP_LESS, HJ_ZERO, HjMul(graph, rates[0], rates[1]));
  const HjFormula speed = HjAdd(graph, HjIf(graph, rises, rates[0], HjNegate(graph, rates[1])), push);
  const HjFormula divisor = HjIf(graph, passes, speed, HjNumber(graph, NAN));
  for (int c = 0; c < flow->num_momenta; c++) {
    HjFormula kick = changes[flow->dim + c];
    for (int a = 1; a < flow->dim; a++)
      kick = HjSub(graph, kick, HjMul(graph, flow->state[HjFlowGetSlopeIndex(flow, c, a)], changes[a]));
    for (int a = 1; a < flow->dim; a++)
      jumps[HjFlowGetSlopeIndex(flow, c, a)] = HjBinary(graph, HJ_OP_RATIO, HjMul(graph, kick, normal[a]), divisor);
  }
}

PetscErrorCode HjSwitchesCreate(const HjFlow *flow, HjSwitches *switches) {
  PetscFunctionBeginUser;
  HjFormula *nodes, *jumps;
  PetscCall(PetscNew(switches));
  HjSwitches self = *switches;
  self->flow = flow;
  const int num_nodes = HjGraphSchedule(flow->graph, flow->dim + flow->num_momenta, flow->motion, NULL, &nodes);
  PetscCall(PetscMalloc2(num_nodes, &self->list, flow->size, &self->on_surface));
  PetscCall(PetscCalloc1(flow->size, &jumps));
  for (int n = 0; n < num_nodes; n++) {
    const HjFormula level = FormLevel(flow, nodes[n]);
    if (level == HJ_ZERO) continue;
    struct Switch *added = &self->list[self->count++];
    FormJumps(flow, nodes[n], level, jumps);
    PetscCall(HjBatchMapCreate(flow, flow->size, 1, &level, &added->level));
    PetscCall(HjBatchMapCreate(flow, flow->size, flow->size, jumps, &added->jumps));
  }
  PetscCall(PetscFree(jumps));
  free(nodes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSwitchesDestroy(HjSwitches *switches) {
  PetscFunctionBeginUser;
  HjSwitches self = *switches;
  for (int s = 0; s < self->count; s++) {
    PetscCall(HjBatchMapDestroy(&self->list[s].level));
    PetscCall(HjBatchMapDestroy(&self->list[s].jumps));
  }
  PetscCall(PetscFree2(self->list, self->on_surface));
  PetscCall(PetscFree(*switches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Where the motion does jump the step is short, so the chord from `before` to `after` is close to the path.
static bool ApplySwitch(HjSwitches self, const struct Switch *surface, const HjLanes before[], HjLanes after[]) {
  HjLanes start, shares;
  bool is_any_passed = false;
  memcpy(start, HjBatchMapApply(surface->level, before)[0], sizeof start);
  const double *end = HjBatchMapApply(surface->level, after)[0];
  for (int i = 0; i < HJ_TRACERS; i++) {
    shares[i] = start[i] * end[i] < 0 ? start[i] / (start[i] - end[i]) : 0;
    is_any_passed |= shares[i] > 0;
  }
  if (!is_any_passed) return false;
  HjStatesBlend(self->flow, before, after, shares, self->on_surface);
  const HjLanes *jumps = HjBatchMapApply(surface->jumps, self->on_surface);
  for (int k = 0; k < self->flow->size; k++)
    for (int i = 0; i < HJ_TRACERS; i++) after[k][i] += shares[i] > 0 ? jumps[k][i] : 0;
  return true;
}

bool HjSwitchesApply(HjSwitches switches, const HjLanes before[], HjLanes after[]) {
  bool is_any_passed = false;
  for (int s = 0; s < switches->count; s++) is_any_passed |= ApplySwitch(switches, &switches->list[s], before, after);
  return is_any_passed;
}
