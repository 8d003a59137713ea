// What a generated function reads besides its inputs. The library and the kernels share this file.
#pragma once

#include "base/sizes.h"

struct HjTableSource_;

/// The values of the subexpressions that depend on no input and on at most one axis, and those of fields.
typedef struct {
  double *constants;
  double *along[HJ_MAX_AXES]; ///< Per axis, shape [subexpression][count].
  int count[HJ_MAX_AXES];
  double **fields; ///< Those that are looked up in measured data, shape [subexpression][node].

  /// For a lookup at a point that is no node: see HjLookupEncode(). `arguments` has the shape [argument][count].
  void (*look_up)(const struct HjTableSource_ *source, long long code, int count, const double arguments[],
                  double values[]);
  struct HjTableSource_ *source; ///< What the library refills them from.
} HjTables;
