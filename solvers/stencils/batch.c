// Pointwise functions on batches of scattered points, compiled at run time. It needs HJ_INPUTS and HJ_OUTPUTS, and
// HJ_FUNCTIONS(X), which applies X to the name of each generated function.
#include "solvers/stencils/batch.h"
#include "kernel/lanes.h"

#define DEFINE_LOOP(name)                                                                                              \
  HJ_INLINE void name(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);               \
  static void name##Loop(const HjTables *tables, int count, const double inputs[], double outputs[]) {                 \
    for (size_t i = 0; i < (size_t)count; i += HJ_LANES) {                                                             \
      Lanes in[HJ_INPUTS], out[HJ_OUTPUTS];                                                                            \
      for (size_t k = 0; k < HJ_INPUTS; k++) in[k] = Load(inputs + k * HJ_BATCH + i);                                  \
      name(tables, (const int[]){0}, in, out);                                                                         \
      for (size_t k = 0; k < HJ_OUTPUTS; k++) Store(outputs + k * HJ_BATCH + i, out[k]);                               \
    }                                                                                                                  \
  }
HJ_FUNCTIONS(DEFINE_LOOP)

#define LIST_LOOP(name) name##Loop,
HjBatchFn *const hj_batch_functions[] = {HJ_FUNCTIONS(LIST_LOOP)};
