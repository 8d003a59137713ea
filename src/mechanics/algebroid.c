#include "mechanics/algebroid.h"

#include <string.h>

#include "formula/calculus.h"
#include "mechanics/linear.h"

HjVector HjDirection(int a) {
  HjVector vector = {.has_drift = a == HJ_DRIFT};
  if (a != HJ_DRIFT) vector.components[a] = HJ_ONE;
  return vector;
}

void HjAnchor(const HjAlgebroid *algebroid, const HjVector *vector, HjFormula field[]) {
  for (int i = 0; i < algebroid->dim; i++) field[i] = vector->has_drift ? algebroid->anchors[HJ_DRIFT][i] : HJ_ZERO;
  for (int a = 0; a < algebroid->rank; a++)
    HjAddMultiple(algebroid->graph, algebroid->dim, vector->components[a], algebroid->anchors[a], field);
}

HjFormula HjDerivativeAlong(const HjAlgebroid *algebroid, const HjVector *vector, HjFormula formula) {
  HjGraph graph = algebroid->graph;
  if (HjGraphGetNode(graph, formula).op == HJ_OP_NUMBER) return HJ_ZERO;
  HjFormula field[HJ_MAX_RANK];
  HjAnchor(algebroid, vector, field);
  HjFormula sum = vector->has_drift ? HjDerivative(graph, formula, algebroid->time) : HJ_ZERO;
  for (int i = 0; i < algebroid->dim; i++) {
    if (field[i] == HJ_ZERO) continue;
    sum = HjAdd(graph, sum, HjMul(graph, field[i], HjDerivative(graph, formula, algebroid->coordinates[i])));
  }
  return sum;
}

void HjBracketTerms(const HjAlgebroid *algebroid, const HjVector *x, const HjVector *y, HjVector terms[]) {
  HjGraph graph = algebroid->graph;
  const int rank = algebroid->rank;
  memset(terms, 0, HJ_BRACKET_TERMS * sizeof *terms);
  HjFormula *structure = terms[2].components;
  for (int a = 0; a < rank; a++) {
    terms[0].components[a] = HjDerivativeAlong(algebroid, x, y->components[a]);
    terms[1].components[a] = HjNegate(graph, HjDerivativeAlong(algebroid, y, x->components[a]));
    if (x->has_drift) HjAddMultiple(graph, rank, y->components[a], algebroid->brackets[HJ_DRIFT][a], structure);
    if (y->has_drift) HjAddMultiple(graph, rank, x->components[a], algebroid->brackets[a][HJ_DRIFT], structure);
    // Each pair once, so that the terms which skew symmetry cancels never enter the formula.
    for (int b = 0; b < a; b++) {
      const HjFormula area = HjSub(graph, HjMul(graph, x->components[a], y->components[b]),
                                   HjMul(graph, x->components[b], y->components[a]));
      HjAddMultiple(graph, rank, area, algebroid->brackets[a][b], structure);
    }
  }
}

HjVector HjBracket(const HjAlgebroid *algebroid, const HjVector *x, const HjVector *y) {
  HjVector terms[HJ_BRACKET_TERMS], sum = {.has_drift = false};
  HjBracketTerms(algebroid, x, y, terms);
  for (int k = 0; k < HJ_BRACKET_TERMS; k++)
    HjAddMultiple(algebroid->graph, algebroid->rank, HJ_ONE, terms[k].components, sum.components);
  return sum;
}

void HjAlgebroidSetBracket(HjAlgebroid *algebroid, int a, int b, const HjFormula components[]) {
  for (int c = 0; c < algebroid->rank; c++) {
    algebroid->brackets[a][b][c] = components[c];
    algebroid->brackets[b][a][c] = HjNegate(algebroid->graph, components[c]);
  }
}

// rho_a(rho_b^i), which is one half of a commutator.
static HjFormula DifferentiateAnchor(const HjAlgebroid *algebroid, int a, int b, int i) {
  const HjVector e_a = HjDirection(a);
  return HjDerivativeAlong(algebroid, &e_a, algebroid->anchors[b][i]);
}

bool HjAlgebroidBracketFits(const HjAlgebroid *algebroid, const HjSamples *samples, int a, int b) {
  HjVector bracket = {.has_drift = false};
  memcpy(bracket.components, algebroid->brackets[a][b], sizeof bracket.components);
  HjFormula anchor[HJ_MAX_RANK];
  HjAnchor(algebroid, &bracket, anchor);
  for (int i = 0; i < algebroid->dim; i++) {
    const HjFormula terms[] = {HjNegate(algebroid->graph, DifferentiateAnchor(algebroid, a, b, i)),
                               DifferentiateAnchor(algebroid, b, a, i), anchor[i]};
    if (!HjSumVanishes(samples, 3, terms)) return false;
  }
  return true;
}

static bool FactorFrame(const HjAlgebroid *algebroid, const HjSamples *samples, HjFactors *factors) {
  if (algebroid->rank != algebroid->dim) return false;
  HjMatrix frame = {.size = algebroid->dim};
  for (int i = 0; i < algebroid->dim; i++)
    for (int a = 0; a < algebroid->rank; a++) frame.entries[i][a] = algebroid->anchors[a][i];
  return HjFactorRegular(samples, &frame, factors);
}

bool HjAlgebroidDeriveBrackets(HjAlgebroid *algebroid, const HjSamples *samples) {
  HjFactors frame;
  const bool is_basis = FactorFrame(algebroid, samples, &frame);
  for (int b = 0; b < algebroid->rank; b++) {
    for (int earlier = 0; earlier <= b; earlier++) {
      const int a = earlier == b ? HJ_DRIFT : earlier;
      if (HjAlgebroidBracketFits(algebroid, samples, a, b)) continue; // They commute.
      if (!is_basis) return false;
      HjFormula commutator[HJ_MAX_RANK], components[HJ_MAX_RANK];
      for (int i = 0; i < algebroid->dim; i++)
        commutator[i] =
            HjSub(algebroid->graph, DifferentiateAnchor(algebroid, a, b, i), DifferentiateAnchor(algebroid, b, a, i));
      HjFactorsSolve(&frame, commutator, components);
      HjAlgebroidSetBracket(algebroid, a, b, components);
    }
  }
  return true;
}
