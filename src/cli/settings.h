// The options that several commands share: their entries in a command's list, and reading them. Calls are collective.
#pragma once

#include "command.h"

// clang-format off
#define GRID_OPTIONS                                                                                                   \
  {"-points", OPTION_FORMULAS, "N[,N2,...]", "nodes along every coordinate, or along each"},                           \
  {"-set", OPTION_LIST, "a=1,b=2", "change parameters; may be repeated"},                                              \
  {"-order", OPTION_FORMULAS, "1|3|5", "the order of the scheme (default: 5)"},                                        \
  {"-spacetime", OPTION_FLAG, "", "solve the whole time interval at once, with t as an axis of the grid"},             \
  {"-time_points", OPTION_FORMULAS, "N", "nodes along t, with -spacetime"}

#define PROBLEM_OPTIONS                                                                                                \
  GRID_OPTIONS,                                                                                                        \
  {"-snapshots", OPTION_FORMULAS, "N", "evenly spaced times to store besides the start (default: 1)"}

#define SCHEDULE_OPTIONS                                                                                               \
  {"-checkpoint_seconds", OPTION_FORMULAS, "S", "time between checkpoints (default: 600)"},                            \
  {"-checkpoint_steps", OPTION_FORMULAS, "N", "time steps or nonlinear iterations between checkpoints"},               \
  {"-walltime", OPTION_FORMULAS, "HH:MM:SS", "stop with a checkpoint before this launch has run so long"},             \
  {"-max_steps", OPTION_FORMULAS, "N", "stop with a checkpoint after N more time steps or nonlinear iterations"}

#define SUMMARY_OPTION {"-json", OPTION_PATH, "FILE", "write a summary for scripts"}
// clang-format on

/// Read a problem file under the PROBLEM_OPTIONS.
PetscErrorCode SettingsReadProblem(HjSolver solver, const char *path);

/// Read the SCHEDULE_OPTIONS, which are refused unless the run `has_checkpoints`.
PetscErrorCode SettingsReadSchedule(bool has_checkpoints, HjSchedule *schedule);
