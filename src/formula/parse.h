// The text of a formula, read into a graph.
#pragma once

#include <stddef.h>

#include "formula/graph.h"

#define HJ_MAX_NESTING 200 ///< Of brackets, signs and exponents within one formula.

typedef struct {
  size_t offset; ///< In bytes from the start of the text.
  char message[512];
} HjParseError;

/// Give the formula that a name stands for, or return false after writing `error->message`.
/// It may call HjParse() again, to read a definition on its first use.
typedef bool HjResolveFn(void *context, const char *name, HjFormula *formula, HjParseError *error);

/// Read a formula; return false and fill `error` if it is not one. With no `resolve`, the only name is `pi`.
bool HjParse(HjGraph graph, const char *text, HjResolveFn *resolve, void *context, HjFormula *formula,
             HjParseError *error);

/// Whether the text could be a name in a formula.
bool HjIsName(const char *text);

/// Whether the name is `pi` or that of a function.
bool HjIsBuiltIn(const char *name);
