// Several sets of formulas in the same variables, evaluated on batches of scattered points.
#pragma once

#include "problem/problem.h"
#include "solvers/stencils/batch.h"

typedef struct HjBatch_ *HjBatch;

enum { HJ_MAX_BATCH_SETS = 2 * HJ_MAX_AXES };

typedef struct {
  int num_inputs, num_outputs, num_sets;
  const HjFormula *inputs;
  const HjFormula *outputs; ///< Shape [set][output].
  bool is_stepped; ///< The formulas also use t, and serve at every stage of every step, so that compiling them pays.
} HjBatchRecipe;

/// Collective, with the same recipe on every rank. Release with HjBatchDestroy(), also after a failure.
PetscErrorCode HjBatchCreate(MPI_Comm comm, HjProblem problem, const HjBatchRecipe *recipe, HjBatch *batch);
PetscErrorCode HjBatchDestroy(HjBatch *batch);

/// The HJ_BATCH values of one input, for the caller to fill.
double *HjBatchGetInput(HjBatch batch, int input);

/// Evaluate one set at the first `count` points. Returns the shape [output][HJ_BATCH], which the next call overwrites.
const double *HjBatchRun(HjBatch batch, int set, double time, int count);
