#include "solve/capacity.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void TightenByFile(const char *folder, const char *name, HjGroupLimit *limit) {
  char path[PATH_MAX], text[32];
  FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "r") : NULL;
  if (!file) return;
  struct stat status;
  const double bytes = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0; // "max" gives 0.
  if (bytes > 0 && bytes <= limit->bytes && fstat(fileno(file), &status) == 0)
    *limit = (HjGroupLimit){bytes, status.st_ino};
  (void)fclose(file);
}

static void TightenByGroup(const char *mount, const char *group, const char *name, HjGroupLimit *limit) {
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s/", mount, group) >= PATH_MAX) return;
  for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
    *slash = '\0';
    TightenByFile(folder, name, limit);
  }
}

HjGroupLimit HjReadGroupLimit(const char *list, const char *mount) {
  HjGroupLimit limit = {.bytes = INFINITY};
  FILE *file = fopen(list, "r");
  if (!file) return limit;
  char line[PATH_MAX], old_mount[PATH_MAX];
  (void)snprintf(old_mount, sizeof old_mount, "%s/memory", mount);
  while (fgets(line, sizeof line, file)) {
    line[strcspn(line, "\n")] = '\0';
    const char *old = strstr(line, ":memory:");
    if (old) TightenByGroup(old_mount, old + strlen(":memory:"), "memory.limit_in_bytes", &limit);
    else if (strstr(line, "0::") == line) TightenByGroup(mount, line + strlen("0::"), "memory.max", &limit);
  }
  (void)fclose(file);
  return limit;
}

static double GetProcessLimit(int resource) {
  struct rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur : INFINITY;
}

static PetscErrorCode Compare(MPI_Comm sharers, double bytes, const char *limit, double allowed, HjShortage *shortage) {
  PetscFunctionBeginUser;
  HjShortage found = {.limit = limit, .allowed = allowed};
  PetscCallMPI(MPI_Comm_size(sharers, &found.num_ranks));
  PetscCallMPI(MPI_Allreduce(&bytes, &found.needed, 1, MPI_DOUBLE, MPI_SUM, sharers));
  if (found.needed / allowed > shortage->needed / shortage->allowed) *shortage = found;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjFindShortage(MPI_Comm comm, double bytes, HjShortage *shortage) {
  PetscFunctionBeginUser;
  const HjGroupLimit group_limit = HjReadGroupLimit("/proc/self/cgroup", "/sys/fs/cgroup");
  const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  MPI_Comm machine, group;
  PetscCallMPI(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  PetscCallMPI(MPI_Comm_split(machine, (int)(group_limit.id % INT_MAX), 0, &group));
  *shortage = (HjShortage){.needed = 1, .allowed = 1};
  PetscCall(Compare(machine, bytes, "the machine has", installed, shortage));
  PetscCall(Compare(group, bytes, "the job's memory limit (cgroup) is", group_limit.bytes, shortage));
  PetscCall(Compare(MPI_COMM_SELF, bytes, "ulimit -v allows", GetProcessLimit(RLIMIT_AS), shortage));
  PetscCall(Compare(MPI_COMM_SELF, bytes, "ulimit -d allows", GetProcessLimit(RLIMIT_DATA), shortage));
  PetscCallMPI(MPI_Comm_free(&group));
  PetscCallMPI(MPI_Comm_free(&machine));
  PetscFunctionReturn(PETSC_SUCCESS);
}
