// The functions of the formula language, by name.
#pragma once

#include <stddef.h>

#include "formula/graph.h"

typedef enum {
  HJ_CALL_PLAIN,      ///< One argument per operand.
  HJ_CALL_VARIADIC,   ///< Two or more arguments, combined in turn.
  HJ_CALL_LAMBERT,    ///< An argument and an optional branch.
  HJ_CALL_DERIVATIVE, ///< A formula and a variable; it has no operation.
} HjCallKind;

typedef struct {
  const char *name;
  HjOp op;
  HjCallKind kind;
  const char *arguments; ///< As a message shows them.
} HjFunction;

/// NULL if no function has the name.
const HjFunction *HjFunctionFind(const char *name);

/// The name of the function for an operation; NULL if it has none.
const char *HjFunctionGetName(HjOp op);

/// Say that no function has the name, and what was probably meant.
void HjDescribeUnknownFunction(const char *name, size_t size, char message[]);
