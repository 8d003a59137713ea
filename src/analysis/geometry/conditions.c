#include "analysis/geometry/conditions.h"

#include <math.h>
#include <stdlib.h>

#include "base/allocate.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"

// Up to this rank every component of a tensor is a condition. Beyond it, drawn mixtures stand for them.
enum { MAX_LISTED_RANK = 4 };

static HjFormula PolarSine(HjGraph graph, const HjCoordinate *polar) {
  return HjUnary(graph, HJ_OP_SIN, HjSub(graph, polar->variable, HjNumber(graph, polar->lower)));
}

// What a smooth density holds of the sine: sqrt(det G) times the sine, or without a metric the inverse speed of the
// azimuth.
static HjFormula GetModelDensity(const HjGeometry *geometry, const HjCoordinate *polar) {
  HjGraph graph = geometry->graph;
  HjFormula product = PolarSine(graph, polar), speed = HJ_ZERO;
  for (int a = 0; a < geometry->rank; a++) {
    product = HjMul(graph, product, geometry->orthonormal.entries[a][a]);
    speed = HjBinary(graph, HJ_OP_HYPOT, speed, geometry->given.anchors[a][polar->azimuth]);
  }
  return geometry->has_metric ? product : HjDiv(graph, HJ_ONE, speed);
}

// The power of the distance from a pole with which that grows or shrinks there.
static int FindPowerAtPole(const HjGeometry *geometry, int polar) {
  HjGraph graph = geometry->graph;
  const HjTrial *trial = &geometry->trial;
  const HjFormula model = GetModelDensity(geometry, &geometry->problem->coordinates[polar]);
  double point[HJ_MAX_PHASE], values[2];
  for (int i = 0; i < trial->count; i++) point[i] = trial->points[i][0];
  HjEvaluator evaluator = HjEvaluatorCreate(graph, trial->count, trial->variables, 1, &model);
  for (int k = 0; k < 2; k++) {
    point[polar] = geometry->problem->coordinates[polar].lower + ldexp(1e-3, k);
    HjEvaluatorRunAt(evaluator, point, &values[k]);
  }
  HjEvaluatorDestroy(&evaluator);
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
    volume.formula = HjMul(graph, volume.formula, HjBinary(graph, HJ_OP_POWER, PolarSine(graph, coordinate), power));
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

static void AddAtMomenta(const HjTrial *trial, int point, HjFormula weight, HjCondition condition,
                         HjConditions *conditions) {
  for (int i = 0; i < trial->dim + 2; i++) condition.at[i] = HjTrialFixMomenta(trial, point, condition.at[i]);
  HjConditionsAdd(trial, weight, &condition, conditions);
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
    AddAtMomenta(trial, 0, HJ_ONE, drift, conditions);
    return moves;
  }
  const int count = PetscMin(4 * geometry->rank + 4, HJ_TRIAL_POINTS / 2);
  const HjCondition whole = Combine(geometry, geometry->velocities, divergences, drift);
  for (int point = 0; point < count; point++)
    AddAtMomenta(trial, point, HjNumber(graph, 1 / sqrt(count)), whole, conditions);
  return moves;
}

// What gives a lower index the units of the others.
static HjFormula GetDirectionWeight(const HjGeometry *geometry, int a) {
  return geometry->has_metric ? HjSqrt(geometry->graph, geometry->cometric.entries[a][a]) : HJ_ONE;
}

// The same for the index of a coordinate: a sphere has radius 1, and any other range length 1.
static HjFormula GetCoordinateWeight(const HjGeometry *geometry, int i) {
  const HjCoordinate *coordinates = geometry->problem->coordinates;
  if (coordinates[i].has_poles) return HJ_ONE;
  for (int polar = 0; polar < geometry->dim; polar++)
    if (coordinates[polar].has_poles && coordinates[polar].azimuth == i)
      return PolarSine(geometry->graph, &coordinates[polar]);
  return HjParameter(geometry->graph, 1 / geometry->trial.scales[i]);
}

/// S_ab^i = rho_a(rho_b^i) - rho_b(rho_a^i) - C_ab^c rho_c^i, shape [a][b][i].
typedef HjFormula Misfits[HJ_MAX_RANK][HJ_MAX_RANK];

static Misfits *CreateMisfits(const HjGeometry *geometry, const HjBivector *bivector) {
  HjGraph graph = geometry->graph;
  const int rank = geometry->rank;
  Misfits *misfits = HjAllocate(rank, sizeof *misfits);
  if (!misfits) return NULL;
  for (int a = 0; a < rank; a++) {
    const HjPhaseVector anchor = HjGeometryGetAnchor(geometry, a);
    HjTrialDifferentiate(&geometry->trial, &anchor, rank * HJ_MAX_RANK, (const HjFormula *)bivector->anchors,
                         (HjFormula *)misfits[a]);
  }
  HjBivector *structure = HjGeometryGetStructure(geometry, bivector);
  for (int a = 0; a < rank && structure; a++) {
    for (int b = 0; b < a; b++) {
      HjFormula *misfit = misfits[a][b];
      HjAddMultiple(graph, geometry->dim, HjNumber(graph, -1), misfits[b][a], misfit);
      for (int c = 0; c < rank; c++)
        HjAddMultiple(graph, geometry->dim, structure[c].brackets[b][a], bivector->anchors[c], misfit);
      for (int i = 0; i < geometry->dim; i++) misfits[b][a][i] = HjNegate(graph, misfit[i]);
    }
  }
  free(structure);
  return misfits;
}

