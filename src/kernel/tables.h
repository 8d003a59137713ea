// What a generated function reads besides its inputs. The library and the kernels share this file.
#pragma once

#include "base/sizes.h"

/// The values of the subexpressions that depend on no input and on at most one axis.
typedef struct {
  double *constants;
  double *along[HJ_MAX_AXES]; ///< Per axis, shape [subexpression][count].
  int count[HJ_MAX_AXES];
  struct HjTableSource_ *source; ///< What the library refills them from.
} HjTables;
