#include "solvers/evolution/trail.h"

// The newest state, and one for each order of BDF.
enum { MAX_LENGTH = 7 };

#define TRAIL_KEY "HjTrail"

struct HjTrail_ {
  const HjChoice *choice;
  int length, capacity;
  Vec states[MAX_LENGTH]; // The newest first.
  double progress[MAX_LENGTH];

  // BDF begins with half a step besides the whole, and uses its result until it has enough others.
  Vec halfway;
  double first_step;
  bool is_retracing;
};

static bool NeedsHalfway(HjTrail trail) {
  return trail->halfway && trail->length > 1 && trail->length < trail->capacity;
}

// Keep the result of the half step, or hand it back.
static PetscErrorCode EndStage(TS ts, PetscReal progress, PetscInt stage, Vec *results) {
  PetscFunctionBeginUser;
  PetscContainer container;
  HjTrail trail;
  PetscReal began, step;
  PetscCall(PetscObjectQuery((PetscObject)ts, TRAIL_KEY, (PetscObject *)&container));
  PetscCall(PetscContainerGetPointer(container, (void **)&trail));
  PetscCall(TSGetTime(ts, &began));
  PetscCall(TSGetTimeStep(ts, &step));
  if (progress != began + step / 2) PetscFunctionReturn(PETSC_SUCCESS);
  if (!trail->is_retracing) {
    trail->first_step = step;
    PetscCall(VecCopy(results[stage], trail->halfway));
  } else if (NeedsHalfway(trail)) PetscCall(VecCopy(trail->halfway, results[stage]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WatchHalfSteps(HjTrail trail, Vec state) {
  PetscFunctionBeginUser;
  PetscContainer container;
  PetscCall(VecDuplicate(state, &trail->halfway));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, trail));
  PetscCall(PetscObjectCompose((PetscObject)trail->choice->ts, TRAIL_KEY, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscCall(TSSetPostStage(trail->choice->ts, EndStage));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrailCreate(const HjChoice *choice, Vec state, HjTrail *trail) {
  PetscFunctionBeginUser;
  HjTrail self;
  PetscCall(PetscNew(&self));
  self->choice = choice;
  *trail = self;
  PetscBool is_bdf, is_theta;
  PetscCall(PetscObjectTypeCompare((PetscObject)choice->ts, TSBDF, &is_bdf));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)choice->ts, &is_theta, TSTHETA, TSCN, TSBEULER, ""));
  PetscInt remembered = is_theta && choice->is_adaptive ? 1 : 0;
  if (is_bdf) {
    PetscCall(TSBDFGetOrder(choice->ts, &remembered));
    PetscCall(WatchHalfSteps(self, state));
  }
  self->capacity = (int)remembered + 1;
  for (int k = 0; k < self->capacity; k++) PetscCall(VecDuplicate(state, &self->states[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrailDestroy(HjTrail *trail) {
  PetscFunctionBeginUser;
  if (!*trail) PetscFunctionReturn(PETSC_SUCCESS);
  for (int k = 0; k < MAX_LENGTH; k++) PetscCall(VecDestroy(&(*trail)->states[k]));
  PetscCall(VecDestroy(&(*trail)->halfway));
  PetscCall(PetscFree(*trail));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrailExtend(HjTrail trail, double progress, Vec state, bool is_fresh) {
  PetscFunctionBeginUser;
  Vec oldest = trail->states[trail->capacity - 1];
  for (int k = trail->capacity - 1; k > 0; k--) {
    trail->states[k] = trail->states[k - 1];
    trail->progress[k] = trail->progress[k - 1];
  }
  trail->states[0] = oldest;
  trail->progress[0] = progress;
  trail->length = is_fresh ? 1 : PetscMin(trail->length + 1, trail->capacity);
  PetscCall(VecCopy(state, trail->states[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTrailArchive(HjTrail trail, HjGrid grid, HjArchive archive) {
  PetscFunctionBeginUser;
  PetscCall(HjArchiveInteger(archive, "trail_length", &trail->length));
  PetscCheck(trail->length <= trail->capacity, grid->comm, HJ_ERROR_INPUT,
             "The checkpoint is of another integrator; give the -ts_ options of the run that wrote it");
  PetscCall(HjArchiveNumbers(archive, "trail_progress", trail->length, trail->progress));
  for (int k = 0; k < trail->length; k++) {
    char name[32];
    PetscCall(PetscSNPrintf(name, sizeof name, "trail_state_%d", k));
    PetscCall(HjArchiveVector(archive, name, grid, trail->states[k]));
  }
  if (!NeedsHalfway(trail)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjArchiveNumbers(archive, "trail_first_step", 1, &trail->first_step));
  PetscCall(HjArchiveVector(archive, "trail_halfway", grid, trail->halfway));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A TS remembers the time and the state that a step starts from, so where these steps end does not matter.
PetscErrorCode HjTrailRetrace(HjTrail trail, Vec state) {
  PetscFunctionBeginUser;
  TS ts = trail->choice->ts;
  PetscReal floor, tolerance;
  PetscCall(TSGetTolerances(ts, &floor, NULL, &tolerance, NULL));
  PetscCall(TSSetTolerances(ts, PETSC_MAX_REAL / 2, NULL, tolerance, NULL)); // No step is rejected.
  HjImplicitSetIdle(trail->choice->implicit, true);
  trail->is_retracing = true;

  PetscCall(TSSetMaxTime(ts, HjLiteralTime(trail->progress[0])));
  PetscCall(TSRestartStep(ts));
  for (int k = trail->length - 1; k > 0; k--) {
    const bool is_first = k == trail->length - 1 && NeedsHalfway(trail);
    PetscCall(VecCopy(trail->states[k], state));
    PetscCall(TSSetTime(ts, trail->progress[k]));
    PetscCall(TSSetTimeStep(ts, is_first ? trail->first_step : trail->progress[k - 1] - trail->progress[k]));
    PetscCall(TSStep(ts));
  }
  PetscCall(VecCopy(trail->states[0], state));

  trail->is_retracing = false;
  HjImplicitSetIdle(trail->choice->implicit, false);
  PetscCall(TSSetTolerances(ts, floor, NULL, tolerance, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
