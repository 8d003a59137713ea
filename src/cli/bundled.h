// The files of problems/, built into the command so that it needs no folder of its own.
#pragma once

typedef struct {
  const char *name; ///< Without ".yaml".
  const char *text;
} BundledProblem;

extern const BundledProblem bundled_problems[];
extern const int num_bundled_problems;
