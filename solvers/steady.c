#include "solvers/steady.h"

#include "formula/calculus.h"
#include "meshes/transfer.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"
#include "solvers/strategy.h"
#include "solvers/validate.h"

enum { MAX_LEVELS = 32 };

struct HjSteady_ {
  HjProblem problem;
  PetscViewer progress;
  HjSolution solution;
  HjScheme scheme;
  HjNewton finest, coarser; // PETSc's options reach the latter with the prefix coarse_.

  // Of the solve in progress. Level 0 is the finest.
  int num_levels;
  HjGrid grids[MAX_LEVELS];
  HjLevel level;
  Vec state, guess;
  HjQuality quality;
};

static PetscErrorCode PushStage(const char *name) {
  PetscFunctionBeginUser;
  PetscLogStage stage;
  PetscCall(PetscLogStageGetId(name, &stage));
  if (stage < 0) PetscCall(PetscLogStageRegister(name, &stage));
  PetscCall(PetscLogStagePush(stage));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Without S in the equation, only data can fix the constant that may be added to a solution.
static PetscErrorCode RequireAnchor(HjProblem problem, HjGrid grid) {
  PetscFunctionBeginUser;
  if (problem->equation != HJ_EQUATION_SCALAR) PetscFunctionReturn(PETSC_SUCCESS);
  bool is_anchored = HjDependsOn(problem->graph, problem->scalar.hamiltonian, 1, &problem->unknowns[0].formula);
  for (int a = 0; a < grid->dim; a++)
    is_anchored |= HjFaceGetData(problem, grid, a, HJ_LOWER) || HjFaceGetData(problem, grid, a, HJ_UPPER);
  PetscCheck(is_anchored, grid->comm, HJ_ERROR_INPUT,
             "%s: no face has data, so no path enters and nothing determines S; add a face under boundary",
             problem->path);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(MPI_Comm comm, const HjSettings *settings, HjSteady steady) {
  PetscFunctionBeginUser;
  const HjProblem problem = steady->problem;
  PetscCheck(settings->is_spacetime || !problem->has_time, comm, HJ_ERROR_INPUT,
             "%s has a time range, and time stepping is not available yet; add -spacetime to solve it as a whole",
             problem->path);
  PetscCall(HjSolutionCreate(comm, problem, settings, &steady->solution));
  const HjGrid grid = steady->grids[0] = steady->solution.grid;
  PetscCall(RequireAnchor(problem, grid));
  PetscCall(HjValidateData(problem, grid));
  PetscCall(HjNewtonCreate(comm, NULL, &steady->finest));
  PetscCall(HjNewtonCreate(comm, "coarse_", &steady->coarser));
  const int shortest_row = PetscMin(grid->axes[grid->dim - 1].num_nodes, HJ_MIN_BLOCK);
  PetscCall(HjSchemeCreate(problem, grid, settings->order, shortest_row, &steady->scheme));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSteadyCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSteady *steady) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(steady));
  (*steady)->problem = problem;
  (*steady)->progress = settings->progress;
  PetscCall(PushStage("Set-up"));
  const PetscErrorCode status = SetUp(comm, settings, *steady);
  PetscCall(PetscLogStagePop());
  if (status) PetscCall(HjSteadyDestroy(steady));
  PetscFunctionReturn(status);
}

