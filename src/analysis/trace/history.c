#include "analysis/trace/history.h"

static double *GetPoint(const HjHistory *history, size_t index) {
  return history->points + index * 2 * (size_t)history->dynamics->size;
}

PetscErrorCode HjHistoryAppend(HjHistory *history, const double state[], const double rates[]) {
  PetscFunctionBeginUser;
  const size_t size = (size_t)history->dynamics->size;
  if (history->count == history->capacity) {
    const size_t capacity = 2 * history->capacity + 256;
    PetscCall(PetscRealloc(capacity * 2 * size * sizeof(double), &history->points));
    history->capacity = capacity;
  }
  double *point = GetPoint(history, history->count++);
  PetscCall(PetscArraycpy(point, state, size));
  PetscCall(PetscArraycpy(point + size, rates, size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHistoryDestroy(HjHistory *history) { return PetscFree(history->points); }

// Whether the velocities at both ends of a step agree with its chord. They do not at a corner, or along an obstacle.
static bool IsSmooth(const HjDynamics *dynamics, const double from[], const double to[]) {
  const double step = to[HJ_ROW_TIME] - from[HJ_ROW_TIME];
  double chord = 0, misfit = 0;
  for (int k = HJ_ROW_COORDINATES; k < dynamics->momenta; k++) {
    chord += fabs(to[k] - from[k]);
    misfit += fabs(to[k] - from[k] - step * (from[dynamics->size + k] + to[dynamics->size + k]) / 2);
  }
  return misfit < 0.002 * chord;
}

// Hermite's cubic, or the chord.
void HjHistoryInterpolate(const HjHistory *history, double time, double state[]) {
  const int size = history->dynamics->size;
  size_t before = 0, after = history->count - 1;
  while (after - before > 1) {
    const size_t middle = before + (after - before) / 2;
    *(GetPoint(history, middle)[HJ_ROW_TIME] >= time ? &before : &after) = middle;
  }
  const double *from = GetPoint(history, before), *to = GetPoint(history, after);
  const double step = to[HJ_ROW_TIME] - from[HJ_ROW_TIME], s = step < 0 ? (time - from[HJ_ROW_TIME]) / step : 0;
  const bool is_smooth = IsSmooth(history->dynamics, from, to);
  for (int k = 0; k < size; k++) {
    const double chord = to[k] - from[k];
    const double bulge = (1 - s) * (step * from[size + k] - chord) - s * (step * to[size + k] - chord);
    state[k] = from[k] + s * chord + (is_smooth ? s * (1 - s) * bulge : 0);
  }
  state[HJ_ROW_TIME] = time;
}
