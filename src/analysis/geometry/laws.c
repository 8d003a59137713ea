#include "analysis/geometry/laws.h"

#include <math.h>
#include <stdlib.h>

#include "base/allocate.h"
#include "formula/calculus.h"
#include "mechanics/scalar.h"

HjFormula HjGeometryGetRate(const HjGeometry *geometry, HjFormula formula) {
  HjFormula rate;
  HjTrialDifferentiate(&geometry->trial, &geometry->flow, 1, &formula, &rate);
  return rate;
}

static HjIdentityTest JacobiatorVanishes(const HjTrial *trial, const HjBivector *bivector,
                                         const HjPhaseVector triple[]) {
  const HjFormula sum = HjBivectorJacobiator(trial, bivector, triple);
  return HjTrialVanish(trial, 1, &sum);
}

HjRole HjJudgeRole(HjGeometry *geometry, const HjBivector *bivector, HjFormula quantity) {
  const HjTrial *trial = &geometry->trial;
  const HjPhaseVector triple[] = {HjTrialGradient(trial, quantity), HjGeometryDrawCovector(geometry, true),
                                  HjGeometryDrawCovector(geometry, true)};
  const HjPhaseVector field = HjBivectorApply(trial, bivector, &triple[0]);
  HjRole role = {.is_casimir = HjTrialVanish(trial, trial->count, field.at)};
  role.is_momentum = role.is_casimir.verdict == HJ_YES ? role.is_casimir : JacobiatorVanishes(trial, bivector, triple);
  return role;
}

HjIdentityTest HjJudgeLevelSets(HjGeometry *geometry, const HjBivector *bivector, int count,
                                const HjFormula quantities[]) {
  HjGraph graph = geometry->graph;
  const HjTrial *trial = &geometry->trial;
  int num_left = count + 3;
  double clarity = 1;
  HjPhaseVector *covectors = HjAllocate(num_left, sizeof *covectors);
  if (!covectors) return (HjIdentityTest){HJ_UNDECIDED, NAN};
  for (int k = 0; k < num_left; k++) covectors[k] = HjGeometryDrawCovector(geometry, true);
  // Each quantity spends one covector to make the others annihilate its field.
  for (int i = 0; i < count; i++) {
    const HjPhaseVector gradient = HjTrialGradient(trial, quantities[i]), *spent = &covectors[num_left - 1];
    const HjFormula pivot = HjBivectorPair(trial, bivector, &gradient, spent);
    const HjIdentityTest test = HjTrialVanish(trial, 1, &pivot);
    if (test.verdict == HJ_YES) continue;
    clarity = fmin(clarity, test.defect);
    num_left--;
    for (int k = 0; k < num_left; k++) {
      const HjFormula factor = HjDiv(graph, HjBivectorPair(trial, bivector, &gradient, &covectors[k]), pivot);
      HjAddMultiple(graph, trial->count, HjNegate(graph, factor), spent->at, covectors[k].at);
    }
  }
  HjIdentityTest outcome = JacobiatorVanishes(trial, bivector, covectors);
  // Each step widens the rounding bounds, and in the end they would hide anything.
  if (outcome.verdict == HJ_YES && outcome.defect > HJ_SURELY_ZERO * clarity) outcome.verdict = HJ_UNDECIDED;
  free(covectors);
  return outcome;
}

// The Lie derivative: X({f, g}) - {X(f), g} - {f, X(g)} for linear f and g.
HjIdentityTest HjJudgePreservation(HjGeometry *geometry, const HjBivector *bivector) {
  HjGraph graph = geometry->graph;
  const HjTrial *trial = &geometry->trial;
  const HjPhaseVector pair[] = {HjGeometryDrawCovector(geometry, true), HjGeometryDrawCovector(geometry, true)};
  HjFormula sum = HjBivectorVary(trial, bivector, &geometry->flow, &pair[0], &pair[1]);
  for (int k = 0; k < 2; k++) {
    const HjPhaseVector field = HjBivectorApply(trial, bivector, &pair[k]);
    HjFormula rate = HjDot(graph, trial->count, geometry->flow.at, pair[1 - k].at);
    HjTrialDifferentiate(trial, &field, 1, &rate, &rate);
    sum = k ? HjAdd(graph, sum, rate) : HjSub(graph, sum, rate);
  }
  return HjTrialVanish(trial, 1, &sum);
}

HjIdentityTest HjJudgeUnforced(const HjGeometry *geometry) {
  HjFormula extras[2 * HJ_MAX_RANK];
  for (int i = 0; i < geometry->dim; i++) extras[i] = geometry->given.anchors[HJ_DRIFT][i];
  for (int a = 0; a < geometry->rank; a++)
    extras[geometry->dim + a] = HjAdd(geometry->graph, geometry->given.brackets[HJ_DRIFT][a], geometry->forces[a]);
  return HjTrialVanish(&geometry->trial, geometry->dim + geometry->rank, extras);
}

static HjFormula OnGraph(const HjGeometry *geometry, const HjFormula momenta[], HjFormula formula) {
  return HjSubstitute(geometry->graph, formula, geometry->rank, geometry->problem->mechanics.motion->momenta, momenta);
}

