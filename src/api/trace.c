#include "analysis/trace/trace.h"

#include "base/guard.h"

PetscErrorCode HjTrace(MPI_Comm comm, const char *path, const HjTraceOptions *options, FILE *table, FILE *report) {
  return HjGuard(comm, HjTraceRun(comm, path, options, table, report));
}