PetscErrorCode HjSteadyDestroy(HjSteady *steady) {
  PetscFunctionBeginUser;
  const HjSteady self = *steady;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjNewtonDestroy(&self->finest));
  PetscCall(HjNewtonDestroy(&self->coarser));
  PetscCall(HjLevelDestroy(&self->level));
  PetscCall(VecDestroy(&self->state));
  PetscCall(VecDestroy(&self->guess));
  for (int k = 1; k < self->num_levels; k++) PetscCall(HjGridDestroy(&self->grids[k]));
  PetscCall(HjSchemeDestroy(&self->scheme));
  PetscCall(HjSolutionDestroy(&self->solution));
  PetscCall(PetscFree(*steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjSolution *HjSteadyGetSolution(HjSteady steady) { return &steady->solution; }

// Halve every axis that stays long enough, until none does. The levels need not nest.
static PetscErrorCode CreateCoarserGrids(HjSteady steady) {
  PetscFunctionBeginUser;
  for (steady->num_levels = 1;; steady->num_levels++) {
    const HjGrid finer = steady->grids[steady->num_levels - 1];
    HjAxis axes[HJ_MAX_AXES];
    bool is_coarser = false;
    for (int a = 0; a < finer->dim; a++) {
      axes[a] = finer->axes[a];
      const int halved = (axes[a].num_nodes + (axes[a].is_periodic ? 1 : 2)) / 2;
      if (halved < HJ_MIN_BLOCK) continue;
      axes[a].num_nodes = halved;
      is_coarser = true;
    }
    if (!is_coarser) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(HjGridCreate(finer->comm, finer->dim, axes, &steady->grids[steady->num_levels]));
  }
}

static PetscErrorCode PrintLevel(HjSteady steady, HjIterations iterations, double seconds) {
  PetscFunctionBeginUser;
  static const char *const remarks[] = {[HJ_QUALITY_NONE] = ", not converged",
                                        [HJ_QUALITY_FIRST_ORDER] = ", converged at first order only",
                                        [HJ_QUALITY_KINKED] = ", lower order at kinks",
                                        [HJ_QUALITY_SMOOTH] = ""};
  const HjGrid grid = steady->level->grid;
  char shape[HJ_MAX_AXES * 16];
  for (int a = 0, length = 0; a < grid->dim; a++)
    length += snprintf(shape + length, sizeof shape - (size_t)length, "%s%d", a ? " x " : "", grid->axes[a].num_nodes);
  PetscCall(PetscViewerASCIIPrintf(steady->progress, "  %s: %d Newton and %d Krylov iterations, %.3f s%s\n", shape,
                                   iterations.nonlinear, iterations.linear, seconds, remarks[steady->quality]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Replace the coarser level, and its state, by level `k` and a guess.
static PetscErrorCode EnterLevel(HjSteady steady, int k) {
  PetscFunctionBeginUser;
  const HjGrid grid = steady->grids[k];
  PetscCall(HjNewtonSetLevel(steady->coarser, NULL));
  PetscCall(HjLevelDestroy(&steady->level));
  PetscCall(VecDestroy(&steady->guess));
  if (steady->quality != HJ_QUALITY_NONE) {
    // Newton's method removes smooth errors at once and rough ones slowly, so interpolate beyond the scheme's order.
    const int width =
        steady->quality == HJ_QUALITY_SMOOTH ? PetscMin(steady->scheme.order + 3, HJ_MAX_STENCIL_WIDTH) : 2;
    PetscCall(HjGridCreateVector(grid, steady->problem->num_unknowns, &steady->guess));
    PetscCall(HjGridInterpolate(steady->grids[k + 1], steady->state, width, grid, steady->guess));
  }
  PetscCall(VecDestroy(&steady->state));
  if (k) PetscCall(HjGridCreateVector(grid, steady->problem->num_unknowns, &steady->state));
  PetscCall(HjLevelCreate(&steady->scheme, grid, &steady->level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveLevel(HjSteady steady, int k) {
  PetscFunctionBeginUser;
  const double began = MPI_Wtime();
  const HjNewton newton = k ? steady->coarser : steady->finest;
  PetscCall(EnterLevel(steady, k));
  PetscCall(HjNewtonSetLevel(newton, steady->level));
  PetscCall(HjLevelSolve(steady->level, newton, steady->guess, k ? steady->state : steady->solution.unknowns,
                         &steady->quality));
  if (steady->progress) PetscCall(PrintLevel(steady, HjNewtonGetIterations(newton), MPI_Wtime() - began));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReportFailure(HjSteady steady) {
  PetscFunctionBeginUser;
  const HjGrid grid = steady->solution.grid;
  const SNES snes = HjNewtonGetSNES(steady->finest);
  Vec residual;
  const double *values;
  const char *reason;
  double largest;
  char place[HJ_MESSAGE_SIZE / 2];
  PetscCall(SNESGetConvergedReasonString(snes, &reason));
  PetscCall(SNESGetFunction(snes, &residual, NULL, NULL));
  PetscCall(VecAbs(residual));
  PetscCall(VecGetArrayRead(residual, &values));
  PetscCall(HjLocateGreatest(steady->problem, grid, &grid->block, steady->problem->num_unknowns, values, &largest,
                             place, sizeof place));
  PetscCall(VecRestoreArrayRead(residual, &values));
  SETERRQ(grid->comm, HJ_ERROR_NO_SOLUTION, "The solve did not converge (%s), and the residual is %s at %s; %s", reason,
          isfinite(largest) ? "largest" : "not finite", place,
          steady->problem->equation == HJ_EQUATION_SECTION
              ? "if characteristics cross or turn back there no section exists, so shrink the box; otherwise try more "
                "points, or a first guess"
              : "check that a path from the data can reach it at this energy, or try more points or a lower -order");
}

// Richardson's estimate, from how far the solution lies from the coarser one. At kinks the order is one.
static PetscErrorCode EstimateError(HjSteady steady, HjQuality coarser_quality) {
  PetscFunctionBeginUser;
  if (coarser_quality < HJ_QUALITY_KINKED) PetscFunctionReturn(PETSC_SUCCESS);
  const int order =
      coarser_quality == HJ_QUALITY_SMOOTH && steady->quality == HJ_QUALITY_SMOOTH ? steady->scheme.order : 1;
  double difference;
  PetscCall(VecAXPY(steady->guess, -1, steady->solution.unknowns));
  PetscCall(VecNorm(steady->guess, NORM_INFINITY, &difference));
  steady->solution.error_estimate = difference / ((1 << order) - 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Flow along a face seems to enter by as much as the solution's error.
static PetscErrorCode CheckSectionInflow(HjSteady steady) {
  PetscFunctionBeginUser;
  const HjSolution *solution = &steady->solution;
  double size;
  PetscCall(VecNorm(solution->unknowns, NORM_2, &size));
  size /= sqrt((double)solution->grid->num_global);
  const double tolerance = fmax(1e-6, fmin(100 * solution->error_estimate / size, 3e-2));
  PetscCall(HjValidateInflow(steady->problem, solution->grid, solution->unknowns, tolerance));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NameExtrapolatedFaces(HjSteady steady) {
  PetscFunctionBeginUser;
  const HjGrid grid = steady->solution.grid;
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      bool enters;
      PetscCall(HjLevelEntersWithoutData(steady->level, a, side, &enters));
      if (enters && steady->progress)
        PetscCall(PetscViewerASCIIPrintf(
            steady->progress,
            "Characteristics enter through %s%s, which has no data; S is extrapolated linearly there\n",
            HjAxisGetMeaning(steady->problem, grid, a)->name, HjSideGetSuffix(side)));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveCoarserLevels(HjSteady steady) {
  PetscFunctionBeginUser;
  const HjGrid finest = steady->solution.grid;
  PetscCall(CreateCoarserGrids(steady));
  bool is_system_valid = false;
  for (int k = steady->num_levels - 1; k > 0; k--) {
    PetscCall(SolveLevel(steady, k));
    // A coarse grid may fail where a finer one succeeds, unless a formula is to blame.
    if (steady->quality != HJ_QUALITY_NONE || is_system_valid) continue;
    PetscCall(HjValidateSystem(steady->problem, finest, &finest->block));
    is_system_valid = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveFinestLevel(HjSteady steady) {
  PetscFunctionBeginUser;
  HjSolution *solution = &steady->solution;
  const HjQuality coarser_quality = steady->quality;
  PetscCall(SolveLevel(steady, 0));
  solution->nonlinear_iterations = HjNewtonGetIterations(steady->finest).nonlinear;
  solution->linear_iterations = HjNewtonGetIterations(steady->finest).linear;
  if (steady->quality < HJ_QUALITY_KINKED) {
    PetscCall(HjValidateSystem(steady->problem, solution->grid, &solution->grid->block));
    PetscCall(ReportFailure(steady));
  }
  PetscCall(EstimateError(steady, coarser_quality));
  PetscCall(steady->problem->equation == HJ_EQUATION_SECTION ? CheckSectionInflow(steady)
                                                             : NameExtrapolatedFaces(steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunStage(HjSteady steady, const char *name, PetscErrorCode (*work)(HjSteady)) {
  PetscFunctionBeginUser;
  const double began = MPI_Wtime();
  PetscCall(PushStage(name));
  const PetscErrorCode status = work(steady);
  steady->solution.solve_seconds += MPI_Wtime() - began;
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(status);
}

PetscErrorCode HjSteadySolve(HjSteady steady) {
  PetscFunctionBeginUser;
  PetscCall(RunStage(steady, "Coarser grids", SolveCoarserLevels));
  PetscCall(RunStage(steady, "Finest grid", SolveFinestLevel));
  PetscCall(HjNewtonSetLevel(steady->finest, NULL));
  PetscCall(HjLevelDestroy(&steady->level));
  PetscCall(VecDestroy(&steady->guess));
  PetscCall(HjSolutionCompareExact(steady->problem, &steady->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
