// Surfaces across which the force or the velocity jumps, as it does at a kink of the potential.
//
// The derivative of a formula is that of the branch taken, so the variational equations miss the jump. Its effect on
// the slopes is added where a tracer passes (the saltation matrix).
#pragma once

#include "flow/flow.h"

typedef struct HjSwitches_ *HjSwitches;

/// Release with HjSwitchesDestroy().
PetscErrorCode HjSwitchesCreate(const HjFlow *flow, HjSwitches *switches);
PetscErrorCode HjSwitchesDestroy(HjSwitches *switches);

/// Correct the slopes in `after` for the surfaces passed since `before`, and say whether there were any. They become
/// NaN for a tracer that is caught on a surface and would slide along it.
bool HjSwitchesApply(HjSwitches switches, const HjLanes before[], HjLanes after[]);
