// What the compiled kernel for batches of points exports.
#pragma once

#include "kernel/tables.h"

#define HJ_BATCH 240 ///< Points per batch: a whole number of vectors, few enough to stay in the first-level cache.

/// Evaluate one function at `count` points. Shapes: [input][HJ_BATCH] and [output][HJ_BATCH].
typedef void HjBatchFn(const HjTables *tables, int count, const double inputs[], double outputs[]);
