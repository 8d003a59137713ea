// The public header as a caller uses it: the SNES, the TS and the Vec of a solve.

#include <hamjac.h>

#include "scratch.h"
#include "testing.h"

enum { NUM_X = 25, NUM_Y = 32 };

#define DUST                                                                                                           \
  "coordinates: {x: {range: [0, 1], points: 25}, y: {range: [0, 2*pi], points: 32, periodic: true}}\n"                 \
  "system: {hamiltonian: (p_x^2 + p_y^2)/2, forces: {x: -p_x/3}}\n"                                                    \
  "equation: section\n"                                                                                                \
  "boundary: {x_min: {p_x: 2 + 0.3*sin(y), p_y: 0}}\n"

static HjSolver SetUpSolver(const char *text) {
  FILE *file;
  HjSolver solver;
  assert_int_equal(PetscFOpen(PETSC_COMM_WORLD, "dust.yaml", "w", &file), 0);
  assert_int_equal(PetscFPrintf(PETSC_COMM_WORLD, file, "%s", text), 0);
  assert_int_equal(PetscFClose(PETSC_COMM_WORLD, file), 0);
  assert_int_equal(HjSolverCreate(PETSC_COMM_WORLD, &solver), 0);
  assert_int_equal(HjSolverReadProblem(solver, "dust.yaml", NULL), 0);
  assert_int_equal(HjSolverSetUp(solver), 0);
  return solver;
}

// Against p_x = 2 + 0.3 sin(y) - x/3, which is also a steady state of the problem with time.
static void CheckSolution(HjSolver solver) {
  Vec unknowns;
  HjShape shape;
  const char *name;
  const double *values;
  double x[NUM_X], y[NUM_Y];
  assert_int_equal(HjSolverGetSolution(solver, &unknowns, &shape), 0);
  assert_true(shape.num_axes == 2 && shape.num_unknowns == 2 && shape.num_nodes[0] == NUM_X);
  assert_int_equal(HjSolverGetUnknownName(solver, 1, &name), 0);
  assert_string_equal(name, "p_y");
  assert_int_equal(HjSolverGetCoordinates(solver, 0, x), 0);
  assert_int_equal(HjSolverGetCoordinates(solver, 1, y), 0);

  int num_checked = 0;
  assert_int_equal(VecGetArrayRead(unknowns, &values), 0);
  for (int i = shape.start[0]; i < shape.start[0] + shape.count[0]; i++)
    for (int j = shape.start[1]; j < shape.start[1] + shape.count[1]; j++)
      assert_true(fabs(values[num_checked++] - (2 + 0.3 * sin(y[j]) - x[i] / 3)) < 1e-8);
  assert_int_equal(VecRestoreArrayRead(unknowns, &values), 0);
  MPI_Allreduce(MPI_IN_PLACE, &num_checked, 1, MPI_INT, MPI_SUM, PETSC_COMM_WORLD);
  assert_int_equal(num_checked, NUM_X * NUM_Y);
}

static PetscErrorCode CountIteration(SNES snes, PetscInt iteration, PetscReal norm, void *count) {
  (void)snes, (void)iteration, (void)norm;
  ++*(int *)count;
  return 0;
}

static PetscErrorCode CountStep(TS ts, PetscInt step, PetscReal time, Vec state, void *last_step) {
  (void)ts, (void)time, (void)state;
  *(int *)last_step = (int)step;
  return 0;
}

static void SteadySolveShowsItsNewton(void **state) {
  (void)state;
  SNES snes;
  TS ts;
  int count = 0;
  HjSolver solver = SetUpSolver(DUST);
  assert_int_equal(HjSolverGetTS(solver, &ts), 0);
  assert_null(ts);
  assert_int_equal(HjSolverGetSNES(solver, &snes), 0);
  assert_int_equal(SNESMonitorSet(snes, CountIteration, &count, NULL), 0);
  assert_int_equal(HjSolverSolve(solver), 0);
  assert_true(count > 0);
  CheckSolution(solver);
  assert_int_equal(HjSolverDestroy(&solver), 0);
}

