#include "solvers/evolution/escort.h"

#include "solvers/boundary.h"
#include "solvers/evolution/roughness.h"

enum {
  NUM_RUNS = 2,
  STEPS_PER_COMPARISON = 24, // Snapshots that come sooner are passed over, since comparing costs about half a step.
};

// Fourth differences fall as h^4 where a solution is smooth, and as h at a kink.
#define KINKED_ORDER 2.5

// A kink errs by up to about this share of its fourth difference. The gap misses that if it lies well on the coarser
// grid.
#define KINK_SHARE 0.005

// Of the initial data's waves from node to node of the first coarser grid, which leaves the second five nodes per wave.
#define GREATEST_ANGLE 0.6

// A coarser run that is off by this share of the solution's size, on average, has lost it.
#define UNRESOLVED_SHARE 0.08

// On a grid with no more nodes than this along its axes, errors have not begun to fall at their order.
#define ROUGH_NODES 12

typedef struct {
  HjGrid grid;
  Vec state;
  HjRate rate;
  HjIntegrator integrator;
  int stride;
  int followed; // The leader's step that it has reached.
} Run;

struct HjEscort_ {
  HjRate rate;
  HjIntegrator leader;
  HjSolution *solution;
  int num_runs; // That are still going.
  Run runs[NUM_RUNS];
  HjGap gaps[NUM_RUNS]; // From each run to the next finer: the greatest so far.
  int compared;         // The leader's step at the last comparison.
};

