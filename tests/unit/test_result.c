// The result file: what is written reads back, and what fails leaves nothing behind.
#include <signal.h>
#include <sys/resource.h>

#include "result/pages.h"
#include "result/reader.h"
#include "result/result.h"
#include "scratch.h"
#include "testing.h"

#define PATH "result.h5"

static const char *field_names[] = {"a", "b"};
static const HjOrigin origin = {.problem = "text", .parameters = "k=0.1", .options = "", .order = 3};

// Many pages, whose ends fall inside rows.
static const HjLayout series = {.dim = 3,
                                .has_time = true,
                                .axes = {{.lower = 1, .upper = -1, .num_nodes = 7},
                                         {.lower = 0, .upper = 2, .num_nodes = 131, .is_periodic = true},
                                         {.lower = -3, .upper = 0.1, .num_nodes = 173}},
                                .axis_names = {"t", "x", "y"},
                                .num_fields = 2,
                                .field_names = field_names};

static double GetValue(int field, size_t offset) { return field + 0.1 * (double)offset; }

// The ranks share the last axis, except that the second gets nothing.
static HjBox GetSnapshotBox(int time_node) {
  int num_ranks;
  MPI_Comm_size(PETSC_COMM_WORLD, &num_ranks);
  const int rank = GetRank(), length = series.axes[2].num_nodes;
  if (rank == 1 && num_ranks > 2) return (HjBox){0};
  const int share = num_ranks > 2 && rank == 0 ? 2 : 1;
  const int start = length * rank / num_ranks, end = length * (rank + share) / num_ranks;
  return (HjBox){.start = {time_node, 0, start}, .count = {1, series.axes[1].num_nodes, end - start}};
}

static void WriteSnapshot(HjResult result, int time_node) {
  const HjBox box = GetSnapshotBox(time_node), whole = HjLayoutGetBox(&series);
  const size_t size = HjBoxGetSize(series.dim, &box);
  double *values = calloc(size + 1, sizeof *values);
  for (int field = 0; field < series.num_fields; field++) {
    for (size_t i = 0; i < size; i++) {
      int index[HJ_MAX_AXES];
      HjBoxGetIndex(series.dim, &box, i, index);
      values[i] = GetValue(field, HjBoxGetOffset(series.dim, &whole, index));
    }
    assert_int_equal(HjResultWrite(result, field, &box, values), 0);
  }
  free(values);
}

static PetscErrorCode WriteSeries(const char *path, const HjOrigin *from, int num_snapshots) {
  HjResult result;
  PetscErrorCode code = HjResultCreate(PETSC_COMM_WORLD, path, &series, from, &result);
  for (int i = 0; i < num_snapshots && !code; i++) WriteSnapshot(result, i);
  if (!code) code = HjResultPublish(result, "solved");
  assert_int_equal(HjResultDestroy(&result), 0);
  return code;
}

static void AssertHoldsSeries(const HjOrigin *from) {
  char message[HJ_MESSAGE_SIZE] = "";
  HjReader reader;
  assert_true(HjReaderOpen(PATH, &reader, message));
  assert_string_equal(HjReaderGetOrigin(reader)->problem, from->problem);
  assert_string_equal(HjReaderGetOrigin(reader)->parameters, from->parameters);
  assert_int_equal(HjReaderGetOrigin(reader)->order, from->order);

  HjLayout layout = series;
  memset(layout.axes, 0, sizeof layout.axes);
  assert_true(HjReaderGetAxes(reader, &layout, message));
  for (int d = 0; d < series.dim; d++) {
    assert_true(layout.axes[d].lower == series.axes[d].lower && layout.axes[d].upper == series.axes[d].upper);
    assert_int_equal(layout.axes[d].is_periodic, series.axes[d].is_periodic);
  }
  static double page[HJ_PAGE_SIZE];
  for (int field = 0; field < series.num_fields; field++) {
    for (size_t i = 0; i < HjLayoutCountNodes(&series); i++) {
      if (i % HJ_PAGE_SIZE == 0) assert_true(HjReaderGetPage(reader, &layout, field, i / HJ_PAGE_SIZE, page, message));
      assert_true(page[i % HJ_PAGE_SIZE] == GetValue(field, i));
    }
  }
  HjReaderClose(&reader);
  assert_int_equal(CountFiles(), 3);
}

static void SnapshotsReadBackExactly(void **state) {
  (void)state;
  assert_int_equal(WriteSeries(PATH, &origin, 7), 0);
  AssertHoldsSeries(&origin);
}

static void LongProblemTextIsKept(void **state) {
  (void)state;
  static char text[300000];
  memset(text, '#', sizeof text - 1);
  HjOrigin long_origin = origin;
  long_origin.problem = text;
  assert_int_equal(WriteSeries(PATH, &long_origin, 7), 0);
  AssertHoldsSeries(&long_origin);
}

static void MissingValuesKeepTheEarlierResult(void **state) {
  (void)state;
  assert_int_equal(WriteSeries(PATH, &origin, 7), 0);
  assert_int_equal(WriteSeries(PATH, &origin, 6), HJ_ERROR_FILE);
  AssertHoldsSeries(&origin);
}

static void LackOfRoomKeepsTheEarlierResult(void **state) {
  (void)state;
  assert_int_equal(WriteSeries(PATH, &origin, 7), 0);
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){.rlim_cur = 1 << 20, .rlim_max = usual.rlim_max});
  const PetscErrorCode code = WriteSeries(PATH, &origin, 7);
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_int_equal(code, HJ_ERROR_FILE);
  AssertHoldsSeries(&origin);
}

static void UnwritablePathsAreRefused(void **state) {
  (void)state;
  assert_int_equal(WriteSeries("missing/" PATH, &origin, 7), HJ_ERROR_FILE);
  assert_int_equal(WriteSeries(".", &origin, 7), HJ_ERROR_FILE);
  assert_int_equal(WriteSeries("", &origin, 7), HJ_ERROR_FILE);
  assert_int_equal(CountFiles(), 0);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(SnapshotsReadBackExactly, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(LongProblemTextIsKept, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(MissingValuesKeepTheEarlierResult, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(LackOfRoomKeepsTheEarlierResult, EnterScratch, LeaveScratch),
      cmocka_unit_test_setup_teardown(UnwritablePathsAreRefused, EnterScratch, LeaveScratch),
  };
  const int num_failures = cmocka_run_group_tests(tests, NULL, NULL);
  PetscCall(PetscFinalize());
  return num_failures;
}
