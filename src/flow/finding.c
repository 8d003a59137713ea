#include "flow/finding.h"

HjFinding HjFindingCreate(int source) {
  HjFinding finding = {.source = source};
  for (int a = 0; a < HJ_MAX_AXES; a++) finding.clear[a][HJ_LOWER] = finding.clear[a][HJ_UPPER] = 1;
  return finding;
}

bool HjFateIsWorse(const HjFate *fate, const HjFate *other) {
  return fate->crosses != other->crosses ? fate->crosses : fate->danger > other->danger;
}

void HjFindingAdd(const HjFlow *flow, const HjSource *source, HjFate fate, HjFinding *finding) {
  if (fate.crosses) {
    fate.danger = -(flow->problem->has_time ? fate.end[0] : HjDepth(source->side, fate.end[source->axis]));
    for (int a = 1; a < flow->dim; a++)
      for (int side = 0; side < 2; side++)
        finding->clear[a][side] = fmin(finding->clear[a][side], HjDepth(side, fate.end[a]));
  }
  if (HjFateIsWorse(&fate, &finding->worst)) finding->worst = fate;
}
