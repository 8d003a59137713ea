// Every question that `check` asks of one system, with its answer.
#pragma once

#include "analysis/geometry/conditions.h"
#include "analysis/geometry/laws.h"
#include "analysis/geometry/measure.h"
#include "analysis/geometry/refinement.h"

/// What is found of one bracket: the given one, or the truncated one.
typedef struct {
  HjBivector bivector;
  HjIdentityTest anchor, jacobi; ///< Whether S_ab^i and J_abc^d vanish.
  HjExistence factor;            ///< Of a u for which (e^u rho, e^u C) is Lie.
  HjVerdict is_hamiltonizable;   ///< The same, unless a drift or forces add to the motion.
  HjRole *roles;                 ///< Of the conserved quantities that are linear in p; undecided for the others.
  int num_momenta;               ///< How many those are. They are looked at only if the bracket is not Lie.
  HjIdentityTest level_sets;     ///< Whether it is closed on their level sets.
} HjBracketFindings;

typedef struct {
  HjGeometry geometry;
  HjDomain domain;
  HjConditions anchors; ///< Of the free directions, as conditions with m = 0.
  HjFlag flag;
  HjVerdict is_generating;
  HjIdentityTest *conserved; ///< Shape [num_conserved].
  HjExactness exact;         ///< If the problem has `exact`.
  HjIdentityTest is_unforced;

  HjVolume volume;
  HjCondition divergences[HJ_DRIFT + 1];
  HjExistence measure;
  bool measure_moves; ///< Whether the density was allowed to depend on t.
  bool is_expanding;  ///< Whether the drift and the forces change the volume.
  bool forces_switch; ///< Whether it is only a possible jump of the forces in p that leaves the measure undecided.

  HjBracketFindings given, truncated;
  enum { HJ_GAUGE_NONE, HJ_GAUGE_STATED, HJ_GAUGE_FOUND } gauge; ///< Without one, `truncated` is empty.
  HjFormula found_gauge;                                         ///< Lambda_123.
  HjVerdict is_hamiltonizable_with_gauge;
} HjFindings;

/// Derive the algebroid and read what else the questions need, so that bad input is refused before the work. For
/// `points`, see HjDomainSetUp(). Collective. Release with HjFindingsDestroy(), also after a failure.
PetscErrorCode HjFindingsCreate(MPI_Comm comm, HjProblem problem, int count, const int points[], HjFindings **findings);
PetscErrorCode HjFindingsDestroy(HjFindings **findings);

/// Answer the questions. Collective.
PetscErrorCode HjFindingsDecide(HjFindings *findings);

static inline HjVerdict HjBracketIsLie(const HjBracketFindings *bracket) {
  return HjVerdictBoth(bracket->anchor.verdict, bracket->jacobi.verdict);
}

/// Give the rows (rho_a, d_i rho_a^i + C_ab^b) of the free directions, in an orthonormal frame or in the given one.
/// What is left of the last column beside the others is the obstruction to a measure. Release `items` with free().
HjConditions HjFindingsGetObstruction(const HjFindings *findings, bool is_orthonormal);
