// Limits on memory, read from made-up control groups.

#include <sys/stat.h>

#include "scratch.h"
#include "solve/capacity.h"
#include "testing.h"

static void Write(const char *path, const char *text) {
  char folder[PATH_MAX];
  for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
    (void)snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
    mkdir(folder, 0700);
  }
  FILE *file = GetRank() == 0 ? fopen(path, "w") : NULL;
  if (file) assert_true(fputs(text, file) >= 0 && fclose(file) == 0);
  MPI_Barrier(PETSC_COMM_WORLD);
}

static void TasksShareTheLimitOfTheirJob(void **state) {
  (void)state;
  Write("groups/job/memory.max", "4000000000\n");
  Write("groups/job/a/memory.max", "max\n");
  Write("groups/job/b/memory.max", "9000000000\n");
  Write("groups/job/c/memory.max", "1000\n");
  Write("a", "0::/job/a\n");
  Write("b", "0::/job/b\n");
  Write("c", "0::/job/c\n");
  const HjGroupLimit a = HjReadGroupLimit("a", "groups"), b = HjReadGroupLimit("b", "groups");
  const HjGroupLimit c = HjReadGroupLimit("c", "groups");
  assert_true(a.bytes == 4e9 && b.bytes == 4e9 && a.id == b.id);
  assert_true(c.bytes == 1000 && c.id != a.id);
}

static void VersionOneIsReadFromItsOwnMount(void **state) {
  (void)state;
  Write("groups/memory/memory.limit_in_bytes", "9223372036854771712\n");
  Write("groups/memory/job/memory.limit_in_bytes", "2000\n");
  Write("groups/memory/other/memory.limit_in_bytes", "1000\n");
  Write("list", "5:cpu,cpuacct:/other\n4:memory:/job\n0::/\n");
  assert_true(HjReadGroupLimit("list", "groups").bytes == 2000);
  assert_true(isinf(HjReadGroupLimit("missing", "groups").bytes));
}

static void RanksOnOneMachineAddUp(void **state) {
  (void)state;
  int num_ranks;
  HjShortage shortage;
  MPI_Comm_size(PETSC_COMM_WORLD, &num_ranks);
  assert_int_equal(HjFindShortage(PETSC_COMM_WORLD, 1e6, &shortage), 0);
  assert_null(shortage.limit);
  assert_int_equal(HjFindShortage(PETSC_COMM_WORLD, 1e15, &shortage), 0);
  assert_non_null(shortage.limit);
  assert_true(shortage.num_ranks == num_ranks && shortage.needed == num_ranks * 1e15);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  const struct CMUnitTest tests[] = {cmocka_unit_test(TasksShareTheLimitOfTheirJob),
                                     cmocka_unit_test(VersionOneIsReadFromItsOwnMount),
                                     cmocka_unit_test(RanksOnOneMachineAddUp)};
  const int num_failures = cmocka_run_group_tests(tests, EnterScratch, LeaveScratch);
  PetscCall(PetscFinalize());
  return num_failures;
}
