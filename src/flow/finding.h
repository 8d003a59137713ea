// What a sample of one source's characteristics has shown.
#pragma once

#include "flow/sources.h"

/// The end of one characteristic, or of two that start at the same point.
typedef struct {
  bool crosses;
  double danger; ///< Greater is worse. See HjFateIsWorse().
  double start[HJ_MAX_AXES], end[HJ_MAX_AXES];
} HjFate;

typedef struct {
  int source; ///< Its index.
  HjFate worst;

  /// By face, the depth up to which nothing crosses and nothing moves towards that face.
  double clear[HJ_MAX_AXES][2];
} HjFinding;

/// A finding of no danger at all.
HjFinding HjFindingCreate(int source);

/// Any crossing is worse than none. Of two, the earlier is, or in a steady problem that nearer to its own source.
bool HjFateIsWorse(const HjFate *fate, const HjFate *other);

/// Count a fate in. If it crosses, its danger is set here.
void HjFindingAdd(const HjFlow *flow, const HjSource *source, HjFate fate, HjFinding *finding);
