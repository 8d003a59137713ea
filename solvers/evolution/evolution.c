#include "solvers/evolution/evolution.h"

#include "base/options.h"
#include "solvers/boundary.h"
#include "solvers/evolution/escort.h"
#include "solvers/sample.h"
#include "solvers/validate.h"

enum { NUM_PROGRESS_LINES = 10 };

// On a long run, a line at least this often shows that it is alive.
#define PROGRESS_SECONDS 60.0

struct HjEvolution_ {
  HjProblem problem;
  PetscViewer progress;
  HjSolution solution;
  HjRate rate;
  HjIntegrator integrator;
  HjEscort escort; // NULL in a study.
  HjWatch watch;
  int num_snapshots; // Given so far.

  int num_lines;
  double began, last_line, counted_until; // On the wall clock.
};

static PetscErrorCode PrintProgress(TS ts, PetscInt steps, PetscReal progress, Vec state, void *context) {
  PetscFunctionBeginUser;
  (void)state;
  HjEvolution self = context;
  const HjAxis *times = &self->solution.times;
  const double time = self->rate->direction * progress, share = (time - times->lower) / (times->upper - times->lower);
  const int num_lines = (int)(share * NUM_PROGRESS_LINES + 1e-9);
  const double now = MPI_Wtime();
  int rank;
  PetscCallMPI(MPI_Comm_rank(self->solution.grid->comm, &rank));
  // Only the first rank prints, so its clock alone decides.
  if (rank || (num_lines <= self->num_lines && now - self->last_line < PROGRESS_SECONDS))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscReal step;
  PetscCall(TSGetTimeStep(ts, &step));
  PetscCall(PetscViewerASCIIPrintf(self->progress, "  t = %.6g: %d steps, now of %.3g, %.3f s\n", time, (int)steps,
                                   step, now - self->began));
  self->num_lines = num_lines;
  self->last_line = now;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void UpdateCounts(HjEvolution self) {
  const HjPosition *position = HjIntegratorGetPosition(self->integrator);
  self->solution.steps = position->steps;
  self->solution.nonlinear_iterations = position->nonlinear_iterations;
  self->solution.linear_iterations = position->linear_iterations;
  self->solution.solve_seconds += MPI_Wtime() - self->counted_until;
}

static PetscErrorCode Archive(void *solver, HjArchive archive) {
  PetscFunctionBeginUser;
  HjEvolution self = solver;
  PetscCallMPI(MPI_Bcast(&self->solution.solve_seconds, 1, MPI_DOUBLE, 0, self->solution.grid->comm));
  PetscCall(HjArchiveNumbers(archive, "solve_seconds", 1, &self->solution.solve_seconds));
  PetscCall(HjArchiveNumbers(archive, "error_linf", 1, &self->solution.error_linf));
  PetscCall(HjArchiveInteger(archive, "snapshots_given", &self->num_snapshots));
  PetscCall(HjIntegratorArchive(self->integrator, archive));
  PetscCall(HjEscortArchive(self->escort, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The clock stands still meanwhile.
static PetscErrorCode Poll(void *context, bool has_stepped, bool *must_stop) {
  PetscFunctionBeginUser;
  HjEvolution self = context;
  UpdateCounts(self);
  const PetscErrorCode status = HjWatchPoll(self->watch, has_stepped, Archive, self, &self->solution.is_stopped);
  self->counted_until = MPI_Wtime();
  *must_stop = self->solution.is_stopped;
  PetscFunctionReturn(status);
}

static PetscErrorCode SetUp(MPI_Comm comm, const HjSettings *settings, HjEvolution self) {
  PetscFunctionBeginUser;
  PetscCall(HjSolutionCreate(comm, self->problem, settings, &self->solution));
  if (!settings->is_rehearsal) PetscCall(HjValidateData(self->problem, self->solution.grid));
  PetscCall(HjRateCreate(self->problem, self->solution.grid, settings->order, &self->rate));
  Vec state = self->solution.unknowns;
  PetscCall(settings->study
                ? HjIntegratorCreateForStudy(self->rate, state, settings->study->longest_step, &self->integrator)
                : HjIntegratorCreate(self->rate, state, &self->integrator));
  PetscCall(HjIntegratorGetOrder(self->integrator, &self->solution.time_order));
  if (self->watch) PetscCall(HjIntegratorSetPoll(self->integrator, Poll, self));
  if (self->progress) PetscCall(TSMonitorSet(HjIntegratorGetTS(self->integrator), PrintProgress, self, NULL));
  if (!settings->study) PetscCall(HjEscortCreate(self->rate, self->integrator, &self->solution, &self->escort));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEvolutionCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjEvolution *evolution) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(evolution));
  (*evolution)->problem = problem;
  (*evolution)->progress = settings->progress;
  (*evolution)->watch = settings->watch;
  PetscCall(HjPushStage("Set-up"));
  const PetscErrorCode status = SetUp(comm, settings, *evolution);
  PetscCall(PetscLogStagePop());
  if (status) PetscCall(HjEvolutionDestroy(evolution));
  PetscFunctionReturn(status);
}

PetscErrorCode HjEvolutionDestroy(HjEvolution *evolution) {
  PetscFunctionBeginUser;
  if (!*evolution) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjEscortDestroy(&(*evolution)->escort));
  PetscCall(HjIntegratorDestroy(&(*evolution)->integrator));
  PetscCall(HjRateDestroy(&(*evolution)->rate));
  PetscCall(HjSolutionDestroy(&(*evolution)->solution));
  PetscCall(PetscFree(*evolution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjSolution *HjEvolutionGetSolution(HjEvolution evolution) { return &evolution->solution; }

TS HjEvolutionGetTS(HjEvolution evolution) { return HjIntegratorGetTS(evolution->integrator); }

// A formula that is not finite is the user's to mend. Otherwise, say where the solution changes fastest.
static PetscErrorCode ReportFailure(HjEvolution self, double time, const char *cause) {
  PetscFunctionBeginUser;
  HjGrid grid = self->solution.grid;
  PetscReal step;
  PetscCall(TSGetTimeStep(HjIntegratorGetTS(self->integrator), &step));
  PetscCall(HjValidateFormulas(self->problem, grid, time));
  PetscCall(HjValidateFormulas(self->problem, grid, time + self->rate->direction * step));

  Vec change;
  double fastest;
  char place[HJ_MESSAGE_SIZE / 2];
  PetscCall(VecDuplicate(self->solution.unknowns, &change));
  PetscCall(HjRateEvaluate(self->rate, self->rate->direction * time, self->solution.unknowns, change));
  PetscCall(HjLocateLargest(self->problem, grid, change, &fastest, place, sizeof place));
  PetscCall(VecDestroy(&change));
  SETERRQ(grid->comm, HJ_ERROR_NO_SOLUTION,
          "Stepping ended at t = %.6g (%s), where the solution's rate of change is %s at %s; check the formulas there, "
          "or end earlier",
          time, cause, isfinite(fastest) ? "largest" : "not finite", place);
}

static PetscErrorCode Start(HjEvolution self) {
  PetscFunctionBeginUser;
  HjProblem problem = self->problem;
  HjGrid grid = self->solution.grid;
  const double *values;
  bool is_finite;
  PetscCall(HjExtendData(problem, grid, self->solution.unknowns));
  PetscCall(VecGetArrayRead(self->solution.unknowns, &values));
  const PetscErrorCode status = HjRequireFinite(problem, grid, &grid->block, problem->num_unknowns, values,
                                                "the initial data", problem->initial.line);
  PetscCall(VecRestoreArrayRead(self->solution.unknowns, &values));
  PetscCall(status);
  PetscCall(HjIntegratorStart(self->integrator, self->rate->direction * problem->time.lower, &is_finite));
  if (!is_finite) PetscCall(ReportFailure(self, problem->time.lower, "before the first step"));
  if (self->progress) PetscCall(HjIntegratorAdvise(self->integrator, self->progress));
  if (self->escort) PetscCall(HjEscortStart(self->escort));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Advance(HjEvolution self, double time) {
  PetscFunctionBeginUser;
  TSConvergedReason reason;
  PetscCall(HjIntegratorAdvance(self->integrator, self->rate->direction * time));
  PetscCall(TSGetConvergedReason(HjIntegratorGetTS(self->integrator), &reason));
  if (reason != TS_CONVERGED_TIME && !self->solution.is_stopped)
    PetscCall(ReportFailure(self, self->rate->direction * HjIntegratorGetPosition(self->integrator)->progress,
                            reason > 0 ? "-ts_max_steps was reached" : "no step succeeds"));
  if (self->escort && !self->solution.is_stopped)
    PetscCall(HjEscortCompare(self->escort, self->num_snapshots == self->solution.times.num_nodes - 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Go on to the next snapshot, unless the watch stops the run before it.
static PetscErrorCode Reach(HjEvolution self) {
  PetscFunctionBeginUser;
  const double time = HjAxisGetCoordinate(&self->solution.times, self->num_snapshots);
  self->counted_until = MPI_Wtime();
  PetscCall(HjPushStage("Steps"));
  const PetscErrorCode status = self->num_snapshots ? Advance(self, time) : Start(self);
  PetscCall(PetscLogStagePop());
  UpdateCounts(self);
  PetscCall(status);
  if (self->escort && !self->solution.is_stopped)
    PetscCall(HjSolutionCompareExact(self->problem, time, &self->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NameExtrapolatedFaces(HjEvolution self) {
  PetscFunctionBeginUser;
  HjGrid grid = self->solution.grid;
  const int faces = HjIntegratorGetPosition(self->integrator)->inflow_faces;
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++)
      if ((faces & HJ_FACE_BIT(a, side)) && !HjFaceGetData(self->problem, grid, a, side))
        PetscCall(HjNameExtrapolatedFace(self->problem, grid, a, side, self->progress));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEvolutionSolve(HjEvolution evolution, HjSnapshotFn *on_snapshot, void *context) {
  PetscFunctionBeginUser;
  HjSolution *solution = &evolution->solution;
  bool is_restored = false;
  evolution->began = evolution->last_line = MPI_Wtime();
  PetscCall(HjWatchRestore(evolution->watch, Archive, evolution, &is_restored));
  if (is_restored) PetscCall(HjIntegratorResume(evolution->integrator));
  while (!solution->is_stopped) {
    PetscCall(Reach(evolution));
    if (solution->is_stopped) break;
    if (on_snapshot) PetscCall(on_snapshot(context, evolution->num_snapshots));
    if (++evolution->num_snapshots == solution->times.num_nodes) break;
    // A step that ends at a snapshot is polled only now, so that every checkpoint has a step ahead of it.
    PetscCall(HjWatchPoll(evolution->watch, evolution->num_snapshots > 1, Archive, evolution, &solution->is_stopped));
  }
  if (!solution->is_stopped && evolution->problem->equation == HJ_EQUATION_SCALAR)
    PetscCall(NameExtrapolatedFaces(evolution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
