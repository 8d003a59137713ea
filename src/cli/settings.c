#include "settings.h"

#include <ctype.h>

#include "failure.h"
#include "interrupt.h"
#include "options.h"

PetscErrorCode SettingsReadProblem(HjSolver solver, const char *path) {
  PetscFunctionBeginUser;
  const char *parameters;
  PetscCall(OptionGetText("-set", &parameters));
  PetscCall(HjSolverReadProblem(solver, path, parameters));

  int points[MAX_COUNTS], order, snapshots, time_points = 0, count;
  PetscCall(OptionGetCounts("-points", MAX_COUNTS, points, &count));
  if (count) PetscCall(HjSolverSetPoints(solver, count, points));
  PetscCall(OptionGetCounts("-order", 1, &order, &count));
  if (count) PetscCall(HjSolverSetOrder(solver, order));
  PetscCall(OptionGetCounts("-snapshots", 1, &snapshots, &count));
  if (count) PetscCall(HjSolverSetSnapshots(solver, snapshots));

  bool is_spacetime;
  PetscCall(OptionGetFlag("-spacetime", &is_spacetime));
  PetscCall(OptionGetCounts("-time_points", 1, &time_points, &count));
  if (is_spacetime) PetscCall(HjSolverSetSpacetime(solver, time_points));
  else if (count) PetscCall(FailureRefuse("-time_points applies only with -spacetime; add that, or leave it out"));
  PetscFunctionReturn(0);
}

// The seconds of "HH:MM:SS" or of Slurm's "D-HH:MM:SS", or 0. Batch systems disagree on what shorter forms mean.
static double ParseWalltime(const char *text) {
  static const struct {
    char end;
    double seconds;
  } parts[] = {{'-', 86400}, {':', 3600}, {':', 60}, {'\0', 1}};
  double total = 0;
  for (int i = strchr(text, '-') ? 0 : 1; i < 4; i++) {
    char *end;
    if (!isdigit((unsigned char)*text)) return 0;
    total += parts[i].seconds * strtod(text, &end);
    if (*end != parts[i].end) return 0;
    text = end + 1;
  }
  return total;
}

static PetscErrorCode ReadWalltime(double *seconds) {
  PetscFunctionBeginUser;
  const char *text;
  PetscCall(OptionGetText("-walltime", &text));
  if (text) *seconds = ParseWalltime(text);
  if (text && !(*seconds > 0 && isfinite(*seconds)))
    PetscCall(
        FailureRefuse("-walltime %s: expected a time above zero as HH:MM:SS or D-HH:MM:SS, such as 01:30:00", text));
  PetscFunctionReturn(0);
}

static PetscErrorCode ReadInterval(double *seconds) {
  PetscFunctionBeginUser;
  const char *name = "-checkpoint_seconds", *text;
  int count;
  PetscCall(OptionGetText(name, &text));
  if (text) PetscCall(HjEvaluateList(PETSC_COMM_WORLD, name, text, 1, seconds, &count));
  if (text && !(*seconds > 0)) PetscCall(FailureRefuse("%s %s: expected a number of seconds above zero", name, text));
  PetscFunctionReturn(0);
}

PetscErrorCode SettingsReadSchedule(bool has_checkpoints, HjSchedule *schedule) {
  PetscFunctionBeginUser;
  static const Option options[] = {SCHEDULE_OPTIONS, {0}};
  for (const Option *option = options; option->name && !has_checkpoints; option++) {
    const char *text;
    PetscCall(OptionGetText(option->name, &text));
    if (text)
      PetscCall(FailureRefuse("%s needs a place to keep the work; add -checkpoint DIR, or leave it out", option->name));
  }
  int count;
  *schedule = (HjSchedule){0};
  PetscCall(ReadInterval(&schedule->seconds));
  PetscCall(OptionGetCounts("-checkpoint_steps", 1, &schedule->steps, &count));
  PetscCall(ReadWalltime(&schedule->walltime));
  PetscCall(OptionGetCounts("-max_steps", 1, &schedule->max_steps, &count));
  InterruptAddTo(schedule);
  PetscFunctionReturn(0);
}