// (S_ab^i + u_a rho_b^i - u_b rho_a^i) x^a y^b = 0 for each i.
static void AddAnchorPair(const HjGeometry *geometry, const HjBivector *bivector, Misfits misfits[],
                          const HjFormula x[], const HjFormula y[], HjConditions *conditions) {
  HjGraph graph = geometry->graph;
  const int dim = geometry->dim;
  HjFormula along_x[HJ_MAX_RANK] = {HJ_ZERO}, along_y[HJ_MAX_RANK] = {HJ_ZERO}, misfit[HJ_MAX_RANK] = {HJ_ZERO};
  for (int a = 0; a < geometry->rank; a++) {
    HjAddMultiple(graph, dim, x[a], bivector->anchors[a], along_x);
    HjAddMultiple(graph, dim, y[a], bivector->anchors[a], along_y);
    for (int b = 0; b < a; b++)
      HjAddMultiple(graph, dim, HjSub(graph, HjMul(graph, x[a], y[b]), HjMul(graph, x[b], y[a])), misfits[a][b],
                    misfit);
  }
  for (int i = 0; i < dim; i++) {
    HjCondition condition = {{HJ_ZERO}};
    HjAddMultiple(graph, dim, along_y[i], along_x, condition.at);
    HjAddMultiple(graph, dim, HjNegate(graph, along_x[i]), along_y, condition.at);
    condition.at[HjConditionValue(&geometry->trial)] = misfit[i];
    HjConditionsAdd(&geometry->trial, GetCoordinateWeight(geometry, i), &condition, conditions);
  }
}

void HjAddAnchorConditions(HjGeometry *geometry, const HjBivector *bivector, HjConditions *conditions) {
  Misfits *misfits = CreateMisfits(geometry, bivector);
  if (!misfits) return;
  const int rank = geometry->rank, first = HjTrialMomentum(&geometry->trial, 0);
  for (int k = 0; k < (rank + 3) / 2 && rank > MAX_LISTED_RANK; k++) {
    const HjPhaseVector x = HjGeometryDrawCovector(geometry, false), y = HjGeometryDrawCovector(geometry, false);
    AddAnchorPair(geometry, bivector, misfits, &x.at[first], &y.at[first], conditions);
  }
  for (int a = 0; a < rank && rank <= MAX_LISTED_RANK; a++) {
    for (int b = 0; b < a; b++) {
      HjFormula x[MAX_LISTED_RANK] = {HJ_ZERO}, y[MAX_LISTED_RANK] = {HJ_ZERO};
      x[a] = GetDirectionWeight(geometry, a);
      y[b] = GetDirectionWeight(geometry, b);
      AddAnchorPair(geometry, bivector, misfits, x, y, conditions);
    }
  }
  free(misfits);
}

// (J_abc^d + cyc u_a C_bc^d) p_d = 0 for one triple, with the starred terms.
static HjCondition GetJacobiCondition(const HjGeometry *geometry, const HjBivector *bivector,
                                      const HjPhaseVector triple[]) {
  const HjTrial *trial = &geometry->trial;
  HjCondition condition = {{HJ_ZERO}};
  for (int k = 0; k < 3; k++) {
    const HjPhaseVector vector = HjBivectorApply(trial, bivector, &triple[k]);
    const HjFormula bracket = HjBivectorPair(trial, bivector, &triple[(k + 1) % 3], &triple[(k + 2) % 3]);
    HjAddMultiple(geometry->graph, geometry->dim, bracket, vector.at, condition.at);
  }
  condition.at[HjConditionValue(trial)] = HjBivectorJacobiator(trial, bivector, triple);
  return condition;
}

static HjCondition GetJacobiComponent(const HjGeometry *geometry, const HjBivector *bivector, const int indices[3]) {
  HjPhaseVector triple[3] = {{{HJ_ZERO}}};
  for (int k = 0; k < 3; k++) triple[k].at[HjTrialMomentum(&geometry->trial, indices[k])] = HJ_ONE;
  return GetJacobiCondition(geometry, bivector, triple);
}

