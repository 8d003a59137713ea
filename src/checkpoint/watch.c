#include "checkpoint/watch.h"

#define DEFAULT_SECONDS 600.0

// By default, checkpoints take at most this share of a run's time.
#define DEFAULT_COST 0.05

// Under a walltime the default is at least this many checkpoints, so that the last write has been measured.
#define SAVES_PER_WALLTIME 4

// A solver's history is taken to be this many times as large as the unknowns, unless a write has shown it to be more.
#define HISTORY_SIZE 4

// Measured times are multiplied by this. The start before the clock and the exit get a share of the walltime, up to a
// limit in seconds.
#define SAFETY 2.0
#define EXIT_SHARE 0.1
#define EXIT_SECONDS 30.0

// In the order of their precedence, when ranks see different ones.
typedef enum { GO_ON, SAVE, STOP_FOR_STEPS, STOP_FOR_WALLTIME, STOP_FOR_SIGNAL } Verdict;

struct HjWatch_ {
  HjCheckpoints checkpoints;
  HjSchedule schedule;
  Verdict verdict;
  int num_steps, num_unsaved_steps;

  // On this rank's clock.
  double deadline, last_poll, last_save;
  double longest_gap, longest_save, trial_seconds;
};

PetscErrorCode HjWatchCreate(HjCheckpoints checkpoints, const HjSchedule *schedule, HjWatch *watch) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(watch));
  (*watch)->checkpoints = checkpoints;
  (*watch)->schedule = *schedule;
  const double walltime = schedule->walltime;
  (*watch)->deadline = walltime ? schedule->launch + walltime - fmin(EXIT_SHARE * walltime, EXIT_SECONDS) : INFINITY;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjWatchDestroy(HjWatch *watch) { return PetscFree(*watch); }

PetscErrorCode HjWatchStart(HjWatch watch, HjGrid grid, Vec unknowns) {
  PetscFunctionBeginUser;
  const double began = MPI_Wtime();
  if (watch->schedule.walltime) PetscCall(HjCheckpointsTrySnapshot(watch->checkpoints, grid, unknowns));
  watch->last_poll = watch->last_save = MPI_Wtime();
  watch->trial_seconds = watch->last_poll - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjWatchRestore(HjWatch watch, HjHistoryFn *history, void *solver, bool *is_restored) {
  PetscFunctionBeginUser;
  *is_restored = watch && watch->checkpoints->phase == HJ_PHASE_SOLVING;
  if (*is_restored) PetscCall(HjCheckpointsLoad(watch->checkpoints, history, solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double GetInterval(HjWatch self) {
  const HjSchedule *schedule = &self->schedule;
  if (schedule->seconds) return schedule->seconds;
  const double longest = schedule->walltime ? schedule->walltime / SAVES_PER_WALLTIME : INFINITY;
  return fmax(fmin(DEFAULT_SECONDS, longest), self->longest_save / DEFAULT_COST);
}

static Verdict Judge(HjWatch self, double now) {
  const HjSchedule *schedule = &self->schedule;
  const double save_seconds = fmax(self->longest_save, HISTORY_SIZE * self->trial_seconds);
  if (schedule->stop_flag && *schedule->stop_flag) return STOP_FOR_SIGNAL;
  if (now + SAFETY * (self->longest_gap + save_seconds) > self->deadline) return STOP_FOR_WALLTIME;
  if (schedule->max_steps && self->num_steps >= schedule->max_steps) return STOP_FOR_STEPS;
  if (schedule->steps && self->num_unsaved_steps >= schedule->steps) return SAVE;
  return self->num_unsaved_steps && now - self->last_save >= GetInterval(self) ? SAVE : GO_ON;
}

// Clocks and signals differ between ranks.
static PetscErrorCode Agree(HjWatch self, int verdict) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &verdict, 1, MPI_INT, MPI_MAX, self->checkpoints->directory.comm));
  self->verdict = (Verdict)verdict;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjWatchPoll(HjWatch watch, bool has_stepped, HjHistoryFn *history, void *solver, bool *must_stop) {
  PetscFunctionBeginUser;
  *must_stop = false;
  if (!watch) PetscFunctionReturn(PETSC_SUCCESS);
  const double now = MPI_Wtime();
  watch->longest_gap = fmax(watch->longest_gap, now - watch->last_poll);
  watch->last_poll = now;
  watch->num_steps += has_stepped;
  watch->num_unsaved_steps += has_stepped;
  PetscCall(Agree(watch, Judge(watch, now)));
  if (watch->verdict == GO_ON) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HjCheckpointsSave(watch->checkpoints, HJ_PHASE_SOLVING, history, solver));
  watch->last_poll = watch->last_save = MPI_Wtime();
  watch->longest_save = fmax(watch->longest_save, watch->last_save - now);
  watch->num_unsaved_steps = 0;
  *must_stop = watch->verdict != SAVE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The snapshots are read and the result is written, so each value moves twice.
PetscErrorCode HjWatchAllowResult(HjWatch watch, double size) {
  const double seconds = 2 * size * watch->trial_seconds;
  return Agree(watch, MPI_Wtime() + SAFETY * seconds > watch->deadline ? STOP_FOR_WALLTIME : GO_ON);
}

const char *HjWatchGetStop(HjWatch watch) {
  switch (watch->verdict) {
  case STOP_FOR_STEPS: return "at -max_steps";
  case STOP_FOR_WALLTIME: return "ahead of -walltime";
  case STOP_FOR_SIGNAL: return "on a signal";
  default: return NULL;
  }
}

int HjWatchCountSteps(HjWatch watch) { return watch->num_steps; }
