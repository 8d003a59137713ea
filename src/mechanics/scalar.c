#include "mechanics/scalar.h"

#include "formula/calculus.h"
#include "mechanics/linear.h"

bool HjScalarFindFriction(const HjMotion *motion, const HjSamples *samples, HjFormula *k) {
  HjGraph graph = samples->graph;
  *k = HjNegate(graph, HjSamplesFreeze(samples, HjDerivative(graph, motion->applied[0], motion->momenta[0])));
  for (int a = 0; a < motion->num_free; a++)
    if (!HjSumVanishes(samples, 2, (HjFormula[]){motion->applied[a], HjMul(graph, *k, motion->momenta[a])}))
      return false;
  return true;
}

// Whether a sum of vectors has, in a dependent direction, the component that its free ones call for.
static bool KeepsConstraint(const HjMotion *motion, const HjSamples *samples, const HjVector vectors[], int direction) {
  HjGraph graph = samples->graph;
  HjFormula terms[HJ_BRACKET_TERMS * (HJ_MAX_RANK + 1)];
  int count = 0;
  for (int k = 0; k < HJ_BRACKET_TERMS; k++) {
    const HjFormula *components = vectors[k].components;
    terms[count++] = HjNegate(graph, components[direction]);
    for (int a = 0; a < motion->num_free; a++)
      terms[count++] = HjMul(graph, components[motion->directions[a]], motion->basis[a].components[direction]);
  }
  return HjSumVanishes(samples, count, terms);
}

int HjScalarFindNonholonomic(const HjSystem *system, const HjMotion *motion, const HjSamples *samples) {
  for (int b = 0; b < motion->num_free; b++) {
    for (int a = 0; a <= b; a++) {
      const HjVector *other = a == b ? &motion->origin : &motion->basis[a];
      HjVector terms[HJ_BRACKET_TERMS];
      HjBracketTerms(&system->algebroid, other, &motion->basis[b], terms);
      for (int direction = 0; direction < system->algebroid.rank; direction++)
        if (system->is_dependent[direction] && !KeepsConstraint(motion, samples, terms, direction)) return direction;
    }
  }
  return -1;
}

HjFormula HjScalarSlope(const HjAlgebroid *algebroid, const HjVector *vector, const HjFormula gradient[]) {
  HjFormula field[HJ_MAX_RANK];
  HjAnchor(algebroid, vector, field);
  return HjDot(algebroid->graph, algebroid->dim, field, gradient);
}

HjFormula HjScalarEliminateMomenta(const HjAlgebroid *algebroid, const HjMotion *motion, const HjFormula gradient[],
                                   HjFormula formula) {
  HjFormula slopes[HJ_MAX_RANK];
  for (int a = 0; a < motion->num_free; a++) slopes[a] = HjScalarSlope(algebroid, &motion->basis[a], gradient);
  return HjSubstitute(algebroid->graph, formula, motion->num_free, motion->momenta, slopes);
}
