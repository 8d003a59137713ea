// A batch of characteristics, followed until each leaves the box, blows up or meets another stream.
#pragma once

#include "flow/finding.h"
#include "flow/riccati.h"

typedef struct HjTracers_ *HjTracers;

/// The arguments must outlive the tracers. Release with HjTracersDestroy().
PetscErrorCode HjTracersCreate(const HjFlow *flow, const HjRiccati *riccati, const HjSources *sources,
                               HjTracers *tracers);
PetscErrorCode HjTracersDestroy(HjTracers *tracers);

/// Count in the characteristics from those of `points[dim]` where a source's data enters. The danger of one that does
/// not cross is the greatest product of its age and its rate of compression, which is infinite at a caustic.
PetscErrorCode HjTracersFollow(HjTracers tracers, const HjSource *source, const HjLanes points[], HjFinding *finding);
