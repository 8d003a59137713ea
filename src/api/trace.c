#include "analysis/trace/trace.h"

PetscErrorCode HjTrace(MPI_Comm comm, const char *path, const HjTraceOptions *options, FILE *table, FILE *report) {
  return HjTraceRun(comm, path, options, table, report);
}
