#include "analysis/geometry/findings.h"

#include <math.h>

#include "analysis/geometry/branches.h"
#include "analysis/geometry/gauge.h"
#include "base/allocate.h"

// How closely the residuals are found where they do not vanish. That of the measure is a figure of the system, while
// that of the change of time depends on the frame.
#define MEASURE_TOLERANCE 5e-4
#define FACTOR_TOLERANCE 5e-2

// The share of the points from which a lower rank is a region, and not bad luck with rounding errors.
#define REGION 0.05

PetscErrorCode HjFindingsCreate(MPI_Comm comm, HjProblem problem, int count, const int points[],
                                HjFindings **findings) {
  PetscFunctionBeginUser;
  HjFindings *self = *findings = HjAllocate(1, sizeof *self);
  if (!self) PetscFunctionReturn(PETSC_ERR_MEM);
  HjGeometrySetUp(problem, &self->geometry);
  self->volume = HjGeometryGetVolume(&self->geometry);
  HjListDivergences(&self->geometry, &self->volume, self->divergences);
  self->given.bivector = self->geometry.given;
  bool is_stated;
  PetscCall(HjReadGauge(&self->geometry, &self->truncated.bivector, &is_stated));
  if (is_stated) self->gauge = HJ_GAUGE_STATED;
  PetscCall(HjDomainSetUp(comm, &self->geometry, count, points, &self->domain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFindingsDestroy(HjFindings **findings) {
  PetscFunctionBeginUser;
  HjFindings *self = *findings;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjExistenceDestroy(&self->measure));
  PetscCall(HjExistenceDestroy(&self->given.factor));
  PetscCall(HjExistenceDestroy(&self->truncated.factor));
  free(self->given.roles);
  free(self->truncated.roles);
  free(self->conserved);
  free(self->anchors.items);
  free(self);
  *findings = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void DecideGeneration(HjFindings *findings) {
  HjGeometry *geometry = &findings->geometry;
  for (int a = 0; a < geometry->rank; a++) {
    HjCondition anchor = {{HJ_ZERO}};
    memcpy(anchor.at, geometry->given.anchors[a], geometry->dim * sizeof(HjFormula));
    HjConditionsAdd(&geometry->trial, HJ_ONE, &anchor, &findings->anchors);
  }
  const HjFlag *flag = &findings->flag;
  findings->flag = HjFlagGrow(&geometry->trial, &findings->anchors, NULL);
  const bool spans = HjFlagGetRank(flag) == geometry->dim;
  // Analytic anchors have their greatest rank almost everywhere.
  const bool has_gap =
      flag->share_below >= REGION && flag->is_clear &&
      HjHasBranches(geometry->graph, geometry->rank * HJ_MAX_RANK, (const HjFormula *)geometry->given.anchors,
                    geometry->dim + 1, geometry->trial.variables);
  if (spans && !has_gap) findings->is_generating = HJ_YES;
  else if (flag->is_closed) findings->is_generating = HJ_NO;
}

// Dry friction has all its divergence in the jump at rest, which no derivative shows.
static bool ForcesSwitch(const HjGeometry *geometry) {
  for (int a = 0; a < geometry->rank; a++) {
    const HjFormula *momentum = &geometry->trial.variables[HjTrialMomentum(&geometry->trial, a)];
    if (HjHasBranches(geometry->graph, 1, &geometry->forces[a], 1, momentum)) return true;
  }
  return false;
}

static PetscErrorCode DecideMeasure(HjFindings *findings) {
  PetscFunctionBeginUser;
  HjGeometry *geometry = &findings->geometry;
  HjConditions conditions = {0};
  findings->measure_moves = HjAddMeasureConditions(geometry, findings->divergences, &conditions);
  const PetscErrorCode status =
      HjDecideExistence(geometry, &findings->domain, &conditions, MEASURE_TOLERANCE, &findings->measure);
  free(conditions.items);
  const HjFormula rate = HjGetExpansionRate(geometry, findings->divergences);
  findings->is_expanding =
      findings->is_unforced.verdict != HJ_YES && HjTrialVanish(&geometry->trial, 1, &rate).verdict == HJ_NO;
  findings->forces_switch = findings->measure.verdict == HJ_YES && ForcesSwitch(geometry);
  if (findings->forces_switch) findings->measure.verdict = HJ_UNDECIDED;
  PetscFunctionReturn(status);
}

HjConditions HjFindingsGetObstruction(const HjFindings *findings, bool is_orthonormal) {
  const HjGeometry *geometry = &findings->geometry;
  HjConditions rows = {geometry->rank, HjAllocate(geometry->rank, sizeof(HjCondition))};
  if (!rows.items) return (HjConditions){0};
  for (int k = 0; k < geometry->rank; k++) {
    // The sign of the first row orients the kernel along the radius of a sphere, if the anchors are its rotations.
    const HjFormula sign = HjNumber(geometry->graph, k == 0 ? -1 : 1);
    for (int a = 0; a < geometry->rank; a++) {
      const HjFormula component =
          is_orthonormal ? geometry->orthonormal.entries[k][a] : HjNumber(geometry->graph, a == k);
      HjAddMultiple(geometry->graph, geometry->dim + 2, HjMul(geometry->graph, sign, component),
                    findings->divergences[a].at, rows.items[k].at);
    }
  }
  return rows;
}

static bool IsLinearInMomenta(HjGeometry *geometry, HjFormula formula) {
  HjTrial *trial = &geometry->trial;
  const int first = HjTrialMomentum(trial, 0);
  const HjPhaseVector gradient = HjTrialGradient(trial, formula);
  return !HjTrialVary(trial, first, geometry->rank + 1, geometry->rank, &gradient.at[first]) &&
         HjTrialVary(trial, first, geometry->rank, 1, &formula);
}

static void DecideRoles(HjFindings *findings, HjBracketFindings *bracket) {
  HjGeometry *geometry = &findings->geometry;
  HjProblem problem = geometry->problem;
  HjFormula *momenta = HjAllocate(problem->num_conserved, sizeof *momenta);
  bracket->roles = HjAllocate(problem->num_conserved, sizeof(HjRole));
  for (int i = 0; i < problem->num_conserved && bracket->roles && HjBracketIsLie(&findings->given) != HJ_YES; i++) {
    const HjFormula quantity = problem->mechanics.conserved[i];
    if (findings->conserved[i].verdict != HJ_YES || !IsLinearInMomenta(geometry, quantity)) continue;
    bracket->roles[i] = HjJudgeRole(geometry, &bracket->bivector, quantity);
    momenta[bracket->num_momenta++] = quantity;
  }
  if (bracket->num_momenta)
    bracket->level_sets = HjJudgeLevelSets(geometry, &bracket->bivector, bracket->num_momenta, momenta);
  free(momenta);
}

// A drift or a force is harmless if the motion still preserves the Lie bracket, and fatal if it destroys every measure.
// In between, another bracket might absorb it, as one does a magnetic force.
static HjVerdict AllowForForces(HjFindings *findings, const HjBracketFindings *bracket) {
  if (bracket->factor.verdict == HJ_NO || findings->is_unforced.verdict == HJ_YES) return bracket->factor.verdict;
  if (HjBracketIsLie(bracket) == HJ_YES && !ForcesSwitch(&findings->geometry) &&
      HjJudgePreservation(&findings->geometry, &bracket->bivector).verdict == HJ_YES)
    return HJ_YES;
  return findings->measure.verdict == HJ_NO ? HJ_NO : HJ_UNDECIDED;
}

static PetscErrorCode DecideBracket(HjFindings *findings, HjBracketFindings *bracket) {
  PetscFunctionBeginUser;
  HjGeometry *geometry = &findings->geometry;
  HjConditions conditions = {0};
  HjAddAnchorConditions(geometry, &bracket->bivector, &conditions);
  bracket->anchor = HjConditionsHold(&geometry->trial, &conditions);
  HjPhaseVector triple[3];
  for (int k = 0; k < 3; k++) triple[k] = HjGeometryDrawCovector(geometry, false);
  const HjFormula jacobiator = HjBivectorJacobiator(&geometry->trial, &bracket->bivector, triple);
  bracket->jacobi = HjTrialVanish(&geometry->trial, geometry->rank >= 3, &jacobiator);

  // A contradiction among these alone spares the Jacobi conditions, which are by far the longer, and the fine grids.
  HjDomain domain = findings->domain;
  if (HjFlagGrow(&geometry->trial, &conditions, NULL).is_solvable.verdict == HJ_NO) domain.is_asked_for = false;
  else if (HjBracketIsLie(bracket) != HJ_YES) HjAddJacobiConditions(geometry, &bracket->bivector, &conditions);
  HjAddSteadiness(geometry, &conditions);
  const PetscErrorCode status = HjDecideExistence(geometry, &domain, &conditions, FACTOR_TOLERANCE, &bracket->factor);
  free(conditions.items);
  PetscCall(status);
  bracket->is_hamiltonizable = AllowForForces(findings, bracket);
  DecideRoles(findings, bracket);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DecideTruncation(HjFindings *findings) {
  PetscFunctionBeginUser;
  const HjGeometry *geometry = &findings->geometry;
  const bool is_needed = findings->given.factor.verdict != HJ_YES;
  if (findings->gauge == HJ_GAUGE_NONE && is_needed && geometry->rank == 3 && geometry->has_metric) {
    findings->gauge = HJ_GAUGE_FOUND;
    findings->found_gauge = HjFindTruncation(geometry);
    HjGeometryTruncate(geometry, (int[]){0, 1, 2}, findings->found_gauge, &findings->truncated.bivector);
  }
  if (findings->gauge != HJ_GAUGE_NONE) {
    PetscCall(DecideBracket(findings, &findings->truncated));
    findings->is_hamiltonizable_with_gauge = findings->truncated.is_hamiltonizable;
  } else if (!is_needed || geometry->rank < 3) {
    findings->is_hamiltonizable_with_gauge = findings->given.is_hamiltonizable;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFindingsDecide(HjFindings *findings) {
  PetscFunctionBeginUser;
  HjGeometry *geometry = &findings->geometry;
  HjProblem problem = geometry->problem;
  DecideGeneration(findings);
  findings->conserved = HjAllocate(problem->num_conserved, sizeof(HjIdentityTest));
  if (!findings->conserved) PetscFunctionReturn(PETSC_ERR_MEM);
  for (int i = 0; i < problem->num_conserved; i++) {
    const HjFormula rate = HjGeometryGetRate(geometry, problem->mechanics.conserved[i]);
    findings->conserved[i] = HjTrialVanish(&geometry->trial, 1, &rate);
  }
  if (problem->exact.values) findings->exact = HjJudgeSolution(geometry, problem->exact.values);
  findings->is_unforced = HjJudgeUnforced(geometry);
  PetscCall(DecideMeasure(findings));
  PetscCall(DecideBracket(findings, &findings->given));
  PetscCall(DecideTruncation(findings));
  PetscFunctionReturn(PETSC_SUCCESS);
}
