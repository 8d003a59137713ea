// The C files that kernels are made from, which embed.cmake builds into the library.
#pragma once

#include <stdio.h>

#include "base/error.h"

typedef struct {
  const char *name; ///< As an #include spells it.
  const char *text;
} HjSourceFile;

extern const HjSourceFile hj_embedded_sources[]; ///< The last has no name.
extern const char hj_build_compiler[];           ///< The path of the C compiler that built the library.

/// Write `sources[count]` in turn, with each `#include "..."` replaced by that embedded source the first time and by
/// nothing after, whatever #if surrounds it. A source without a text is itself an embedded one.
PetscErrorCode HjSourceFilesWrite(int count, const HjSourceFile sources[], FILE *file);
