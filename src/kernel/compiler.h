// The system's C compiler: $HAMJAC_CC, else the one that built the library, else cc. No shell is involved.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"
#include "kernel/targets.h"

typedef struct {
  char source[PATH_MAX], library[PATH_MAX], log[PATH_MAX];
} HjKernelFiles;

typedef struct {
  const char *compiler;
  pid_t process;
  int error; ///< Why it could not be started, or 0.
} HjCompilation;

/// Add to a digest all that shapes the code besides the source. The compiler's name counts for a native target only, so
/// that a machine without that compiler finds the others.
HjDigest HjCompilerAppendTo(const HjTarget *target, HjDigest digest);

/// Begin to compile the source into the shared library, with the compiler's output in the log. Several may run at once.
HjCompilation HjCompileBegin(const HjTarget *target, const HjKernelFiles *files);

/// Wait for the compiler. Return false with a message if it failed.
bool HjCompileEnd(HjCompilation compilation, const HjKernelFiles *files, char message[HJ_MESSAGE_SIZE]);
