#include "solvers/solution.h"

#include "domain/domain.h"
#include "solvers/sample.h"

// The share of the way to a caustic that is solved. Slopes are then about ten times what they were at the start.
#define SAFE_SHARE 0.9

// A caustic within this share of the time range is there from the start.
#define AT_ONCE 1e-9

static int CountFewestNodes(int order) { return PetscMax(order + 1, HJ_HALO_WIDTH); }

static PetscErrorCode CheckSettings(MPI_Comm comm, HjProblem problem, const HjSettings *settings) {
  PetscFunctionBeginUser;
  const int order = settings->order, n = problem->num_coordinates;
  PetscCheck(order == 1 || order == 3 || order == 5, comm, HJ_ERROR_INPUT, "-order must be 1, 3 or 5, not %d", order);
  PetscCheck(n >= 1 && n <= HJ_MAX_COORDINATES, comm, HJ_ERROR_INPUT,
             "%s: the problem has %d coordinates, but a grid needs 1 to %d",
             HjProblemLocate(problem, n ? problem->coordinates[HJ_MAX_COORDINATES].line : problem->system_line), n,
             HJ_MAX_COORDINATES);
  PetscCheck(problem->has_time || !settings->is_spacetime, comm, HJ_ERROR_INPUT,
             "-spacetime does not apply to %s, which has no time; leave it out", problem->path);
  PetscCheck(HjSettingsAreStepped(problem, settings) || !settings->snapshots, comm, HJ_ERROR_INPUT,
             "-snapshots does not apply to %s, %s; leave it out", problem->path,
             problem->has_time ? "since -spacetime stores every time node" : "which has no time");
  PetscCheck(settings->snapshots >= 0 && settings->snapshots < INT_MAX, comm, HJ_ERROR_INPUT,
             "-snapshots must be 1 to %d, not %d", INT_MAX - 1, settings->snapshots);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetPoints(MPI_Comm comm, HjProblem problem, const HjCoordinate *coordinate, int points, int order,
                                HjAxis *axis) {
  PetscFunctionBeginUser;
  const char *option = coordinate == &problem->time ? "-time_points" : "-points";
  axis->num_nodes = points ? points : coordinate->num_points;
  const int fewest = CountFewestNodes(order);
  PetscCheck(axis->num_nodes, comm, HJ_ERROR_INPUT, "%s: %s has no number of points; add points: N to it, or use %s N",
             HjProblemLocate(problem, coordinate->line), coordinate->name, option);
  PetscCheck(axis->num_nodes >= fewest, comm, HJ_ERROR_INPUT,
             "%s%s%s has too few points: %d, where order %d needs at least %d; raise its points in %s, or use %s",
             points ? "" : HjProblemLocate(problem, coordinate->line), points ? "" : ": ", coordinate->name,
             axis->num_nodes, order, fewest, problem->path, option);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// At a pole of Euler's angles the fast direction is a diagonal of the grid. Upwinding axis by axis then smears a kink
// over all of the first rings, however fine they are; and every first arrival on SO(3) has a kink at the poles.
static PetscErrorCode RefuseKinksInEulerAngles(MPI_Comm comm, HjProblem problem, int order, const HjAxis axes[]) {
  PetscFunctionBeginUser;
  const int polar = HjProblemFindEulerAngle(problem, axes);
  if (polar < 0 || problem->equation != HJ_EQUATION_SCALAR) PetscFunctionReturn(PETSC_SUCCESS);
  const HjCoordinate *coordinate = &problem->coordinates[polar];
  PetscCheck(order > 1, comm, HJ_ERROR_INPUT,
             "-order 1 does not converge for a scalar problem at the poles of %s, where two other angles jump; use "
             "-order 3 or 5",
             coordinate->name);
  PetscCheck(
      problem->has_time || !(problem->scalar.num_sources || problem->scalar.solves_energy), comm, HJ_ERROR_INPUT,
      "%s: this steady problem has kinks at the poles of %s, where two other angles jump, and would not converge "
      "there; follow its front in time, or end the range of %s short of the poles and remove 'poles'",
      HjProblemLocate(problem, coordinate->line), coordinate->name, coordinate->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WarnOfEulerAngles(HjProblem problem, const HjAxis axes[], PetscViewer progress) {
  PetscFunctionBeginUser;
  const int polar = HjProblemFindEulerAngle(problem, axes);
  if (progress && polar >= 0 && problem->equation == HJ_EQUATION_SCALAR)
    PetscCall(PetscViewerASCIIPrintf(
        progress,
        "Two angles jump at the poles of %s; if S has a kink there, its error falls only slowly with the spacing\n",
        problem->coordinates[polar].name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSettingsGetAxes(MPI_Comm comm, HjProblem problem, const HjSettings *settings, int *dim,
                                 HjAxis axes[]) {
  PetscFunctionBeginUser;
  PetscCall(CheckSettings(comm, problem, settings));
  *dim = settings->is_spacetime + problem->num_coordinates;
  if (settings->is_spacetime) {
    *axes = (HjAxis){.lower = problem->time.lower, .upper = problem->time.upper};
    PetscCall(SetPoints(comm, problem, &problem->time, settings->time_points, settings->order, axes++));
  }
  HjProblemGetAxes(problem, axes);
  for (int i = 0; i < problem->num_coordinates; i++)
    PetscCall(SetPoints(comm, problem, &problem->coordinates[i], settings->points[i], settings->order, &axes[i]));
  PetscCall(HjValidatePoles(comm, problem, axes));
  PetscCall(RefuseKinksInEulerAngles(comm, problem, settings->order, axes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Move one end of an axis to the last node that lies safely short of `limit`. If that leaves too few, space them anew.
static void Shorten(HjAxis *axis, HjSide side, double limit, int fewest) {
  const int last = axis->num_nodes - 1;
  const double kept = side == HJ_UPPER ? axis->lower : axis->upper;
  const double place = HjAxisLocate(axis, kept + SAFE_SHARE * (limit - kept));
  const double reach = side == HJ_UPPER ? place : last - place,
               cells = floor(reach) + 1 < fewest ? reach : floor(reach);
  const int num_nodes = PetscMax((int)reach + 1, fewest);
  *axis =
      side == HJ_UPPER ? HjAxisGetPart(axis, 0, cells, num_nodes) : HjAxisGetPart(axis, last - cells, last, num_nodes);
}

// Look for a caustic, and shorten the grid's `axes` or the times to what is valid.
static PetscErrorCode AvoidCaustic(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjAxis axes[],
                                   HjSolution *solution) {
  PetscFunctionBeginUser;
  const HjCaustic *caustic = &solution->caustic;
  const double began = MPI_Wtime();
  PetscCall(HjFindCaustic(comm, problem, settings->is_spacetime ? axes + 1 : axes, &solution->caustic));
  solution->solve_seconds += MPI_Wtime() - began;
  if (!caustic->is_found) PetscFunctionReturn(PETSC_SUCCESS);

  const int fewest = HjSettingsAreStepped(problem, settings) ? 2 : CountFewestNodes(settings->order);
  if (problem->has_time) {
    HjAxis *times = settings->is_spacetime ? &axes[0] : &solution->times;
    solution->is_empty = (caustic->time - times->lower) / (times->upper - times->lower) < AT_ONCE;
    if (!solution->is_empty) Shorten(times, HJ_UPPER, caustic->time, fewest);
  } else if (caustic->valid.axis >= 0) {
    HjAxis *axis = &axes[caustic->valid.axis];
    const int kept = caustic->valid.side == HJ_UPPER ? 0 : axis->num_nodes - 1;
    solution->is_empty = fabs(HjAxisLocate(axis, caustic->valid.limit) - kept) < 1;
    if (!solution->is_empty) Shorten(axis, caustic->valid.side, caustic->valid.limit, fewest);
  } else solution->is_empty = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolutionCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSolution *solution) {
  PetscFunctionBeginUser;
  *solution = (HjSolution){.order = settings->order, .error_estimate = NAN, .error_linf = NAN};
  HjAxis axes[HJ_MAX_AXES];
  int dim;
  PetscCall(HjSettingsGetAxes(comm, problem, settings, &dim, axes));
  PetscCall(WarnOfEulerAngles(problem, axes + settings->is_spacetime, settings->progress));
  if (HjSettingsAreStepped(problem, settings))
    solution->times = (HjAxis){
        .lower = problem->time.lower, .upper = problem->time.upper, .num_nodes = PetscMax(settings->snapshots, 1) + 1};
  // Of a grid, a kernel knows only whether its rows hold a whole vector.
  for (int a = 0; a < dim && settings->is_rehearsal; a++) axes[a].num_nodes = PetscMin(axes[a].num_nodes, HJ_MIN_ROW);

  if (problem->equation == HJ_EQUATION_SECTION && !settings->is_rehearsal)
    PetscCall(AvoidCaustic(comm, problem, settings, axes, solution));
  PetscCall(HjGridCreate(comm, dim, axes, &solution->grid));
  PetscCall(HjGridCreateVector(solution->grid, problem->num_unknowns, &solution->unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolutionDestroy(HjSolution *solution) {
  PetscFunctionBeginUser;
  PetscCall(VecDestroy(&solution->unknowns));
  PetscCall(HjGridDestroy(&solution->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSolutionCompareExact(HjProblem problem, double time, HjSolution *solution) {
  PetscFunctionBeginUser;
  if (!problem->exact.values) PetscFunctionReturn(PETSC_SUCCESS);
  HjGrid grid = solution->grid;
  Vec error;
  double *values, greatest = NAN;
  PetscCall(VecDuplicate(solution->unknowns, &error));
  PetscCall(VecGetArrayWrite(error, &values));
  PetscCall(HjSampleData(problem, grid, &problem->exact, time, values));
  const PetscErrorCode status = HjRequireFinite(problem, grid, &grid->block, problem->num_unknowns, values,
                                                "the exact solution", problem->exact.line);
  PetscCall(VecRestoreArrayWrite(error, &values));
  PetscCall(VecAXPY(error, -1, solution->unknowns));
  if (!status) PetscCall(VecNorm(error, NORM_INFINITY, &greatest));
  PetscCall(VecDestroy(&error));
  solution->error_linf = fmax(solution->error_linf, greatest);
  PetscFunctionReturn(status);
}
