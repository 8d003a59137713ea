#include "command.h"

const Command *const commands[] = {&solve_command, &resume_command, &converge_command, &probe_command,   &trace_command,
                                   &plot_command,  &check_command,  &problems_command, &compile_command, NULL};