// The coarser, the cheaper, as long as the solution is still resolved. Axes with a few nodes are taken to be dummies.
static PetscErrorCode ChooseStride(HjEscort self, int *stride) {
  PetscFunctionBeginUser;
  HjGrid grid = self->rate->grid;
  int cells = HjGridGetLongestAxis(grid);
  for (int a = 0; a < grid->dim; a++)
    if (grid->axes[a].num_nodes > 2 * HJ_MIN_ROW) cells = PetscMin(cells, HjAxisCountCells(&grid->axes[a]));
  double most = cells >= 250 ? 5 : cells >= 60 ? 4 : cells >= 30 ? 3 : 2;
  // The coarsest run should have a whole step, if the time allows. A forecast of one is that of flow from rest.
  const double steps = HjIntegratorForecastSteps(self->leader);
  if (steps > 1) most = fmin(most, fmax(steps / 2, grid->dim > 2 ? 3 : 2));
  if (most >= 3) {
    // A wave that turns by an angle from node to node has fourth differences of its range times angle^4/pi on average.
    HjRoughness roughness;
    PetscCall(HjRoughnessMeasure(self->rate, self->solution->unknowns, &roughness));
    most = fmin(most, GREATEST_ANGLE / pow(M_PI * roughness.mean / self->rate->size, 0.25));
  }
  *stride = (int)fmax(2, most);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Rows stay long enough for the run's own kernel.
static HjAxis Coarsen(HjGrid grid, int axis, int stride) {
  const HjAxis *fine = &grid->axes[axis];
  const int fewest = PetscMin(fine->num_nodes, axis == grid->dim - 1 ? HJ_MIN_ROW : HJ_MIN_BLOCK);
  const int cells = PetscMax(HjAxisCountCells(fine) / stride, fewest - HjAxisHasFaces(fine));
  return HjAxisWithCells(fine, cells - (HjAxesIsTurned(grid->dim, grid->axes, axis) ? cells % 2 : 0));
}

static bool PlanRun(HjEscort self, int stride, HjAxis axes[]) {
  HjGrid grid = self->rate->grid;
  bool is_coarser = false;
  for (int a = 0; a < grid->dim; a++) {
    const HjAxis *finer = self->num_runs ? &self->runs[0].grid->axes[a] : &grid->axes[a];
    axes[a] = Coarsen(grid, a, stride);
    if (HjAxisIsCoarser(&axes[a], finer)) is_coarser = true;
  }
  return is_coarser;
}

static PetscErrorCode AddRun(HjEscort self, int stride, const HjAxis axes[]) {
  PetscFunctionBeginUser;
  HjRate rate = self->rate;
  Run *run = &self->runs[self->num_runs++];
  run->stride = stride;
  PetscCall(HjGridCreate(rate->grid->comm, rate->grid->dim, axes, &run->grid));
  PetscCall(HjGridCreateVector(run->grid, rate->problem->num_unknowns, &run->state));
  PetscCall(HjRateCreate(rate->problem, run->grid, rate->scheme.order, &run->rate));
  PetscCall(HjIntegratorCreateFollower(self->leader, run->rate, run->state, &run->integrator));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddRuns(HjEscort self, int stride) {
  PetscFunctionBeginUser;
  HjAxis axes[HJ_MAX_AXES];
  for (; self->num_runs < NUM_RUNS && PlanRun(self, stride, axes); stride *= 2) PetscCall(AddRun(self, stride, axes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// What a run has shown so far would understate the error, so that goes too.
static void DropFrom(HjEscort self, int first) {
  self->num_runs = first;
  for (int k = first; k < NUM_RUNS; k++) self->gaps[k] = (HjGap){0};
}

static PetscErrorCode Follow(HjEscort self, bool must_arrive) {
  PetscFunctionBeginUser;
  const HjPosition *goal = HjIntegratorGetPosition(self->leader);
  for (int k = 0; k < self->num_runs; k++) {
    Run *run = &self->runs[k];
    if (goal->steps - run->followed < (must_arrive ? 1 : run->stride)) continue;
    const double began = MPI_Wtime();
    TSConvergedReason reason;
    PetscCall(HjIntegratorAdvance(run->integrator, goal->progress));
    PetscCall(TSGetConvergedReason(HjIntegratorGetTS(run->integrator), &reason));
    run->followed = goal->steps;
    if (reason != TS_CONVERGED_TIME) DropFrom(self, k);
    self->solution->estimate.seconds += MPI_Wtime() - began;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeforeStep(TS ts, PetscInt steps, PetscReal progress, Vec state, void *escort) {
  (void)ts, (void)steps, (void)progress, (void)state;
  return ((HjEscort)escort)->solution->is_stopped ? PETSC_SUCCESS : Follow(escort, false);
}

PetscErrorCode HjEscortCreate(HjRate rate, HjIntegrator leader, HjSolution *solution, HjEscort *escort) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(escort));
  HjEscort self = *escort;
  *self = (struct HjEscort_){.rate = rate, .leader = leader, .solution = solution};
  PetscCall(TSMonitorSet(HjIntegratorGetTS(leader), BeforeStep, self, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEscortDestroy(HjEscort *escort) {
  PetscFunctionBeginUser;
  for (int k = 0; *escort && k < NUM_RUNS; k++) {
    Run *run = &(*escort)->runs[k];
    PetscCall(HjIntegratorDestroy(&run->integrator));
    PetscCall(HjRateDestroy(&run->rate));
    PetscCall(VecDestroy(&run->state));
    PetscCall(HjGridDestroy(&run->grid));
  }
  PetscCall(PetscFree(*escort));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEscortStart(HjEscort escort) {
  PetscFunctionBeginUser;
  int stride = 0;
  double began = MPI_Wtime();
  PetscCall(ChooseStride(escort, &stride));
  const double chosen = MPI_Wtime();
  PetscCall(AddRuns(escort, stride));
  const double loading = MPI_Wtime() - chosen; // Of kernels, which is no numerical work.
  escort->solution->solve_seconds -= loading;
  began += loading;
  for (int k = 0; k < escort->num_runs; k++) {
    const Run *run = &escort->runs[k];
    bool is_finite;
    PetscCall(HjExtendData(escort->rate->problem, run->grid, run->state));
    PetscCall(HjIntegratorStart(run->integrator, HjIntegratorGetPosition(escort->leader)->progress, &is_finite));
    if (!is_finite) DropFrom(escort, k);
  }
  escort->solution->estimate.seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ArchiveRun(HjEscort self, int k, HjArchive archive) {
  PetscFunctionBeginUser;
  Run *run = &self->runs[k];
  bool is_going = true;
  HjArchiveAskFor(archive, "followed", &is_going);
  if (!is_going) {
    DropFrom(self, k);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(HjArchiveInteger(archive, "followed", &run->followed));
  PetscCall(HjGapArchive(&self->gaps[k], archive, "gap"));
  PetscCall(HjIntegratorArchive(run->integrator, archive));
  if (HjArchiveIsLoading(archive)) PetscCall(HjIntegratorResume(run->integrator));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEscortArchive(HjEscort escort, HjArchive archive) {
  PetscFunctionBeginUser;
  bool is_going = escort->num_runs;
  HjArchiveAskFor(archive, "coarser_stride", &is_going);
  if (!is_going) PetscFunctionReturn(PETSC_SUCCESS);
  int stride = escort->runs[0].stride;
  PetscCall(HjArchiveInteger(archive, "coarser_stride", &stride));
  if (HjArchiveIsLoading(archive)) PetscCall(AddRuns(escort, stride));
  for (int k = 0; k < escort->num_runs; k++) {
    HjArchiveSetPrefix(archive, k ? "coarsest/" : "coarser/");
    PetscCall(ArchiveRun(escort, k, archive));
  }
  HjArchiveSetPrefix(archive, "");
  double *seconds = &escort->solution->estimate.seconds;
  PetscCallMPI(MPI_Bcast(seconds, 1, MPI_DOUBLE, 0, escort->rate->grid->comm));
  PetscCall(HjArchiveNumbers(archive, "estimate_seconds", 1, seconds));
  PetscCall(HjArchiveInteger(archive, "compared_step", &escort->compared));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FindKinks(HjEscort self, HjRoughness *fine, bool *has_kinks) {
  PetscFunctionBeginUser;
  HjRoughness coarse;
  PetscCall(HjRoughnessMeasure(self->rate, self->solution->unknowns, fine));
  PetscCall(HjRoughnessMeasure(self->runs[0].rate, self->runs[0].state, &coarse));
  // A kink's error is a part of its fourth difference, so one that is far below the gap is not the cause of that.
  const double least = fmax(0.05 * self->gaps[0].largest, HJ_LEAST_UNKNOWN * self->rate->size);
  *has_kinks = fine->largest > fmax(least, coarse.largest * pow(self->gaps[0].ratio, -KINKED_ORDER));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double CountSteps(HjIntegrator integrator) { return HjIntegratorGetPosition(integrator)->steps; }

// Friction, or a short run, can keep the steps from growing with the spacings, and with them the error in time.
static void AllowForSteps(HjEscort self) {
  const double steps = CountSteps(self->runs[0].integrator);
  if (self->num_runs == NUM_RUNS &&
      (CountSteps(self->leader) < self->runs[1].stride || CountSteps(self->runs[1].integrator) > 0.7 * steps))
    DropFrom(self, 1);
  // The coarsest grid may be held to a few nodes, while its steps still double.
  double *ratio = &self->gaps[1].ratio;
  if (self->num_runs == NUM_RUNS) *ratio = fmax(*ratio, steps / CountSteps(self->runs[1].integrator));
  ratio = &self->gaps[0].ratio;
  *ratio = sqrt(*ratio * fmin(*ratio, fmax(1.5, CountSteps(self->leader) / steps)));
}

static PetscErrorCode Conclude(HjEscort self) {
  PetscFunctionBeginUser;
  HjSolution *solution = self->solution;
  HjEstimate *estimate = &solution->estimate;
  HjRoughness roughness = {0};
  if (self->rate->problem->equation == HJ_EQUATION_SCALAR) PetscCall(FindKinks(self, &roughness, &estimate->has_kinks));
  estimate->is_doubtful = self->gaps[0].mean > UNRESOLVED_SHARE * self->rate->size;
  AllowForSteps(self);
  // The error in space may lead on the coarser grids and that in time on this one, so trust an order between theirs.
  HjOrders orders = {.greatest = fmin(solution->order, (solution->order + solution->time_order) / 2.0)};
  if (self->num_runs < NUM_RUNS) orders.greatest = fmin(orders.greatest, fmin(3, solution->time_order + 1));
  else if (HjGridGetLongestAxis(self->runs[1].grid) <= ROUGH_NODES && solution->time_order >= 3)
    orders.least = (HjGapsGetOrder(self->gaps) + orders.greatest) / 2;
  solution->error_estimate = HjGapsEstimate(self->gaps, orders, estimate);
  if (!estimate->has_kinks) PetscFunctionReturn(PETSC_SUCCESS);
  solution->error_estimate = fmax(solution->error_estimate, KINK_SHARE * roughness.largest);
  estimate->mean = fmax(estimate->mean, KINK_SHARE / 2 * roughness.mean);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjEscortCompare(HjEscort escort, bool is_last) {
  PetscFunctionBeginUser;
  const int steps = HjIntegratorGetPosition(escort->leader)->steps;
  if (!is_last && steps - escort->compared < STEPS_PER_COMPARISON) PetscFunctionReturn(PETSC_SUCCESS);
  escort->compared = steps;
  PetscCall(Follow(escort, true));
  const double began = MPI_Wtime();
  PetscCall(HjIntegratorRest(escort->leader)); // Interpolating takes about as much memory.
  HjGrid finer = escort->rate->grid;
  Vec finer_state = escort->solution->unknowns;
  for (int k = 0; k < escort->num_runs; k++) {
    const Run *run = &escort->runs[k];
    Vec copy;
    PetscCall(VecDuplicate(run->state, &copy));
    PetscCall(VecCopy(run->state, copy));
    PetscCall(HjGapMeasure(run->grid, copy, finer, finer_state, &escort->gaps[k]));
    PetscCall(VecDestroy(&copy));
    finer = run->grid;
    finer_state = run->state;
  }
  if (is_last && escort->num_runs) PetscCall(Conclude(escort));
  escort->solution->estimate.seconds += MPI_Wtime() - began;
  PetscFunctionReturn(PETSC_SUCCESS);
}
