// What -help and -version print.
#pragma once

#include "command.h"

/// Describe one command, or all if it is NULL.
void HelpPrint(const Command *command);
void HelpPrintVersion(void);
