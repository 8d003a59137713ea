#include "analysis/geometry/refinement.h"

#include <math.h>

#include "base/allocate.h"
#include "base/guard.h"
#include "formula/calculus.h"
#include "solve/capacity.h"

enum {
  CHEAP_NODES = 20000, // Up to this size the file's grid is reached even if the question is settled.
  MOST_NODES = 300000, // Of a grid that nobody has asked for.
  MOST_CELLS = 16384,  // The same along one axis.
  ITERATIONS = 400,
  LEAFWISE_WORK = 10000000, // Nodes times iterations.
};

// The share of the initial residual below which only the iteration's own error is left.
#define SOLVED 1e-8

/// Grids that differ from the file's by the powers of one ratio, along all axes that are not thin.
typedef struct {
  const HjDomain *domain;
  bool is_thin[HJ_MAX_AXES];
  double ratio;
  int first, last; ///< Powers.
  bool is_exact;   ///< All axes are thin, which leaves no error of the grid.
  bool has_loops;  ///< That cannot be drawn together, unlike those on a sphere.
} Ladder;

// Conditions that do not depend on a coordinate have a best u that is constant along it if it is periodic, and linear
// if they fix the whole gradient.
static Ladder PlanLadder(const HjDomain *domain, const HjGradientRows *rows, bool fixes_gradient) {
  Ladder ladder = {.domain = domain};
  int num_thick = 0, fewest = INT_MAX, most = 0;
  for (int d = 0; d < domain->dim; d++) {
    const HjAxis *axis = &domain->axes[d];
    bool is_thin = axis->is_periodic || (fixes_gradient && HjAxisHasFaces(axis) && !HjAxisIsStretched(axis));
    for (int k = 0; k < rows->num_rows * (domain->dim + 1) && is_thin; k++)
      is_thin = !HjDependsOn(rows->graph, rows->rows[k], 1, &rows->variables[d]);
    ladder.is_thin[d] = is_thin;
    ladder.has_loops |= axis->is_periodic && !HjAxesIsTurned(domain->dim, domain->axes, d);
    num_thick += !is_thin;
    if (!is_thin) fewest = PetscMin(fewest, HjAxisCountCells(axis));
    if (!is_thin) most = PetscMax(most, HjAxisCountCells(axis));
  }
  ladder.ratio = num_thick <= 3 ? 2 : sqrt(2);
  if (num_thick) ladder.first = (int)ceil(log((double)HJ_FEWEST_CELLS / fewest) / log(ladder.ratio) - 1e-9);
  if (num_thick) ladder.last = (int)floor(log((double)MOST_CELLS / most) / log(ladder.ratio) + 1e-9);
  ladder.is_exact = !num_thick;
  return ladder;
}

// Returns the number of nodes.
static double GetRung(const Ladder *ladder, int power, HjAxis axes[]) {
  const HjDomain *domain = ladder->domain;
  double num_nodes = 1;
  for (int d = 0; d < domain->dim; d++) {
    const double step = 1 + HjAxesIsTurned(domain->dim, domain->axes, d);
    const double cells = step * round(HjAxisCountCells(&domain->axes[d]) * pow(ladder->ratio, power) / step);
    axes[d] = HjAxisWithCells(&domain->axes[d], ladder->is_thin[d] ? HJ_THIN_CELLS : (int)fmin(cells, INT_MAX - 1));
    num_nodes *= axes[d].num_nodes;
  }
  return num_nodes;
}

static HjFitLimits GetLimits(const HjExistence *existence, double num_nodes) {
  HjFitLimits limits = {.iterations = ITERATIONS};
  if (existence->ground == HJ_BY_CONTRADICTION) {
    // Only the residual matters, whose error is the square of that of the rows.
    if (existence->num_fits) limits.resolution = 2e-4 * HjExistenceGetFit(existence).residual;
  } else if (!existence->fixes_gradient) {
    // The problem is not elliptic, so that only small grids can be solved.
    limits.iterations = (int)PetscClipInterval(LEAFWISE_WORK / num_nodes, ITERATIONS, 25 * ITERATIONS);
  }
  return limits;
}

