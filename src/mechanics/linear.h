// Small linear systems whose entries are formulas. Without a box, it is enough that a matrix is definite or regular
// somewhere.
#pragma once

#include "mechanics/samples.h"

typedef struct {
  int size;
  HjFormula entries[HJ_MAX_RANK][HJ_MAX_RANK]; ///< Shape [row][column].
} HjMatrix;

/// An elimination. Each step combines the rows into one equation and uses that to remove one unknown from all rows.
typedef struct {
  HjGraph graph;
  int size;
  struct HjEliminationStep {
    int unknown;
    HjFormula weights[HJ_MAX_RANK];     ///< Of the rows in the equation.
    HjFormula equation[HJ_MAX_RANK];    ///< Its coefficients; that of `unknown` is the pivot.
    HjFormula multipliers[HJ_MAX_RANK]; ///< Of the equation, as it is subtracted from each row.
    int spent_row;                      ///< The row that the equation is, or -1 if it mixes several.
  } steps[HJ_MAX_RANK];
} HjFactors;

/// Factor a symmetric matrix as L D L^T. Return the first row whose pivot is not positive throughout the box, or -1.
int HjFactorDefinite(const HjSamples *samples, const HjMatrix *matrix, HjFactors *factors);

/// Factor a matrix with pivots that vanish only where it is singular. Return false if the samples show that it is.
bool HjFactorRegular(const HjSamples *samples, const HjMatrix *matrix, HjFactors *factors);

/// Solve matrix . solution = right_side.
void HjFactorsSolve(const HjFactors *factors, const HjFormula right_side[], HjFormula solution[]);

HjFormula HjDot(HjGraph graph, int count, const HjFormula a[], const HjFormula b[]);

/// Add `factor` times `vector[count]` to `sum[count]`.
void HjAddMultiple(HjGraph graph, int count, HjFormula factor, const HjFormula vector[], HjFormula sum[]);
