#include "solvers/steady/steady.h"

#include "base/options.h"
#include "io/text.h"
#include "meshes/transfer.h"
#include "problem/traits.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"
#include "solvers/steady/estimate.h"
#include "solvers/steady/strategy.h"
#include "solvers/validate.h"

struct HjSteady_ {
  HjProblem problem;
  PetscViewer progress;
  HjWatch watch;
  HjSolution solution;
  HjScheme scheme;
  HjNewton finest, coarser; // PETSc's options reach the latter with the prefix coarse_.

  // Of the solve in progress.
  HjHierarchy hierarchy;
  HjTrack track;
  HjLevel level;
  HjStrategy strategy;
  Vec state;      // On a coarser level.
  bool has_begun; // Whether a Newton iteration has begun, so that the start of another means that one has ended.
  double began;   // When `solve_seconds` was last brought up to date.
};

// Without S in the equation, only data can fix the constant that may be added to a solution.
static PetscErrorCode RequireAnchor(HjProblem problem, HjGrid grid) {
  PetscFunctionBeginUser;
  if (problem->equation != HJ_EQUATION_SCALAR) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(!problem->scalar.solves_energy || !problem->scalar.num_obstacles, grid->comm, HJ_ERROR_INPUT,
             "%s: 'energy: solve' does not take obstacles; remove them, and make the motion slow or costly there",
             HjProblemLocate(problem, problem->scalar.obstacles[0].line));
  bool is_anchored = HjProblemUsesUnknowns(problem, problem->scalar.hamiltonian) || problem->scalar.num_sources ||
                     problem->scalar.bounds[HJ_UPPER].values || problem->scalar.solves_energy;
  for (int a = 0; a < grid->dim; a++)
    is_anchored |= HjFaceGetData(problem, grid, a, HJ_LOWER) || HjFaceGetData(problem, grid, a, HJ_UPPER);
  PetscCheck(is_anchored, grid->comm, HJ_ERROR_INPUT,
             "%s: no face has data, so no path enters and nothing determines S; add sources, or a face under boundary",
             HjProblemLocate(problem, problem->system_line));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjNewton GetNewton(HjSteady steady) { return steady->hierarchy.guess.depth ? steady->coarser : steady->finest; }

// On the hierarchy's present grid.
static PetscErrorCode EnterLevel(HjSteady steady) {
  PetscFunctionBeginUser;
  const HjGuess *guess = &steady->hierarchy.guess;
  HjGrid grid = steady->hierarchy.grids[guess->depth];
  if (guess->depth) PetscCall(HjGridCreateVector(grid, steady->problem->num_unknowns, &steady->state));
  PetscCall(HjLevelCreate(&steady->scheme, grid, &steady->level));
  PetscCall(HjNewtonSetLevel(GetNewton(steady), steady->level));
  PetscCall(HjStrategyCreate(steady->level, GetNewton(steady), guess,
                             guess->depth ? steady->state : steady->solution.unknowns, &steady->strategy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode LeaveLevel(HjSteady steady) {
  PetscFunctionBeginUser;
  PetscCall(HjStrategyDestroy(&steady->strategy));
  PetscCall(HjNewtonSetLevel(GetNewton(steady), NULL));
  PetscCall(HjLevelDestroy(&steady->level));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Archive(void *context, HjArchive archive) {
  PetscFunctionBeginUser;
  HjSteady steady = context;
  PetscCallMPI(MPI_Bcast(&steady->solution.solve_seconds, 1, MPI_DOUBLE, 0, steady->solution.grid->comm));
  PetscCall(HjArchiveNumbers(archive, "solve_seconds", 1, &steady->solution.solve_seconds));
  PetscCall(HjHierarchyArchive(&steady->hierarchy, archive));
  HjGrid coarser = steady->hierarchy.grids[steady->hierarchy.guess.depth + 1];
  PetscCall(HjTrackArchive(&steady->track, coarser, steady->problem->num_unknowns, archive));
  if (HjArchiveIsLoading(archive)) PetscCall(EnterLevel(steady));
  PetscCall(HjStrategyArchive(steady->strategy, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void CountTime(HjSteady steady) {
  const double now = MPI_Wtime();
  steady->solution.solve_seconds += now - steady->began;
  steady->began = now;
}

static PetscErrorCode Poll(void *context, bool is_new_iteration, bool *must_stop) {
  PetscFunctionBeginUser;
  HjSteady steady = context;
  CountTime(steady);
  PetscCall(HjWatchPoll(steady->watch, is_new_iteration && steady->has_begun, Archive, steady, must_stop));
  steady->has_begun = true;
  steady->began = MPI_Wtime();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUp(MPI_Comm comm, const HjSettings *settings, HjSteady steady) {
  PetscFunctionBeginUser;
  HjProblem problem = steady->problem;
  const HjData *bounds = problem->scalar.bounds;
  PetscCheck(!problem->has_time || (!problem->scalar.is_tube && !bounds[HJ_LOWER].values && !bounds[HJ_UPPER].values),
             comm, HJ_ERROR_INPUT,
             "-spacetime does not apply to %s, since tube and bounds need steps in time; leave it out", problem->path);
  PetscCall(HjSolutionCreate(comm, problem, settings, &steady->solution));
  HjGrid grid = steady->solution.grid;
  PetscCall(RequireAnchor(problem, grid));
  if (!settings->is_rehearsal) PetscCall(HjValidateData(problem, grid));
  PetscCall(HjHierarchyCreate(grid, settings->order, problem->num_unknowns, &steady->hierarchy));
  PetscCall(HjNewtonCreate(comm, NULL, (HjNewtonPoll){Poll, steady}, &steady->finest));
  PetscCall(HjNewtonCreate(comm, "coarse_", (HjNewtonPoll){Poll, steady}, &steady->coarser));
  PetscCall(HjSchemeCreateSteady(problem, grid, settings->order, &steady->scheme));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSteadyCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSteady *steady) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(steady));
  (*steady)->problem = problem;
  (*steady)->progress = settings->progress;
  (*steady)->watch = settings->watch;
  (*steady)->track = (HjTrack){.problem = problem, .study = settings->study};
  PetscCall(HjPushStage("Set-up"));
  const PetscErrorCode status = SetUp(comm, settings, *steady);
  PetscCall(PetscLogStagePop());
  if (status) PetscCall(HjSteadyDestroy(steady));
  PetscFunctionReturn(status);
}

PetscErrorCode HjSteadyDestroy(HjSteady *steady) {
  PetscFunctionBeginUser;
  HjSteady self = *steady;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjStrategyDestroy(&self->strategy));
  PetscCall(HjNewtonDestroy(&self->finest));
  PetscCall(HjNewtonDestroy(&self->coarser));
  PetscCall(HjLevelDestroy(&self->level));
  PetscCall(VecDestroy(&self->state));
  PetscCall(HjTrackClear(&self->track));
  PetscCall(HjHierarchyDestroy(&self->hierarchy));
  PetscCall(HjSchemeDestroy(&self->scheme));
  PetscCall(HjSolutionDestroy(&self->solution));
  PetscCall(PetscFree(*steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const HjSolution *HjSteadyGetSolution(HjSteady steady) { return &steady->solution; }
SNES HjSteadyGetSNES(HjSteady steady) { return HjNewtonGetSNES(steady->finest); }

PetscErrorCode HjSteadySetGuess(HjSteady steady, HjGrid grid, Vec values) {
  PetscFunctionBeginUser;
  Vec start;
  PetscCall(VecDuplicate(steady->solution.unknowns, &start));
  PetscCall(HjGridInterpolate(grid, values, 2, steady->solution.grid, start));
  PetscCall(VecDestroy(&values));
  PetscCall(HjGridDestroy(&grid));
  PetscCall(HjHierarchySetStart(&steady->hierarchy, start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintLevel(HjSteady steady, HjIterations iterations, HjOutcome outcome, double seconds) {
  PetscFunctionBeginUser;
  HjGrid grid = steady->level->grid;
  char shape[HJ_MAX_AXES * 16] = "", kinks[64] = "", patches[64] = "";
  for (int a = 0; a < grid->dim; a++) HjAppend(shape, sizeof shape, "%s%d", a ? " x " : "", grid->axes[a].num_nodes);
  HjAppend(kinks, sizeof kinks, ", lower order at kinks (%.2f%% of the nodes)", 100 * outcome.marked_share);
  if (iterations.on_patches) HjAppend(patches, sizeof patches, " (and %d on patches)", iterations.on_patches);
  const char *const remarks[] = {[HJ_QUALITY_NONE] = ", not converged",
                                 [HJ_QUALITY_FIRST_ORDER] = ", converged at first order only",
                                 [HJ_QUALITY_KINKED] = kinks,
                                 [HJ_QUALITY_ROUGH] = kinks,
                                 [HJ_QUALITY_SMOOTH] = ""};
  PetscCall(PetscViewerASCIIPrintf(steady->progress, "  %s: %d Newton and %d Krylov iterations%s, %.3f s%s\n", shape,
                                   iterations.nonlinear, iterations.linear, patches, seconds,
                                   remarks[outcome.quality]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A level that is loaded from a checkpoint is entered already.
static PetscErrorCode SolveLevel(HjSteady steady, HjOutcome *outcome) {
  PetscFunctionBeginUser;
  const double began = MPI_Wtime();
  if (!steady->level) PetscCall(EnterLevel(steady));
  PetscCall(HjStrategyRun(steady->strategy, steady->track.study, outcome));
  steady->solution.is_stopped = outcome->is_stopped;
  steady->solution.has_energy =
      steady->level->cell && !outcome->is_stopped && outcome->quality >= HJ_QUALITY_FIRST_ORDER;
  if (steady->solution.has_energy)
    PetscCall(HjLevelFindEnergy(steady->level, steady->state ? steady->state : steady->solution.unknowns,
                                &steady->solution.energy));
  if (steady->progress && !outcome->is_stopped)
    PetscCall(PrintLevel(steady, HjNewtonGetIterations(GetNewton(steady)), *outcome, MPI_Wtime() - began));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static HjSolvedGrid DescribeSolved(HjSteady steady, HjGrid grid, Vec unknowns, HjOutcome outcome) {
  return (HjSolvedGrid){.grid = grid,
                        .unknowns = unknowns,
                        .has_kinks = outcome.quality != HJ_QUALITY_SMOOTH,
                        .energy = steady->solution.energy,
                        .algebraic_error = outcome.algebraic_error};
}

static PetscErrorCode ReportFailure(HjSteady steady) {
  PetscFunctionBeginUser;
  HjGrid grid = steady->solution.grid;
  SNES snes = HjNewtonGetSNES(steady->finest);
  Vec residual;
  const char *reason;
  double largest;
  char place[HJ_MESSAGE_SIZE / 2];
  PetscCall(SNESGetConvergedReasonString(snes, &reason));
  PetscCall(SNESGetFunction(snes, &residual, NULL, NULL));
  PetscCall(HjLocateLargest(steady->problem, grid, residual, &largest, place, sizeof place));
  SETERRQ(grid->comm, HJ_ERROR_NO_SOLUTION,
          "The solve did not converge (%s), and the residual is %s at %s; check any -snes, -ksp or -pc options, and %s",
          reason, isfinite(largest) ? "largest" : "not finite", place,
          steady->problem->equation == HJ_EQUATION_SECTION
              ? "if characteristics cross or turn back there no section exists, so shrink the box; otherwise try more "
                "points, or a first guess"
              : "check that a path from the data can reach it at this energy, or try more points or a lower -order");
}

static PetscErrorCode CheckSectionInflow(HjSteady steady) {
  PetscFunctionBeginUser;
  const HjSolution *solution = &steady->solution;
  double size;
  PetscCall(VecNorm(solution->unknowns, NORM_2, &size));
  size /= sqrt((double)solution->grid->num_global);
  HjStrayInflow stray;
  PetscCall(HjFindStrayInflow(steady->problem, solution->grid, solution->unknowns,
                              100 * solution->error_estimate / size, &stray));
  if (stray.is_found) PetscCall(HjRefuseInflow(steady->problem, solution->grid, stray.axis, stray.side, stray.place));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode NameExtrapolatedFaces(HjSteady steady) {
  PetscFunctionBeginUser;
  HjGrid grid = steady->solution.grid;
  for (int a = 0; a < grid->dim && steady->problem->has_time; a++)
    for (int side = 0; side < 2; side++) {
      bool enters;
      PetscCall(HjLevelEntersWithoutData(steady->level, a, side, &enters));
      if (enters) PetscCall(HjNameExtrapolatedFace(steady->problem, grid, a, side, steady->progress));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A slow stream may turn back on a coarse grid alone, and the next would never leave that branch. So while grids are
// small enough to start afresh on, a section that enters without data is no guess.
static PetscErrorCode DiscardWrongBranch(HjSteady steady, HjGrid grid, HjQuality *quality) {
  PetscFunctionBeginUser;
  enum { MAX_NODES = 20000 };
  HjStrayInflow stray = {0};
  if (steady->problem->equation == HJ_EQUATION_SECTION && grid->num_global <= MAX_NODES)
    PetscCall(HjFindStrayInflow(steady->problem, grid, steady->state, NAN, &stray));
  if (stray.is_found) *quality = HJ_QUALITY_NONE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveCoarserLevels(HjSteady steady) {
  PetscFunctionBeginUser;
  HjGrid finest = steady->solution.grid;
  HjHierarchy *hierarchy = &steady->hierarchy;

  bool is_system_valid = steady->scheme.march; // A march checks it.
  while (hierarchy->guess.depth > 0) {
    HjGrid grid = hierarchy->grids[hierarchy->guess.depth];
    HjOutcome outcome;
    PetscCall(SolveLevel(steady, &outcome));
    if (steady->solution.is_stopped) break;
    PetscCall(LeaveLevel(steady));
    PetscCall(DiscardWrongBranch(steady, grid, &outcome.quality));
    const HjSolvedGrid solved = DescribeSolved(steady, grid, steady->state, outcome);
    PetscCall(HjTrackAdd(&steady->track, outcome.quality >= HJ_QUALITY_KINKED ? &solved : NULL));
    if (outcome.is_faint) outcome.quality = HJ_QUALITY_SMOOTH;
    // A march is a better start for the first-order scheme than any guess.
    const bool is_guess = !steady->scheme.march || (outcome.quality >= HJ_QUALITY_ROUGH && steady->scheme.order > 1);
    PetscCall(HjHierarchyAdvance(hierarchy, steady->state, is_guess ? outcome.quality : HJ_QUALITY_NONE));
    PetscCall(VecDestroy(&steady->state));
    // A coarse grid may fail where a finer one succeeds, unless a formula is to blame.
    if (outcome.quality != HJ_QUALITY_NONE || is_system_valid) continue;
    PetscCall(HjValidateFormulas(steady->problem, finest, NAN));
    is_system_valid = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveFinestLevel(HjSteady steady) {
  PetscFunctionBeginUser;
  HjSolution *solution = &steady->solution;
  HjOutcome outcome;
  PetscCall(SolveLevel(steady, &outcome));
  solution->nonlinear_iterations = HjNewtonGetIterations(steady->finest).nonlinear;
  solution->linear_iterations = HjNewtonGetIterations(steady->finest).linear;
  if (solution->is_stopped) PetscFunctionReturn(PETSC_SUCCESS);
  if (outcome.quality < HJ_QUALITY_KINKED) {
    PetscCall(HjValidateFormulas(steady->problem, solution->grid, NAN));
    PetscCall(ReportFailure(steady));
  }
  const HjSolvedGrid solved = DescribeSolved(steady, solution->grid, solution->unknowns, outcome);
  PetscCall(HjTrackFinish(&steady->track, &solved, solution));
  PetscCall(steady->problem->equation == HJ_EQUATION_SECTION ? CheckSectionInflow(steady)
                                                             : NameExtrapolatedFaces(steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RunStage(HjSteady steady, const char *name, PetscErrorCode (*work)(HjSteady)) {
  PetscFunctionBeginUser;
  steady->began = MPI_Wtime();
  PetscCall(HjPushStage(name));
  const PetscErrorCode status = work(steady);
  CountTime(steady);
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(status);
}

PetscErrorCode HjSteadySolve(HjSteady steady) {
  PetscFunctionBeginUser;
  bool is_restored;
  PetscCall(HjWatchRestore(steady->watch, Archive, steady, &is_restored));
  PetscCall(RunStage(steady, "Coarser grids", SolveCoarserLevels));
  if (!steady->solution.is_stopped) PetscCall(RunStage(steady, "Finest grid", SolveFinestLevel));
  PetscCall(LeaveLevel(steady));
  if (steady->solution.is_stopped || steady->track.study) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjSolutionCompareExact(steady->problem, NAN, &steady->solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
