// The memory that the ranks of a job may use, by the limits of their machines, control groups and processes.
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct {
  double bytes; ///< Infinite if there is none.
  uint64_t id;  ///< The same for the processes of a machine that share the limit.
} HjGroupLimit;

/// The tightest memory limit on the control groups in `list` and on their ancestors, for versions 1 and 2. On Linux
/// the list is /proc/self/cgroup, and the groups are mounted at /sys/fs/cgroup.
HjGroupLimit HjReadGroupLimit(const char *list, const char *mount);

typedef struct {
  const char *limit; ///< Such as "the machine has". NULL if nothing is short.
  int num_ranks;     ///< That share the limit.
  double needed, allowed;
} HjShortage;

/// Find a limit that this rank's `bytes` exceed, together with those of the ranks that share it. Collective.
PetscErrorCode HjFindShortage(MPI_Comm comm, double bytes, HjShortage *shortage);
