// Where paths start and until when they run, from what the user has typed or tabled.
#pragma once

#include "analysis/trace/dynamics.h"
#include "formula/evaluate.h"
#include "hamjac.h"
#include "io/csv.h"

enum { HJ_MAX_START_NAMES = 3 * HJ_MAX_RANK + 2 }; ///< t, the coordinates, the momenta, S and the velocities.

/// Every rank holds them all.
typedef struct {
  const HjDynamics *dynamics;
  size_t count;
  bool has_table;
  HjTable table;
  double constants[HJ_MAX_START_NAMES]; ///< NaN for one that is not given.
  HjEvaluator momenta;                  ///< If velocities are given.
  double earliest, latest, until;       ///< `until` is NaN by default.
  bool is_reversed, is_open;            ///< Open paths run back to their sources.
} HjStarts;

/// `stored` is NULL for a problem file. Collective. Release with HjStartsDestroy(), also after a failure.
PetscErrorCode HjStartsRead(MPI_Comm comm, const HjDynamics *dynamics, const HjStored *stored,
                            const HjTraceOptions *options, HjStarts *starts);
PetscErrorCode HjStartsDestroy(HjStarts *starts);

/// Fill the rows of a `phase` point up to that of S, and return the last time, which is -inf for an open path.
double HjStartsGet(const HjStarts *starts, size_t index, double phase[]);
