#include "analysis/geometry/bracket.h"

#include <string.h>

#include "analysis/geometry/branches.h"
#include "base/allocate.h"
#include "formula/calculus.h"

static const HjVector *GetBasis(const HjMotion *motion, int a) {
  return a == HJ_DRIFT ? &motion->origin : &motion->basis[a];
}

// Pairing a bracket with the whole momentum dL/dv projects it onto the constraint, with no projector.
static void DeriveBivector(HjGeometry *geometry) {
  const HjSystem *system = geometry->problem->mechanics.system;
  const HjMotion *motion = geometry->problem->mechanics.motion;
  HjGraph graph = geometry->graph;
  HjFormula momentum[HJ_MAX_RANK];
  for (int c = 0; c < system->algebroid.rank; c++) {
    if (!system->is_dependent[c] && motion->num_free == system->algebroid.rank) momentum[c] = system->momenta[c];
    else
      momentum[c] =
          HjMotionEliminateVelocities(system, motion, HjDerivative(graph, system->function, system->velocities[c]));
  }
  HjBivector *given = &geometry->given;
  HjAnchor(&system->algebroid, &motion->origin, given->anchors[HJ_DRIFT]);
  for (int b = 0; b < geometry->rank; b++) {
    HjAnchor(&system->algebroid, &motion->basis[b], given->anchors[b]);
    for (int earlier = 0; earlier <= b; earlier++) {
      const int a = earlier == b ? HJ_DRIFT : earlier;
      HjVector bracket = HjBracket(&system->algebroid, GetBasis(motion, a), &motion->basis[b]);
      // Its part within the constraint pairs with the momenta themselves, which keeps the formulas short.
      HjFormula sum = HJ_ZERO;
      for (int c = 0; c < geometry->rank; c++) {
        const HjFormula along = bracket.components[motion->directions[c]];
        sum = HjAdd(graph, sum, HjMul(graph, along, motion->momenta[c]));
        HjAddMultiple(graph, system->algebroid.rank, HjNegate(graph, along), motion->basis[c].components,
                      bracket.components);
      }
      given->brackets[a][b] = HjAdd(graph, sum, HjDot(graph, system->algebroid.rank, momentum, bracket.components));
      given->brackets[b][a] = HjNegate(graph, given->brackets[a][b]);
    }
  }
}

static void DeriveFlow(HjGeometry *geometry) {
  HjProblem problem = geometry->problem;
  const HjMotion *motion = problem->mechanics.motion;
  HjGraph graph = geometry->graph;
  HjTrial *trial = &geometry->trial;
  HjFormula *flow = geometry->flow.at;
  const HjFormula by_action = HjDerivative(graph, motion->hamiltonian, problem->mechanics.action);
  memcpy(flow, motion->flow, geometry->dim * sizeof *flow);
  flow[HjTrialTime(trial)] = HJ_ONE;
  for (int a = 0; a < geometry->rank; a++) {
    const HjFormula contact = HjMul(graph, by_action, motion->momenta[a]);
    geometry->velocities[a] = motion->velocity.components[motion->directions[a]];
    geometry->forces[a] = HjSub(graph, motion->applied[a], contact);
    flow[HjTrialMomentum(trial, a)] = HjSub(graph, motion->force[a], contact);
  }
  const HjFormula lagrangian =
      HjSub(graph, HjDot(graph, geometry->rank, motion->momenta, geometry->velocities), motion->hamiltonian);
  const HjFormula loss = HjMul(graph, problem->scalar.friction, problem->mechanics.action);
  flow[HjTrialAction(trial)] = HjAdd(graph, lagrangian, HjSub(graph, problem->scalar.energy, loss));
  geometry->is_autonomous = !HjTrialVary(trial, HjTrialTime(trial), 1, HjTrialAction(trial), flow);
}

// Return whether the velocities are affine in the momenta, as reading has already shown of a Lagrangian's.
static bool DeriveCometric(HjGeometry *geometry) {
  HjProblem problem = geometry->problem;
  const HjMotion *motion = problem->mechanics.motion;
  const HjTrial *trial = &geometry->trial;
  for (int a = 0; a < geometry->rank; a++) {
    HjFormula offset, *row = geometry->cometric.entries[a];
    if (motion->is_lagrangian)
      HjTrialDifferentiateBy(trial, HjTrialMomentum(trial, a), geometry->rank, geometry->velocities, row);
    else if (!HjSplitAffine(problem->mechanics.samples, geometry->velocities[a], geometry->rank, motion->momenta, row,
                            &offset) ||
             HjDependsOn(geometry->graph, geometry->velocities[a], 1, &problem->mechanics.action))
      return false;
  }
  return true;
}

