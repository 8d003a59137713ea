// What a user may have meant by a name that does not exist.
#pragma once

#include "problem/names.h"

/// A message with a remedy. `is_in_option` says that the name comes from the command line.
const char *HjExplainUnknownName(const HjNames *names, const char *text, bool is_in_option);
