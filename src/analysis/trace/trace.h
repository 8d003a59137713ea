// The work of HjTrace().
#pragma once

#include "hamjac.h"

PetscErrorCode HjTraceRun(MPI_Comm comm, const char *path, const HjTraceOptions *options, FILE *table, FILE *report);
