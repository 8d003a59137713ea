// Memory runs out on one rank, at one allocation after another. Every rank must return the same error and no file.
// `-tries 0` takes every allocation, and `-problem FILE` solves and checks that in place of the problems here.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <hamjac.h>

#include "scratch.h"

#define DUST                                                                                                           \
  "parameters: {k: 1/3}\n"                                                                                             \
  "definitions: {inflow: 2 + 0.3*sin(y)}\n"                                                                            \
  "coordinates: {x: {range: [0, 1], points: 25}, y: {range: [0, 2*pi], points: 32, periodic: true}}\n"                 \
  "system: {hamiltonian: (p_x^2 + p_y^2)/2, forces: {x: -k*p_x}}\n"                                                    \
  "equation: section\n"                                                                                                \
  "boundary: {x_min: &data {p_x: inflow - k*x, p_y: 0}}\n"                                                             \
  "exact: *data\n"                                                                                                     \
  "outputs: {speed: hypot(v_x, v_y)}\n"                                                                                \
  "along: {distance: {rate: abs(v_x)}}\n"

#define IN_TIME "time: {range: [0, 0.02]}\ninitial: *data\n"

#define ARRIVAL                                                                                                        \
  "coordinates: {x: {range: [0, 1], points: 25}, y: {range: [0, 1], points: 25}}\n"                                    \
  "system: {hamiltonian: 'hypot(p_x, p_y) - 1'}\n"                                                                     \
  "equation: scalar\n"                                                                                                 \
  "sources: [{at: [0.2, 0.3]}, {where: x > 0.9}]\n"                                                                    \
  "obstacles: ['hypot(x - 0.5, y - 0.5) - 0.1']\n"                                                                     \
  "outputs: {slope: p_x}\n"

#define PARTICLE                                                                                                       \
  "coordinates: {x: {range: [0, 1]}, y: {range: [0, 1]}, z: {range: [0, 1]}}\n"                                        \
  "system: {lagrangian: (v_x^2 + v_y^2 + v_z^2)/2, constraints: {v_z: y*v_x}}\n"                                       \
  "conserved: {py: p_y}\n"

static long num_allocations, doomed = -1;
static PetscInt num_tries = 20;
static char other_problem[PETSC_MAX_PATH_LEN];

// The linker puts these between the library and base/allocate.c. They ask for more than any machine has.
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)
void *__real_HjAllocate(size_t count, size_t size);
void *__real_HjResize(void *memory, size_t count, size_t size);

void *__wrap_HjAllocate(size_t count, size_t size) {
  return num_allocations++ == doomed ? __real_HjAllocate(PTRDIFF_MAX, 1) : __real_HjAllocate(count, size);
}

void *__wrap_HjResize(void *memory, size_t count, size_t size) {
  return num_allocations++ == doomed ? __real_HjResize(memory, PTRDIFF_MAX, 1) : __real_HjResize(memory, count, size);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl*, readability-identifier-naming)

static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char *function, const char *file, PetscErrorCode code,
                                  PetscErrorType type, const char *message, void *kept) {
  (void)comm, (void)line, (void)function, (void)file;
  if (type == PETSC_ERROR_INITIAL) (void)snprintf(kept, PETSC_MAX_PATH_LEN, "%s", message);
  return code;
}

static const char *WriteProblem(const char *text) {
  if (other_problem[0]) return other_problem;
  FILE *file;
  assert_int_equal(PetscFOpen(PETSC_COMM_WORLD, "problem.yaml", "w", &file), 0);
  assert_int_equal(PetscFPrintf(PETSC_COMM_WORLD, file, "%s", text), 0);
  assert_int_equal(PetscFClose(PETSC_COMM_WORLD, file), 0);
  return "problem.yaml";
}

typedef PetscErrorCode WorkFn(const char *path);

static long CountAllocations(WorkFn *work, const char *path) {
  num_allocations = 0;
  assert_int_equal(work(path), 0);
  MPI_Bcast(&num_allocations, 1, MPI_LONG, 0, PETSC_COMM_WORLD);
  return num_allocations;
}

// The ranks take turns to fail, at allocations from `first` on. In the end the work must succeed again.
static void Starve(WorkFn *work, const char *path, long first) {
  const long total = CountAllocations(work, path), stride = num_tries ? (total - first) / num_tries + 1 : 1;
  const size_t num_files = CountFiles();
  int size, num_failures = 0;
  MPI_Comm_size(PETSC_COMM_WORLD, &size);
  for (long n = first, turn = 0; n < total; n += stride, turn++) {
    char message[PETSC_MAX_PATH_LEN] = "";
    num_allocations = 0;
    doomed = GetRank() == turn % size ? n : -1;
    assert_int_equal(PetscPushErrorHandler(KeepMessage, message), 0);
    const PetscErrorCode code = work(path);
    assert_int_equal(PetscPopErrorHandler(), 0);
    int has_struck = doomed >= 0 && num_allocations > doomed; // Some ranks have less to do.
    doomed = -1;
    MPI_Allreduce(MPI_IN_PLACE, &has_struck, 1, MPI_INT, MPI_MAX, PETSC_COMM_WORLD);
    assert_int_equal(code, has_struck ? PETSC_ERR_USER_INPUT : 0);
    assert_true(!has_struck || strstr(message, "Out of memory"));
    assert_int_equal(CountFiles(), num_files);
    num_failures += has_struck;
  }
  assert_true(num_failures > 0);
  assert_int_equal(work(path), 0);
}