static void SteppingShowsItsIntegrator(void **state) {
  (void)state;
  TS ts;
  HjFigures figures;
  int last_step = 0;
  HjSolver solver = SetUpSolver(DUST "time: {range: [0, 0.5]}\ninitial: {p_x: 2 + 0.3*sin(y) - x/3, p_y: 0}\n");
  assert_int_equal(HjSolverGetTS(solver, &ts), 0);
  assert_int_equal(TSMonitorSet(ts, CountStep, &last_step, NULL), 0);
  assert_int_equal(HjSolverSolve(solver), 0);
  assert_int_equal(HjSolverGetFigures(solver, &figures), 0);
  assert_true(last_step > 0 && last_step == figures.steps && isnan(figures.energy));
  CheckSolution(solver);
  assert_int_equal(HjSolverDestroy(&solver), 0);
}

// The first rank alone makes these calls, so any use of the world's communicator would hang.
static void OtherCommandsKeepToTheirCommunicator(void **state) {
  (void)state;
  int rank;
  HjSolver solver = SetUpSolver(DUST);
  assert_int_equal(HjSolverDestroy(&solver), 0);
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  if (rank > 0) return;
  MPI_Comm comm = PETSC_COMM_SELF;
  assert_int_equal(HjSolverCreate(comm, &solver), 0);
  assert_int_equal(HjSolverReadProblem(solver, "dust.yaml", NULL), 0);
  assert_int_equal(HjSolverSetResult(solver, "dust.h5", NULL), 0);
  assert_int_equal(HjSolverSetUp(solver), 0);
  assert_int_equal(HjSolverSolve(solver), 0);
  assert_int_equal(HjSolverFinish(solver), 0);
  assert_int_equal(HjSolverDestroy(&solver), 0);

  HjCheckVerdicts verdicts;
  assert_int_equal(HjCheckProblem(comm, "dust.yaml", &(HjCheckRequest){0}, &verdicts), 0);
  assert_int_equal(verdicts.is_lie, HJ_YES);
  FILE *table = fopen("path.csv", "w");
  const HjTraceOptions options = {.starts = "x=0,y=0,p_x=2,p_y=0", .until = "1"}; // It leaves the box.
  assert_int_equal(HjTrace(comm, "dust.yaml", &options, table, NULL), 0);
  assert_int_equal(fclose(table), 0);
  assert_int_equal(HjPlot(comm, &(HjPlotRequest){.result = "dust.h5", .paths = "path.csv"}, "dust.svg", NULL), 0);
  table = fopen("values.csv", "w");
  assert_int_equal(HjProbeResult(comm, "dust.h5", "path.csv", table, NULL), 0);
  assert_true(ftell(table) > 0);
  assert_int_equal(fclose(table), 0);
}

static void CallsOutOfOrderReturnAnError(void **state) {
  (void)state;
  SNES snes;
  HjSolver solver;
  assert_int_equal(HjSolverCreate(PETSC_COMM_WORLD, &solver), 0);
  assert_int_equal(PetscPushErrorHandler(PetscReturnErrorHandler, NULL), 0);
  assert_int_equal(HjSolverGetSNES(solver, &snes), PETSC_ERR_ORDER);
  assert_int_equal(HjSolverSolve(solver), PETSC_ERR_ORDER);
  assert_true(HjErrorIsShared(HjSolverReadProblem(solver, "absent.yaml", NULL)));
  assert_int_equal(PetscPopErrorHandler(), 0);
  assert_int_equal(HjSolverDestroy(&solver), 0);
}

int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(SteadySolveShowsItsNewton), cmocka_unit_test(SteppingShowsItsIntegrator),
      cmocka_unit_test(OtherCommandsKeepToTheirCommunicator), cmocka_unit_test(CallsOutOfOrderReturnAnError)};
  const int num_failures = cmocka_run_group_tests(tests, EnterScratch, LeaveScratch);
  PetscCall(PetscFinalize());
  return num_failures;
}
