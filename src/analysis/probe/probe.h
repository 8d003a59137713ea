// The values of a result at points of the user's choice.
#pragma once

#include <stdio.h>

#include "base/error.h"

/// Print to `table`, as CSV, the solution and the outputs at each point of a CSV file. A point outside the box gets a
/// row of nan, and one line on `warnings` tells of all such points. Another tells of a partial result. A time between
/// snapshots that are too sparse to interpolate is bad input. Rank 0 does the work. Collective.
PetscErrorCode HjProbe(MPI_Comm comm, const char *result_path, const char *points_path, FILE *table, FILE *warnings);
