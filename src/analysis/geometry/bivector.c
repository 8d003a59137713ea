#include "analysis/geometry/bivector.h"

#include "mechanics/linear.h"

HjPhaseVector HjBivectorApply(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector *f) {
  HjGraph graph = trial->graph;
  const int first = HjTrialMomentum(trial, 0);
  HjPhaseVector vector = {{HJ_ZERO}};
  for (int a = 0; a < trial->rank; a++) {
    HjAddMultiple(graph, trial->dim, f->at[first + a], bivector->anchors[a], vector.at);
    HjAddMultiple(graph, trial->rank, f->at[first + a], bivector->brackets[a], &vector.at[first]);
    vector.at[first + a] = HjSub(graph, vector.at[first + a], HjDot(graph, trial->dim, bivector->anchors[a], f->at));
  }
  return vector;
}

HjFormula HjBivectorPair(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector *f,
                         const HjPhaseVector *g) {
  const HjPhaseVector vector = HjBivectorApply(trial, bivector, f);
  return HjDot(trial->graph, trial->count, vector.at, g->at);
}

HjFormula HjBivectorVary(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector *vector,
                         const HjPhaseVector *f, const HjPhaseVector *g) {
  HjBivector rate;
  HjTrialDifferentiate(trial, vector, HJ_BIVECTOR_SIZE, (const HjFormula *)bivector, (HjFormula *)&rate);
  return HjBivectorPair(trial, &rate, f, g);
}

HjFormula HjBivectorJacobiator(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector covectors[]) {
  HjFormula sum = HJ_ZERO;
  for (int k = 0; k < 3; k++) {
    const HjPhaseVector vector = HjBivectorApply(trial, bivector, &covectors[k]);
    sum = HjAdd(trial->graph, sum,
                HjBivectorVary(trial, bivector, &vector, &covectors[(k + 1) % 3], &covectors[(k + 2) % 3]));
  }
  return sum;
}
