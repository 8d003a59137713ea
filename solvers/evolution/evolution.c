#include "solvers/evolution/evolution.h"

#include "base/options.h"
#include "solvers/boundary.h"
#include "solvers/evolution/integrator.h"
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

  int num_lines;
  double began, last_line; // On the wall clock.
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

static PetscErrorCode SetUp(MPI_Comm comm, const HjSettings *settings, HjEvolution self) {
  PetscFunctionBeginUser;
  PetscCall(HjSolutionCreate(comm, self->problem, settings, &self->solution));
  PetscCall(HjValidateData(self->problem, self->solution.grid));
  PetscCall(HjRateCreate(self->problem, self->solution.grid, settings->order, &self->rate));
  PetscCall(HjIntegratorCreate(self->rate, &self->integrator));
  if (self->progress) PetscCall(TSMonitorSet(HjIntegratorGetTS(self->integrator), PrintProgress, self, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEvolutionCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjEvolution *evolution) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(evolution));
  (*evolution)->problem = problem;
  (*evolution)->progress = settings->progress;
  PetscCall(HjPushStage("Set-up"));
  const PetscErrorCode status = SetUp(comm, settings, *evolution);
  PetscCall(PetscLogStagePop());
  if (status) PetscCall(HjEvolutionDestroy(evolution));
  PetscFunctionReturn(status);
}

PetscErrorCode HjEvolutionDestroy(HjEvolution *evolution) {
  PetscFunctionBeginUser;
  if (!*evolution) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjIntegratorDestroy(&(*evolution)->integrator));
  PetscCall(HjRateDestroy(&(*evolution)->rate));
  PetscCall(HjSolutionDestroy(&(*evolution)->solution));
  PetscCall(PetscFree(*evolution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjSolution *HjEvolutionGetSolution(HjEvolution evolution) { return &evolution->solution; }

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
  PetscCall(HjIntegratorStart(self->integrator, self->rate->direction * problem->time.lower, self->solution.unknowns,
                              &is_finite));
  if (!is_finite) PetscCall(ReportFailure(self, problem->time.lower, "before the first step"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Advance(HjEvolution self, double time) {
  PetscFunctionBeginUser;
  HjSolution *solution = &self->solution;
  TS ts = HjIntegratorGetTS(self->integrator);
  PetscCall(HjIntegratorAdvance(self->integrator, self->rate->direction * time, solution->unknowns));

  TSConvergedReason reason;
  PetscInt steps, nonlinear, linear;
  PetscReal progress;
  PetscCall(TSGetConvergedReason(ts, &reason));
  PetscCall(TSGetStepNumber(ts, &steps));
  PetscCall(TSGetSNESIterations(ts, &nonlinear));
  PetscCall(TSGetKSPIterations(ts, &linear));
  PetscCall(TSGetTime(ts, &progress));
  solution->steps = (int)steps;
  solution->nonlinear_iterations = (int)nonlinear;
  solution->linear_iterations = (int)linear;
  if (reason != TS_CONVERGED_TIME)
    PetscCall(ReportFailure(self, self->rate->direction * progress,
                            reason > 0 ? "-ts_max_steps was reached" : "no step succeeds"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Reach(HjEvolution self, int snapshot) {
  PetscFunctionBeginUser;
  const double time = HjAxisGetCoordinate(&self->solution.times, snapshot), began = MPI_Wtime();
  PetscCall(HjPushStage("Steps"));
  const PetscErrorCode status = snapshot ? Advance(self, time) : Start(self);
  PetscCall(PetscLogStagePop());
  self->solution.solve_seconds += MPI_Wtime() - began;
  PetscCall(status);
  PetscCall(HjSolutionCompareExact(self->problem, time, &self->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEvolutionSolve(HjEvolution evolution, HjSnapshotFn *on_snapshot, void *context) {
  PetscFunctionBeginUser;
  HjGrid grid = evolution->solution.grid;
  evolution->began = evolution->last_line = MPI_Wtime();
  for (int snapshot = 0; snapshot < evolution->solution.times.num_nodes; snapshot++) {
    PetscCall(Reach(evolution, snapshot));
    if (on_snapshot) PetscCall(on_snapshot(context, snapshot));
  }
  for (int a = 0; a < grid->dim && evolution->problem->equation == HJ_EQUATION_SCALAR; a++)
    for (int side = 0; side < 2; side++)
      if (HjIntegratorHasSeenInflow(evolution->integrator, a, side) &&
          !HjFaceGetData(evolution->problem, grid, a, side))
        PetscCall(HjNameExtrapolatedFace(evolution->problem, grid, a, side, evolution->progress));
  PetscFunctionReturn(PETSC_SUCCESS);
}