static void DeriveMetric(HjGeometry *geometry) {
  HjGraph graph = geometry->graph;
  const HjSamples *samples = geometry->problem->mechanics.samples;
  const int rank = geometry->cometric.size = geometry->orthonormal.size = geometry->rank;
  for (int a = 0; a < rank; a++) geometry->orthonormal.entries[a][a] = HJ_ONE;
  geometry->is_quadratic = DeriveCometric(geometry);
  HjFactors *factors = HjAllocate(1, sizeof *factors);
  geometry->has_metric =
      factors && geometry->is_quadratic && HjFactorDefinite(samples, &geometry->cometric, factors) < 0;
  for (int k = 0; k < rank && geometry->has_metric; k++) {
    const HjFormula *equation = factors->steps[k].equation, root = HjSqrt(graph, equation[k]);
    for (int a = 0; a < rank; a++) geometry->orthonormal.entries[k][a] = HjDiv(graph, equation[a], root);
  }
  free(factors);
}

void HjGeometrySetUp(HjProblem problem, HjGeometry *geometry) {
  memset(geometry, 0, sizeof *geometry);
  geometry->problem = problem;
  geometry->graph = problem->graph;
  HjTrialSetUp(problem, &geometry->trial);
  HjTrialVisitBranches(problem, &geometry->trial);
  geometry->dim = geometry->trial.dim;
  geometry->rank = geometry->trial.rank;
  DeriveBivector(geometry);
  DeriveFlow(geometry);
  DeriveMetric(geometry);
}

const char *HjGeometryGetDirection(const HjGeometry *geometry, int a) {
  HjProblem problem = geometry->problem;
  return a == HJ_DRIFT ? "drift" : problem->mechanics.directions[problem->mechanics.motion->directions[a]];
}

HjFormula HjPolarSine(HjGraph graph, const HjCoordinate *polar) {
  return HjUnary(graph, HJ_OP_SIN, HjSub(graph, polar->variable, HjNumber(graph, polar->lower)));
}

HjPhaseVector HjGeometryGetAnchor(const HjGeometry *geometry, int a) {
  HjPhaseVector vector = {{HJ_ZERO}};
  memcpy(vector.at, geometry->given.anchors[a], geometry->dim * sizeof(HjFormula));
  vector.at[HjTrialTime(&geometry->trial)] = a == HJ_DRIFT ? HJ_ONE : HJ_ZERO;
  return vector;
}

HjBivector *HjGeometryGetStructure(const HjGeometry *geometry, const HjBivector *bivector) {
  const HjTrial *trial = &geometry->trial;
  HjBivector *structure = HjAllocate(geometry->rank + 1, sizeof *structure);
  if (!structure) return NULL;
  for (int c = 0; c < geometry->rank; c++)
    HjTrialDifferentiateBy(trial, HjTrialMomentum(trial, c), HJ_BIVECTOR_SIZE, (const HjFormula *)bivector,
                           (HjFormula *)&structure[c]);
  for (int b = 0; b < geometry->rank; b++) {
    for (int earlier = 0; earlier <= b; earlier++) {
      const int a = earlier == b ? HJ_DRIFT : earlier;
      const HjFormula offset = HjTrialFixMomenta(trial, -1, bivector->brackets[a][b]);
      structure[geometry->rank].brackets[a][b] = offset;
      structure[geometry->rank].brackets[b][a] = HjNegate(geometry->graph, offset);
    }
  }
  return structure;
}

void HjGeometryTruncate(const HjGeometry *geometry, const int triple[3], HjFormula component, HjBivector *bivector) {
  HjGraph graph = geometry->graph;
  for (int k = 0; k < 3; k++) {
    const int a = triple[k], b = triple[(k + 1) % 3], c = triple[(k + 2) % 3];
    bivector->brackets[a][b] = HjAdd(graph, bivector->brackets[a][b], HjMul(graph, component, geometry->velocities[c]));
    bivector->brackets[b][a] = HjNegate(graph, bivector->brackets[a][b]);
  }
}

HjPhaseVector HjGeometryDrawCovector(HjGeometry *geometry, bool has_positions) {
  HjTrial *trial = &geometry->trial;
  HjPhaseVector covector = {{HJ_ZERO}};
  for (int i = has_positions ? 0 : HjTrialMomentum(trial, 0); i < HjTrialAction(trial); i++)
    if (i != HjTrialTime(trial)) covector.at[i] = HjTrialDraw(trial, 1 / trial->scales[i]);
  return covector;
}
