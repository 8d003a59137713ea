// A name from a problem file, for LaTeX without any package.
#pragma once

#include <stdio.h>

/// Write a name for math mode. Greek letters become commands, and one that LaTeX has no glyph for its number, U+901F.
void HjLatexWriteName(FILE *file, const char *name);
