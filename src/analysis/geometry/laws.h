// What the problem file claims: that some quantities are conserved, and that `exact` solves the equation.
#pragma once

#include "analysis/geometry/bracket.h"

/// The rate of a formula in t, q, p and S along the motion. That of H is the dissipation term.
HjFormula HjGeometryGetRate(const HjGeometry *geometry, HjFormula formula);

/// What a quantity is to a bracket.
typedef struct {
  HjIdentityTest is_casimir;  ///< It commutes with every function.
  HjIdentityTest is_momentum; ///< Its flow preserves the bracket, as that of a momentum map does.
} HjRole;

HjRole HjJudgeRole(HjGeometry *geometry, const HjBivector *bivector, HjFormula quantity);

/// Whether the Jacobi identity holds among the functions that commute with `quantities[count]`. Where the bracket is
/// the inverse of a 2-form, that form is then closed on their common level sets.
HjIdentityTest HjJudgeLevelSets(HjGeometry *geometry, const HjBivector *bivector, int count,
                                const HjFormula quantities[]);

/// Whether the whole motion, with its drift and forces, preserves the bracket.
HjIdentityTest HjJudgePreservation(HjGeometry *geometry, const HjBivector *bivector);

/// Whether the motion is no more than the flow of H under the bracket.
HjIdentityTest HjJudgeUnforced(const HjGeometry *geometry);

typedef struct {
  HjIdentityTest is_solution, is_cocycle;
  double largest_residual; ///< Of the equation, at the trial's points.
} HjExactness;

/// `values[num_unknowns]` are formulas in t and q. The cocycle test is on the momenta, which for S are rho_a(S).
HjExactness HjJudgeSolution(HjGeometry *geometry, const HjFormula values[]);