static void AddJacobiComponent(const HjGeometry *geometry, const HjBivector *bivector, const int indices[3],
                               HjConditions *conditions) {
  const HjTrial *trial = &geometry->trial;
  const HjCondition whole = GetJacobiComponent(geometry, bivector, indices);
  HjFormula weight = HJ_ONE;
  for (int k = 0; k < 3; k++) weight = HjMul(geometry->graph, weight, GetDirectionWeight(geometry, indices[k]));
  AddAtMomenta(trial, -1, weight, whole, conditions);
  for (int d = 0; d < geometry->rank; d++) {
    HjCondition part;
    HjTrialDifferentiateBy(trial, HjTrialMomentum(trial, d), trial->dim + 2, whole.at, part.at);
    HjConditionsAdd(trial, HjDiv(geometry->graph, weight, GetDirectionWeight(geometry, d)), &part, conditions);
  }
}

void HjAddJacobiConditions(HjGeometry *geometry, const HjBivector *bivector, HjConditions *conditions) {
  if (geometry->rank > MAX_LISTED_RANK) {
    for (int point = -1; point <= geometry->dim; point++) {
      HjPhaseVector triple[3];
      for (int k = 0; k < 3; k++) triple[k] = HjGeometryDrawCovector(geometry, false);
      AddAtMomenta(&geometry->trial, point, HJ_ONE, GetJacobiCondition(geometry, bivector, triple), conditions);
    }
    return;
  }
  for (int a = 0; a < geometry->rank; a++)
    for (int b = 0; b < a; b++)
      for (int c = 0; c < b; c++) AddJacobiComponent(geometry, bivector, (int[]){a, b, c}, conditions);
}

void HjAddSteadiness(HjGeometry *geometry, HjConditions *conditions) {
  HjTrial *trial = &geometry->trial;
  if (geometry->is_autonomous) return;
  for (int k = 0; k < conditions->count; k++)
    if (HjTrialVary(trial, HjTrialTime(trial), 1, trial->dim + 2, conditions->items[k].at)) return;
  HjCondition steadiness = {{HJ_ZERO}};
  steadiness.at[HjTrialTime(trial)] = HJ_ONE;
  HjConditionsAdd(trial, HJ_ONE, &steadiness, conditions);
}

// Without anchors only the Jacobi identity remains. It is affine in Lambda, as the 3-form alone gives a Lie algebra.
static HjFormula FitJacobiIdentity(const HjGeometry *geometry) {
  HjGraph graph = geometry->graph;
  const HjTrial *trial = &geometry->trial;
  const int indices[] = {0, 1, 2};
  const HjFormula unknown = HjVariable(graph);
  HjBivector truncated = geometry->given;
  HjGeometryTruncate(geometry, indices, unknown, &truncated);
  const HjFormula whole = GetJacobiComponent(geometry, &truncated, indices).at[HjConditionValue(trial)];
  HjFormula product = HJ_ZERO, square = HJ_ZERO;
  for (int d = 0; d < 3; d++) {
    const HjFormula part = HjDiv(graph, HjDerivative(graph, whole, trial->variables[HjTrialMomentum(trial, d)]),
                                 GetDirectionWeight(geometry, d));
    const HjFormula value = HjSubstitute(graph, part, 1, &unknown, &(HjFormula){HJ_ZERO});
    const HjFormula slope = HjSubstitute(graph, HjDerivative(graph, part, unknown), 1, &unknown, &(HjFormula){HJ_ZERO});
    product = HjSub(graph, product, HjMul(graph, value, slope));
    square = HjAdd(graph, square, HjMul(graph, slope, slope));
  }
  return HjBinary(graph, HJ_OP_RATIO, product, square);
}

// With s^d = S_ab for cyclic (a, b, d), the conditions read s^d + eps^dab u_a rho_b = Lambda G^dc rho_c. Their product
// with rho_d loses the term in u, which is skew.
HjFormula HjFindTruncation(const HjGeometry *geometry) {
  HjGraph graph = geometry->graph;
  Misfits *misfits = CreateMisfits(geometry, &geometry->given);
  if (!misfits) return HJ_ZERO;
  HjFormula product = HJ_ZERO, square = HJ_ZERO;
  for (int i = 0; i < geometry->dim; i++) {
    const HjFormula length = GetCoordinateWeight(geometry, i), weight = HjMul(graph, length, length);
    HjFormula anchors[3];
    for (int d = 0; d < 3; d++) anchors[d] = geometry->given.anchors[d][i];
    for (int d = 0; d < 3; d++) {
      const HjFormula weighted = HjMul(graph, weight, anchors[d]);
      product = HjAdd(graph, product, HjMul(graph, weighted, misfits[(d + 1) % 3][(d + 2) % 3][i]));
      square = HjAdd(graph, square, HjMul(graph, weighted, HjDot(graph, 3, geometry->cometric.entries[d], anchors)));
    }
  }
  free(misfits);
  return square == HJ_ZERO ? FitJacobiIdentity(geometry) : HjBinary(graph, HJ_OP_RATIO, product, square);
}
