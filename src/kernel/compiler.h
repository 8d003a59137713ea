// The system's C compiler: $HAMJAC_CC, else the one that built the library, else cc. No shell is involved.
#pragma once

#include <stdbool.h>

#include "base/error.h"

/// The flags, which suit the CPU that it runs on. The last is NULL.
const char *const *HjCompilerGetFlags(void);

/// The compiler that is tried first.
const char *HjCompilerGetName(void);

/// Compile a C file into a shared library, with the compiler's output in `log`. Return false with a message if it
/// fails.
bool HjCompile(const char *source, const char *library, const char *log, char message[HJ_MESSAGE_SIZE]);
