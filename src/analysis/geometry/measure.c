#include "analysis/geometry/measure.h"

#include <math.h>
#include <stdlib.h>

#include "formula/calculus.h"

// What a smooth density holds of the sine: sqrt(det G) times the sine, or without a metric the inverse speed of the
// azimuth.
static HjFormula GetModelDensity(const HjGeometry *geometry, const HjCoordinate *polar) {
  HjGraph graph = geometry->graph;
  HjFormula product = HjPolarSine(graph, polar), speed = HJ_ZERO;
  for (int a = 0; a < geometry->rank; a++) {
    product = HjMul(graph, product, geometry->orthonormal.entries[a][a]);
    speed = HjBinary(graph, HJ_OP_HYPOT, speed, geometry->given.anchors[a][polar->azimuth]);
  }
  return geometry->has_metric ? product : HjDiv(graph, HJ_ONE, speed);
}

// The power of the distance from a pole with which that grows or shrinks there.
static int FindPowerAtPole(const HjGeometry *geometry, int polar) {
  const HjTrial *trial = &geometry->trial;
  const HjFormula model = GetModelDensity(geometry, &geometry->problem->coordinates[polar]);
  double point[HJ_MAX_PHASE], values[2];
  for (int i = 0; i < trial->count; i++) point[i] = trial->points[i][0];
  for (int k = 0; k < 2; k++) {
    point[polar] = geometry->problem->coordinates[polar].lower + ldexp(1e-3, k);
    HjTrialEvaluateAt(trial, point, 1, &model, &values[k]);
  }
  const double power = log2(values[1] / values[0]);
  return fabs(power) < HJ_MAX_RANK ? (int)lround(power) : 1;
}

HjVolume HjGeometryGetVolume(const HjGeometry *geometry) {
  HjGraph graph = geometry->graph;
  HjVolume volume = {.formula = HJ_ONE};
  for (int i = 0; i < geometry->dim; i++) {
    const HjCoordinate *coordinate = &geometry->problem->coordinates[i];
    if (!coordinate->has_poles) continue;
    volume.powers[i] = FindPowerAtPole(geometry, i);
    const HjFormula power = HjNumber(graph, volume.powers[i]);
    volume.formula = HjMul(graph, volume.formula, HjBinary(graph, HJ_OP_POWER, HjPolarSine(graph, coordinate), power));
  }
  return volume;
}

void HjListDivergences(const HjGeometry *geometry, const HjVolume *volume, HjCondition divergences[]) {
  HjGraph graph = geometry->graph;
  const HjTrial *trial = &geometry->trial;
  HjBivector *structure = HjGeometryGetStructure(geometry, &geometry->given);
  for (int k = 0; k <= geometry->rank && structure; k++) {
    const int a = k < geometry->rank ? k : HJ_DRIFT;
    const HjFormula *anchor = geometry->given.anchors[a];
    HjCondition *condition = &divergences[a];
    *condition = (HjCondition){{HJ_ZERO}};
    HjFormula sum = HJ_ZERO;
    for (int i = 0; i < geometry->dim; i++) {
      condition->at[i] = anchor[i];
      const HjFormula slope = HjDiv(graph, HjDerivative(graph, volume->formula, trial->variables[i]), volume->formula);
      sum = HjAdd(graph, sum,
                  HjAdd(graph, HjDerivative(graph, anchor[i], trial->variables[i]), HjMul(graph, anchor[i], slope)));
    }
    for (int b = 0; b < geometry->rank; b++) sum = HjAdd(graph, sum, structure[b].brackets[a][b]);
    condition->at[HjConditionValue(trial)] = sum;
  }
  free(structure);
}

static HjCondition Combine(const HjGeometry *geometry, const HjFormula weights[], const HjCondition divergences[],
                           HjCondition sum) {
  for (int a = 0; a < geometry->rank; a++)
    HjAddMultiple(geometry->graph, geometry->dim + 2, weights[a], divergences[a].at, sum.at);
  return sum;
}

// The brackets with the drift show a motion only if they come from constraints. Stated ones are forces.
static bool FrameMoves(HjGeometry *geometry, const HjCondition divergences[]) {
  HjTrial *trial = &geometry->trial;
  if (geometry->is_autonomous) return false;
  bool moves = geometry->rank < geometry->problem->mechanics.system->algebroid.rank &&
               HjTrialVary(trial, HjTrialTime(trial), 1, 1, &divergences[HJ_DRIFT].at[HjConditionValue(trial)]);
  for (int a = 0; a < geometry->rank && !moves; a++)
    moves = HjTrialVary(trial, HjTrialTime(trial), 1, trial->dim + 2, divergences[a].at);
  return moves;
}

static HjFormula GetForceDivergence(const HjGeometry *geometry) {
  HjFormula sum = HJ_ZERO;
  for (int a = 0; a < geometry->rank; a++) {
    const HjFormula momentum = geometry->trial.variables[HjTrialMomentum(&geometry->trial, a)];
    sum = HjAdd(geometry->graph, sum, HjDerivative(geometry->graph, geometry->forces[a], momentum));
  }
  return sum;
}

HjFormula HjGetExpansionRate(const HjGeometry *geometry, const HjCondition divergences[]) {
  return HjAdd(geometry->graph, divergences[HJ_DRIFT].at[HjConditionValue(&geometry->trial)],
               GetForceDivergence(geometry));
}

// A density that moved could make up for friction that is the same everywhere, by growing without end.
static bool HasUniformFriction(HjGeometry *geometry) {
  HjTrial *trial = &geometry->trial;
  const HjFormula divergence = GetForceDivergence(geometry);
  return HjTrialVanish(trial, 1, &divergence).verdict == HJ_NO && !HjTrialVary(trial, 0, trial->dim, 1, &divergence) &&
         !HjTrialVary(trial, HjTrialMomentum(trial, 0), trial->rank, 1, &divergence);
}

// The flow's divergence is r_0 + r_a dH/dp_a, and must vanish at every p.
bool HjAddMeasureConditions(HjGeometry *geometry, const HjCondition divergences[], HjConditions *conditions) {
  HjGraph graph = geometry->graph;
  HjTrial *trial = &geometry->trial;
  const int first = HjTrialMomentum(trial, 0);
  HjCondition drift = divergences[HJ_DRIFT], steadiness = {{HJ_ZERO}};
  HjFormula *value = &drift.at[HjConditionValue(trial)];
  *value = HjGetExpansionRate(geometry, divergences);
  const bool moves = FrameMoves(geometry, divergences) && !HasUniformFriction(geometry);
  if (!geometry->is_autonomous) (moves ? &drift : &steadiness)->at[HjTrialTime(trial)] = HJ_ONE;
  HjConditionsAdd(trial, HJ_ONE, &steadiness, conditions);

  if (geometry->has_metric && !HjTrialVary(trial, first, geometry->rank + 1, 1, value)) {
    for (int k = 0; k < geometry->rank; k++) {
      const HjCondition row =
          Combine(geometry, geometry->orthonormal.entries[k], divergences, (HjCondition){{HJ_ZERO}});
      HjConditionsAdd(trial, HJ_ONE, &row, conditions);
    }
    HjConditionsAddAt(trial, 0, HJ_ONE, drift, conditions);
    return moves;
  }
  const int count = PetscMin(4 * geometry->rank + 4, HJ_TRIAL_POINTS / 2);
  const HjCondition whole = Combine(geometry, geometry->velocities, divergences, drift);
  for (int point = 0; point < count; point++)
    HjConditionsAddAt(trial, point, HjNumber(graph, 1 / sqrt(count)), whole, conditions);
  return moves;
}
