#include "mechanics/scalar.h"

#include "formula/calculus.h"
#include "mechanics/linear.h"

bool HjScalarFindFriction(const HjMotion *motion, const HjSamples *samples, HjFormula *k) {
  HjGraph graph = samples->graph;
  *k = HjNegate(graph, HjSamplesFreeze(samples, HjDerivative(graph, motion->applied[0], motion->momenta[0])));
  for (int a = 0; a < motion->num_free; a++)
    if (!HjVanishes(samples, HjAdd(graph, motion->applied[a], HjMul(graph, *k, motion->momenta[a])))) return false;
  return true;
}

// A dependent direction in which the vector differs from the allowed one with the same free components, or -1.
static int FindBrokenConstraint(const HjSystem *system, const HjMotion *motion, const HjSamples *samples,
                                const HjVector *vector) {
  const int rank = system->algebroid.rank;
  HjFormula allowed[HJ_MAX_RANK] = {HJ_ZERO};
  for (int a = 0; a < motion->num_free; a++)
    HjAddMultiple(samples->graph, rank, vector->components[motion->directions[a]], motion->basis[a].components,
                  allowed);
  for (int direction = 0; direction < rank; direction++)
    if (!HjVanishes(samples, HjSub(samples->graph, vector->components[direction], allowed[direction])))
      return direction;
  return -1;
}

int HjScalarFindNonholonomic(const HjSystem *system, const HjMotion *motion, const HjSamples *samples) {
  for (int b = 0; b < motion->num_free; b++) {
    for (int a = 0; a <= b; a++) {
      const HjVector *other = a == b ? &motion->origin : &motion->basis[a];
      const HjVector bracket = HjBracket(&system->algebroid, other, &motion->basis[b]);
      const int direction = FindBrokenConstraint(system, motion, samples, &bracket);
      if (direction >= 0) return direction;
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
