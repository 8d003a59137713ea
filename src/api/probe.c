#include "analysis/probe/probe.h"
#include "base/guard.h"
#include "hamjac.h"

PetscErrorCode HjProbeResult(MPI_Comm comm, const char *result_path, const char *points_path, FILE *table,
                             FILE *warnings) {
  return HjGuard(comm, HjProbe(comm, result_path, points_path, table, warnings));
}