static PetscErrorCode WithSolver(const char *path, PetscErrorCode (*work)(HjSolver)) {
  HjSolver solver;
  assert_int_equal(HjSolverCreate(PETSC_COMM_WORLD, &solver), 0);
  PetscErrorCode code = HjSolverReadProblem(solver, path, NULL);
  if (!code && work) code = work(solver);
  assert_int_equal(HjSolverDestroy(&solver), 0);
  return code;
}

static PetscErrorCode RunSolver(HjSolver solver) {
  HjFigures figures;
  PetscCall(HjSolverSetResult(solver, "result.h5", NULL));
  PetscCall(HjSolverSetUp(solver));
  PetscCall(HjSolverSolve(solver));
  PetscCall(HjSolverFinish(solver));
  PetscCall(HjSolverGetFigures(solver, &figures));
  assert_true(other_problem[0] || !(figures.error_linf > 1e-8));
  return 0;
}

static PetscErrorCode RunStudy(HjSolver solver) {
  HjStudy study;
  assert_int_equal(HjStudyCreate(solver, 2, &study), 0);
  PetscErrorCode code = HjStudyExclude(study, "x > 0.9");
  if (!code) code = HjStudySetUp(study);
  if (!code) code = HjStudyRun(study);
  assert_int_equal(HjStudyDestroy(&study), 0);
  return code;
}

static PetscErrorCode Study(const char *path) { return WithSolver(path, RunStudy); }
static PetscErrorCode Read(const char *path) { return WithSolver(path, NULL); }
static PetscErrorCode Solve(const char *path) { return WithSolver(path, RunSolver); }

static PetscErrorCode Check(const char *path) {
  HjCheckVerdicts verdicts;
  PetscViewer report;
  assert_int_equal(PetscViewerASCIIOpen(PETSC_COMM_WORLD, "/dev/null", &report), 0);
  const PetscErrorCode code = HjCheckProblem(PETSC_COMM_WORLD, path, &(HjCheckRequest){.report = report}, &verdicts);
  assert_int_equal(PetscViewerDestroy(&report), 0);
  assert_true(code || other_problem[0] || (verdicts.is_lie == HJ_NO && verdicts.has_invariant_measure == HJ_YES));
  return code;
}

static PetscErrorCode Trace(const char *path) {
  FILE *table = fopen("/dev/null", "w");
  const HjTraceOptions options = {.starts = "x=0,y=1", .until = "0.1"};
  const PetscErrorCode code = HjTrace(PETSC_COMM_WORLD, path, &options, table, NULL);
  assert_int_equal(fclose(table), 0);
  return code;
}

static PetscErrorCode Plot(const char *path) {
  return HjPlot(PETSC_COMM_WORLD, &(HjPlotRequest){.result = path, .field = "speed^2"}, "figure.svg", NULL);
}

static void ReadingFailsOnAllRanks(void **state) {
  (void)state;
  const PetscInt usual = num_tries;
  num_tries *= 10; // It is cheap.
  Starve(Read, WriteProblem(DUST IN_TIME), 0);
  num_tries = usual;
}

static void SolvingFailsOnAllRanks(void **state) {
  (void)state;
  const char *const problems[] = {DUST, DUST IN_TIME, ARRIVAL};
  for (int i = 0; i < (other_problem[0] ? 1 : 3); i++) {
    const char *path = WriteProblem(problems[i]);
    Starve(Solve, path, CountAllocations(Read, path));
  }
}

static void StudyingFailsOnAllRanks(void **state) {
  (void)state;
  if (other_problem[0]) skip();
  const char *path = WriteProblem(DUST);
  Starve(Study, path, CountAllocations(Read, path));
}

static void CheckingFailsOnAllRanks(void **state) {
  (void)state;
  Starve(Check, WriteProblem(PARTICLE), 0);
}

static void TracingAndPlottingFailOnAllRanks(void **state) {
  (void)state;
  if (other_problem[0]) skip();
  assert_int_equal(Solve(WriteProblem(DUST)), 0);
  const long first = CountAllocations(Read, "problem.yaml") / 2;
  Starve(Trace, "result.h5", first);
  Starve(Plot, "result.h5", first);
}

// For an error on the whole communicator, it would end all ranks but the first.
static void PetscsOwnHandlerEndsNoRank(void **state) {
  (void)state;
  HjSolver solver;
  FILE *shown = PETSC_STDERR;
  PETSC_STDERR = fopen("/dev/null", "w");
  assert_int_equal(Read("absent.yaml"), PETSC_ERR_USER_INPUT);
  assert_int_equal(HjSolverCreate(PETSC_COMM_WORLD, &solver), 0);
  assert_int_equal(HjSolverSetSnapshots(solver, -1), PETSC_ERR_USER_INPUT);
  assert_int_equal(HjSolverDestroy(&solver), 0);
  assert_int_equal(fclose(PETSC_STDERR), 0);
  PETSC_STDERR = shown;
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-tries", &num_tries, NULL));
  PetscCall(PetscOptionsGetString(NULL, NULL, "-problem", other_problem, sizeof other_problem, NULL));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ReadingFailsOnAllRanks),           cmocka_unit_test(SolvingFailsOnAllRanks),
      cmocka_unit_test(StudyingFailsOnAllRanks),          cmocka_unit_test(CheckingFailsOnAllRanks),
      cmocka_unit_test(TracingAndPlottingFailOnAllRanks), cmocka_unit_test(PetscsOwnHandlerEndsNoRank)};
  const int num_failures = cmocka_run_group_tests(tests, EnterScratch, LeaveScratch);
  PetscCall(PetscFinalize());
  return num_failures;
}
