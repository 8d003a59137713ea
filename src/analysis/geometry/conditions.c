#include "analysis/geometry/conditions.h"

#include <stdlib.h>

#include "base/allocate.h"
#include "formula/calculus.h"

// Up to this rank every component of a tensor is a condition. Beyond it, drawn mixtures stand for them.
enum { MAX_LISTED_RANK = 4 };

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
      return HjPolarSine(geometry->graph, &coordinates[polar]);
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
  HjConditionsAddAt(trial, -1, weight, whole, conditions);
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
      HjConditionsAddAt(&geometry->trial, point, HJ_ONE, GetJacobiCondition(geometry, bivector, triple), conditions);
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
