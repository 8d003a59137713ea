// How a traced path ends, and what it meets on the way.
#pragma once

#include "base/sizes.h"

typedef enum {
  HJ_EVENT_NONE,
  // It ends before the last time.
  HJ_EVENT_SOURCE,
  HJ_EVENT_BOUNDARY, ///< A face with data, in a steady scalar problem.
  HJ_EVENT_REST,     ///< On the way back, S has stopped falling.
  HJ_EVENT_FACE,
  HJ_EVENT_LAST_TIME,
  HJ_EVENT_OBSTACLE,
  HJ_EVENT_CAUSTIC, ///< This and the next two fail the command.
  HJ_EVENT_STEP_LIMIT,
  HJ_EVENT_FAILURE,
  // It cannot begin.
  HJ_EVENT_OUTSIDE,
  HJ_EVENT_UNREACHED,
  // It goes on.
  HJ_EVENT_POLE,
  HJ_EVENT_KINK,
  HJ_NUM_EVENT_KINDS
} HjEventKind;

typedef struct {
  HjEventKind kind;
  int row;     ///< Of the coordinate whose face or pole it is.
  HjSide side; ///< Of that face.
  double time;
} HjEvent;

typedef struct {
  HjEvent end, pole, kink;
  double drift; ///< Of S, where the path left the result to home in on a source.
} HjFortune;
