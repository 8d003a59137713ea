// A result file, opened with the problem that it solves.
#pragma once

#include <stdio.h>

#include "problem/problem.h"
#include "readout/interpolant.h"

typedef struct {
  const char *path;
  HjReader reader;
  HjProblem problem;
  bool is_auxiliary; ///< Its fields are not the problem's unknowns, but those that `check` solved for.
  HjLayout layout;   ///< Its fields are the unknowns, or those. The outputs follow from them.
  HjFormula axis_variables[HJ_MAX_AXES];
  HjNamedFormula *fields; ///< A variable for each.
  HjInterpolant interpolant;
} HjStored;

/// Whether a path names a result, sound or not, and not a problem file. Collective.
PetscErrorCode HjIsResultFile(MPI_Comm comm, const char *path, bool *is_result);

/// `stored` must stay where it is, and `path` outlive it. Collective. Release with HjStoredClose(), also after a
/// failure.
PetscErrorCode HjStoredOpen(MPI_Comm comm, const char *path, HjStored *stored);
PetscErrorCode HjStoredClose(HjStored *stored);

/// Fail unless the snapshots are dense enough for the points that the interpolant has noted. The `message` (see
/// HjFail()) begins with `prefix`.
bool HjStoredRequireDenseSnapshots(const HjStored *stored, const char *prefix, char message[]);

/// Print "x from 0 to 1, y periodic".
void HjStoredPrintRanges(const HjStored *stored, FILE *file);

/// One line, if the solve met a caustic.
void HjStoredWarnIfPartial(const HjStored *stored, FILE *warnings);
