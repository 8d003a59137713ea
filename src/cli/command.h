// What a command is, and what it is given.
#pragma once

#include <hamjac.h>

#define NUM_COMMANDS 9
#define MAX_FILES 2
#define MAX_OPTIONS 30

typedef enum {
  OPTION_FLAG,
  OPTION_PATH,
  OPTION_FORMULAS, ///< Its value may begin with a minus.
  OPTION_LIST,     ///< The same, and its repetitions add up.
} OptionKind;

typedef struct {
  const char *name; ///< With its dash.
  OptionKind kind;
  const char *value_name, *help;
} Option;

typedef struct Invocation Invocation;

typedef struct {
  const char *name, *help;
  const char *file_names[MAX_FILES + 1]; ///< Ended by NULL. One in [brackets] may be left out.
  Option options[MAX_OPTIONS + 1];       ///< Ended by one without a name.
  const char *petsc_help;                ///< On those of PETSc's options that apply; may be NULL.
  PetscErrorCode (*run)(const Invocation *invocation);
} Command;

extern const Command solve_command, resume_command, converge_command, probe_command, trace_command, plot_command,
    check_command, problems_command, compile_command;

/// Ended by NULL.
extern const Command *const commands[NUM_COMMANDS + 1];