// rho_a(alpha_b) - rho_b(alpha_a) - C_ab^c alpha_c = 0
static HjIdentityTest JudgeCocycle(const HjGeometry *geometry, const HjFormula momenta[]) {
  HjGraph graph = geometry->graph;
  HjFormula slopes[HJ_MAX_RANK][HJ_MAX_RANK], curls[HJ_MAX_RANK * HJ_MAX_RANK];
  int count = 0;
  for (int a = 0; a < geometry->rank; a++) {
    const HjPhaseVector anchor = HjGeometryGetAnchor(geometry, a);
    HjTrialDifferentiate(&geometry->trial, &anchor, geometry->rank, momenta, slopes[a]);
    for (int b = 0; b < a; b++)
      curls[count++] = HjSub(graph, HjSub(graph, slopes[a][b], slopes[b][a]),
                             OnGraph(geometry, momenta, geometry->given.brackets[a][b]));
  }
  return HjTrialVanish(&geometry->trial, count, curls);
}

// The equation does not bind where S rests on a bound, nor where a tube holds it still.
static HjFormula GetScalarResidual(const HjGeometry *geometry, HjFormula action, HjFormula momenta[]) {
  HjProblem problem = geometry->problem;
  HjGraph graph = geometry->graph;
  const HjMotion *motion = problem->mechanics.motion;
  const HjPhaseVector gradient = HjTrialGradient(&geometry->trial, action);
  for (int a = 0; a < geometry->rank; a++)
    momenta[a] = HjScalarSlope(&problem->mechanics.system->algebroid, &motion->basis[a], gradient.at);
  HjFormula residual =
      HjSubstitute(graph, problem->scalar.hamiltonian, geometry->dim, problem->scalar.gradient, gradient.at);
  const HjFormula rate = gradient.at[HjTrialTime(&geometry->trial)];
  residual = HjAdd(graph, rate, HjSubstitute(graph, residual, 1, &problem->mechanics.action, &action));
  if (problem->scalar.is_tube) {
    const double direction = problem->time.upper > problem->time.lower ? 1 : -1;
    const HjFormula falls = HjBinary(graph, HJ_OP_LESS, HJ_ZERO, HjMul(graph, HjNumber(graph, direction), residual));
    residual = HjIf(graph, rate, residual, HjIf(graph, falls, residual, HJ_ZERO));
  }
  for (int side = HJ_LOWER; side <= HJ_UPPER; side++) {
    const HjFormula *bound = problem->scalar.bounds[side].values;
    if (bound) residual = HjIf(graph, HjSub(graph, action, *bound), residual, HJ_ZERO);
  }
  for (int k = 0; k < problem->scalar.num_obstacles; k++)
    residual = HjIf(graph, HjBinary(graph, HJ_OP_LESS, HJ_ZERO, problem->scalar.obstacles[k].level), residual, HJ_ZERO);
  for (int k = 0; k < problem->scalar.num_sources; k++) {
    const HjArrivalSource *source = &problem->scalar.sources[k];
    if (!source->point) residual = HjIf(graph, HjBinary(graph, HJ_OP_LESS, HJ_ZERO, source->region), residual, HJ_ZERO);
  }
  return residual;
}

HjExactness HjJudgeSolution(HjGeometry *geometry, const HjFormula values[]) {
  HjProblem problem = geometry->problem;
  HjGraph graph = geometry->graph;
  HjTrial *trial = &geometry->trial;
  HjFormula momenta[HJ_MAX_RANK], residuals[HJ_MAX_RANK];
  if (problem->equation == HJ_EQUATION_SCALAR) {
    residuals[0] = GetScalarResidual(geometry, values[0], momenta);
    // With an energy yet to be found, any constant will do.
    const HjPhaseVector slopes = HjTrialGradient(trial, problem->scalar.solves_energy ? residuals[0] : HJ_ZERO);
    if (problem->scalar.solves_energy) residuals[0] = HJ_ZERO;
    for (int i = 0; i < geometry->dim; i++)
      residuals[0] = HjAdd(graph, residuals[0], HjMul(graph, HjTrialDraw(trial, trial->scales[i]), slopes.at[i]));
  } else {
    for (int a = 0; a < geometry->rank; a++) momenta[a] = values[a];
    for (int a = 0; a < geometry->rank; a++) {
      const HjFormula offset = HjSub(graph, values[a], trial->variables[HjTrialMomentum(trial, a)]);
      residuals[a] = OnGraph(geometry, momenta, HjGeometryGetRate(geometry, offset));
    }
  }
  HjSampled *sampled = HjTrialSample(trial, problem->num_unknowns, residuals);
  if (!sampled) return (HjExactness){.largest_residual = NAN};
  HjExactness exactness = {HjSampledVanish(problem->num_unknowns, sampled), JudgeCocycle(geometry, momenta), NAN};
  for (int a = 0; a < problem->num_unknowns; a++)
    for (int k = 0; k < HJ_TRIAL_POINTS; k++)
      exactness.largest_residual = fmax(exactness.largest_residual, fabs(sampled[a].values[k]));
  free(sampled);
  return exactness;
}
