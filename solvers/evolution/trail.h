// The states at which an implicit method's latest steps began, for a checkpoint.
//
// The newest is that of the step under way, which works on the solution itself. The older ones are what BDF and the
// error estimate of the theta methods remember. PETSc keeps those private, but rebuilds them when it is led through the
// same steps again.
#pragma once

#include "checkpoint/archive.h"
#include "solvers/evolution/choice.h"

typedef struct HjTrail_ *HjTrail;

/// The choice must outlive it. Collective. Release with HjTrailDestroy(), also after a failure.
PetscErrorCode HjTrailCreate(const HjChoice *choice, Vec state, HjTrail *trail);
PetscErrorCode HjTrailDestroy(HjTrail *trail);

/// Add the start of the next step. If it `is_fresh`, the TS restarts there, and the older states are dropped.
PetscErrorCode HjTrailExtend(HjTrail trail, double progress, Vec state, bool is_fresh);

/// Save or load it. Collective.
PetscErrorCode HjTrailArchive(HjTrail trail, HjGrid grid, HjArchive archive);

/// Lead a new TS along the trail without solving anything, and leave its solution `state` at the newest state. The
/// caller then sets its time, step and step number. Collective.
PetscErrorCode HjTrailRetrace(HjTrail trail, Vec state);