static PetscErrorCode AddFit(const HjDomain *domain, const HjAxis axes[], double num_nodes, const HjGradientRows *rows,
                             HjExistence *existence) {
  PetscFunctionBeginUser;
  HjShortage shortage = {0};
  PetscCall(HjRequireMemory(domain->comm));
  PetscCall(HjExistenceDestroy(existence));
  bool fits = 2 * domain->dim * num_nodes < (double)PETSC_INT_MAX;
  if (fits) PetscCall(HjGridCreate(domain->comm, domain->dim, axes, &existence->grid));
  if (fits) PetscCall(HjFindShortage(domain->comm, HjFitEstimateBytes(existence->grid), &shortage));
  int is_short = !fits || shortage.limit;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_short, 1, MPI_INT, MPI_MAX, domain->comm));
  PetscCheck(!is_short, domain->comm, HJ_ERROR_INPUT,
             "least squares on %.3g nodes exceed the memory or PETSc's indices; give fewer -points", num_nodes);
  PetscCall(HjGridCreateVector(existence->grid, 1, &existence->potential));
  for (int d = 0; d < domain->dim; d++) existence->fits[existence->num_fits].points[d] = axes[d].num_nodes;
  const HjFitLimits limits = GetLimits(existence, num_nodes);
  PetscCall(
      HjFitPotential(existence->grid, rows, limits, existence->potential, &existence->fits[existence->num_fits++].fit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double HjExistenceGetOrder(const HjExistence *existence, int k) {
  if (k < 1) return NAN;
  double ratio = 1;
  for (int d = 0; d < existence->grid->dim; d++) {
    const int extra = HjAxisHasFaces(&existence->grid->axes[d]);
    ratio = fmax(ratio, (double)(existence->fits[k].points[d] - extra) / (existence->fits[k - 1].points[d] - extra));
  }
  return log(existence->fits[k - 1].fit.residual / existence->fits[k].fit.residual) / log(ratio);
}

// By what share of itself the residual changed on the way to grid `k`; NaN if that is not known.
static double GetChange(const HjExistence *existence, int k) {
  if (k < 1 || !existence->fits[k].fit.has_converged) return NAN;
  return fabs(existence->fits[k - 1].fit.residual / existence->fits[k].fit.residual - 1);
}

bool HjExistenceIsUnbounded(const HjExistence *existence) {
  const int k = existence->num_fits - 1;
  if (k < 1 || !existence->fixes_gradient) return false;
  const double spread = existence->fits[k].fit.spread;
  return !(fabs(spread - existence->fits[k - 1].fit.spread) <= 0.05 + 1e-3 * spread);
}

// The residual as a share of that of u = 0.
static double GetShare(const HjExistence *existence, int k) {
  return existence->fits[k].fit.residual / existence->fits[k].fit.initial;
}

// A residual that falls fast to a small share says yes. Less will do where there are solutions near each point, but
// only at the last grid, since a slow fall may yet end on a low floor. Without loops it cannot.
static bool Vanishes(const HjExistence *existence, const Ladder *ladder, bool is_last) {
  const int k = existence->num_fits - 1;
  const double share = GetShare(existence, k), order = HjExistenceGetOrder(existence, k);
  // What the points leave in doubt lies far below what a grid resolves.
  if (existence->local.defect > HJ_SURELY_ZERO) return false;
  if (share <= SOLVED || (order >= 2.5 && share <= 1e-5)) return true;
  if (existence->local.verdict != HJ_YES) return false;
  if (existence->fixes_gradient)
    return is_last && (ladder->has_loops ? order >= 2.5 && share <= 1e-3 : order >= 0.4 && share <= 0.2);
  // Along leaves the iteration's own error grows with the grid, so the grid before may be the better one.
  const bool is_small = fmin(share, GetShare(existence, k - 1)) <= 1e-5;
  return share <= 1e-3 && (order >= 2.5 || (is_small && fabs(order) >= 0.3));
}

// A residual that stands still says no, unless Poincare's lemma rules that out.
static HjVerdict Judge(const HjExistence *existence, const Ladder *ladder, bool is_last) {
  const int k = existence->num_fits - 1;
  if (ladder->is_exact && existence->fits[k].fit.has_converged) {
    if (GetShare(existence, k) <= SOLVED) return HJ_YES;
    return GetShare(existence, k) >= 100 * SOLVED ? HJ_NO : HJ_UNDECIDED;
  }
  if (k < 1 || HjExistenceIsUnbounded(existence)) return HJ_UNDECIDED;
  if (Vanishes(existence, ladder, is_last)) return HJ_YES;
  if (existence->fixes_gradient && !ladder->has_loops) return HJ_UNDECIDED;
  return GetChange(existence, k) <= 0.01 && GetChange(existence, k - 1) <= 0.05 ? HJ_NO : HJ_UNDECIDED;
}

// Whether a verdict is worth no finer grid. Coarse grids may take a short wave for a constant, or a low floor for
// zero, so one that rests on them alone is tried on all that are cheap.
static bool IsSettled(const HjExistence *existence, const Ladder *ladder, int power, bool is_cheap, double tolerance) {
  const int k = existence->num_fits - 1;
  if (existence->ground == HJ_BY_CONTRADICTION) return power >= 0 || GetChange(existence, k) <= tolerance;
  if (existence->verdict == HJ_NO) return power >= 0 && !is_cheap;
  const bool may_have_floor = (ladder->has_loops || !existence->fixes_gradient) && GetShare(existence, k) > SOLVED;
  return existence->verdict == HJ_YES && !(is_cheap && may_have_floor);
}

static PetscErrorCode Refine(const HjDomain *domain, HjGradientRows *rows, bool has_consequences, double tolerance,
                             HjExistence *existence) {
  PetscFunctionBeginUser;
  const Ladder ladder = PlanLadder(domain, rows, existence->fixes_gradient);
  // With loops the residual may have a limit, which is that of the given conditions only in their own weights.
  rows->is_decoupled = existence->fixes_gradient && (has_consequences || !ladder.has_loops);
  const bool is_open = existence->ground != HJ_BY_CONTRADICTION;
  const double most = is_open ? MOST_NODES : CHEAP_NODES;
  HjAxis axes[HJ_MAX_AXES] = {0};
  const bool is_wanted = domain->is_asked_for || (domain->is_stored && is_open);
  if (GetRung(&ladder, ladder.first, axes) > most && !is_wanted) PetscFunctionReturn(PETSC_SUCCESS);
  for (int power = ladder.first, k = 0; k < HJ_MAX_FITS; power++, k++) {
    const double next_nodes = GetRung(&ladder, power + 1, axes), num_nodes = GetRung(&ladder, power, axes);
    PetscCall(AddFit(domain, axes, num_nodes, rows, existence));
    // Once the iteration falls short, a finer grid tells no more.
    const bool is_stuck = k > 0 && !existence->fits[k].fit.has_converged;
    const bool is_last = next_nodes > most || power >= ladder.last || is_stuck;
    if (is_open && !(is_stuck && existence->verdict != HJ_UNDECIDED)) {
      existence->ground = HJ_BY_REFINEMENT;
      existence->verdict = Judge(existence, &ladder, is_last);
    }
    if (ladder.is_exact) break;
    const bool is_no = existence->verdict == HJ_NO, is_cheap = next_nodes <= CHEAP_NODES && !is_stuck;
    if (power < 0 && (domain->is_asked_for || (!is_no && (domain->is_stored || is_cheap)))) continue;
    if (is_last || IsSettled(existence, &ladder, power, is_cheap, tolerance)) break;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// What no gradient can lessen, as a root mean square over the trial's points.
static double MeasurePointwise(const HjTrial *trial, const HjConditions *conditions) {
  const size_t width = trial->dim + 2, count = conditions->count * width;
  HjSampled *sampled = HjConditionsSample(trial, conditions->count, conditions->items);
  double sum = 0, *rows = HjAllocate(count, sizeof *rows);
  int num_finite = 0, rank;
  for (int k = 0; k < HJ_TRIAL_POINTS && rows; k++) {
    for (size_t i = 0; i < count; i++) rows[i] = sampled[i].values[k];
    const double remainder = HjRotateRows(conditions->count, trial->dim + 1, rows, &rank);
    if (!isfinite(remainder)) continue;
    sum += remainder * remainder;
    num_finite++;
  }
  free(rows);
  free(sampled);
  return sqrt(sum / num_finite);
}

static bool HasLoops(HjProblem problem) {
  for (int i = 0; i < problem->num_coordinates; i++)
    if (problem->coordinates[i].is_periodic) return true;
  return false;
}

PetscErrorCode HjDecideExistence(HjGeometry *geometry, const HjDomain *domain, const HjConditions *conditions,
                                 double tolerance, HjExistence *existence) {
  PetscFunctionBeginUser;
  HjTrial *trial = &geometry->trial;
  *existence = (HjExistence){.verdict = HJ_YES, .ground = HJ_BY_ZERO, .local = HjConditionsHold(trial, conditions)};
  if (existence->local.verdict == HJ_YES) PetscFunctionReturn(PETSC_SUCCESS);

  // The consequences leave a solution as it is, and make the least-squares problem elliptic where they fix the
  // gradient.
  HjConditions all = {0};
  for (int k = 0; k < conditions->count; k++) HjConditionsAdd(trial, HJ_ONE, &conditions->items[k], &all);
  const HjFlag flag = HjFlagGrow(trial, conditions, &all);
  existence->local = flag.is_solvable;
  existence->needs_commutators = flag.needs_commutators;
  existence->verdict = flag.is_solvable.verdict;
  existence->ground = existence->verdict == HJ_NO ? HJ_BY_CONTRADICTION : HJ_BY_FROBENIUS;
  const bool is_solvable = existence->verdict == HJ_YES;
  if (is_solvable && HasLoops(geometry->problem)) existence->verdict = HJ_UNDECIDED;

  PetscErrorCode status = PETSC_SUCCESS;
  if (domain->dim) {
    HjGradientRows rows = HjDomainGetRows(domain, trial, is_solvable ? &all : conditions);
    existence->fixes_gradient = is_solvable && HjFlagGetRank(&flag) == domain->dim;
    status = Refine(domain, &rows, flag.num_layers > 1, tolerance, existence);
    free((void *)rows.rows);
  }
  free(all.items);
  if (!existence->num_fits) existence->pointwise = MeasurePointwise(trial, conditions);
  PetscFunctionReturn(status);
}

PetscErrorCode HjExistenceDestroy(HjExistence *existence) {
  PetscFunctionBeginUser;
  PetscCall(VecDestroy(&existence->potential));
  PetscCall(HjGridDestroy(&existence->grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjFit HjExistenceGetFit(const HjExistence *existence) {
  if (existence->num_fits) return existence->fits[existence->num_fits - 1].fit;
  return (HjFit){.initial = NAN,
                 .pointwise = existence->pointwise,
                 .residual = existence->needs_commutators ? NAN : existence->pointwise};
}
