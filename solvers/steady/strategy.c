#include "solvers/steady/strategy.h"

#include "base/guard.h"
#include "formula/calculus.h"
#include "problem/traits.h"
#include "solvers/boundary.h"
#include "solvers/steady/arrival.h"
#include "solvers/steady/defect.h"
#include "solvers/steady/kinks.h"

// The error of a smooth guess is 31 times that of the level's solution at order 5. This leaves a twentieth of the
// latter.
#define REDUCTION 1.5e-3
// On longer axes than this the preconditioned residual shows ever less of a ridge along the flow, so ask for more.
#define REDUCTION_NODES 128
// What a coarser level leaves is rough, and a finer one would remove it slowly, so each does this much better.
#define TIGHTENING 16
#define FIRST_ORDER_PRECISION 1e-8
#define LINEAR_PRECISION 1e-10 // At first order, where it costs a linear section next to nothing.
#define CORRECTION_PRECISION 1e-8
// While marks may still change, a round need only show what the latest have done.
#define ROUND_REDUCTION 1e-3
#define FAIR_KINKED 0.1 // Over the square of the number of nodes along an axis.

#define FAINT_SHARE 1e-3
#define PATCHWORK_SHARE 0.25
#define FEW_MORE_MARKS 0.1
#define FAIR_SMOOTH 1e-8

// The longest step, in multiples of the state's size. A nonlinear section must keep the direction of its flow, whereas
// Newton's method for a convex monotone scheme is policy iteration, and converges from anywhere.
#define SHORT_TRUST 0.25
#define LONG_TRUST 4.0
#define KINK_TRUST 8.0 // Over the number of nodes along an axis.

enum {
  NEAR_ITERATIONS = 16,
  MIN_FAR_ITERATIONS = 40,
  MAX_FAR_ITERATIONS = 400,
  NUM_COLD_STARTS = 2,
  ROUGH_ITERATIONS = 6,
  MAX_ROUNDS = 10,
  NUM_CORRECTIONS = 4,
  MAX_RAISING_ITERATIONS = 64
};

// The kinds of Newton solve. Checkpoints hold these numbers.
enum { FROM_GUESS = 0, FIRST_ORDER = 1, RAISED_ORDER = 2, CORRECTED = 3, DONE };

struct HjStrategy_ {
  HjLevel level;
  HjNewton newton;
  const HjGuess *guess;
  HjKinks kinks;     // NULL for a section, and at first order.
  HjArrival arrival; // NULL unless the scheme marches.
  Vec state;
  Vec marched; // The result of the march, which may be `state` itself.
  HjQuality quality;
  bool is_loaded, is_strict, is_linear_section;
  bool is_monotone; // The first-order solution stands, as in a rough medium.

  int phase;
  int round; // Within the phase. At first order, round 0 starts from the march or the guess, and the others from the
             // data.
  int retreats;
  bool is_polishing;  // The marks stand, and a loose solve is carried on to the full precision.
  Vec settled;        // While the order is raised: the last state that converged, from which each round starts.
  Vec defect;         // While the first-order scheme is corrected.
  double last_change; // By the latest correction.
  double precision;   // What the solve from a smooth guess reached, if faint kinks are all that is left; or 0.
};

static bool IsLinearSection(HjProblem problem) {
  if (problem->equation != HJ_EQUATION_SECTION) return false;
  for (int i = 0; i < problem->num_coordinates; i++)
    if (HjProblemUsesUnknowns(problem, problem->section.flow[i])) return false;
  for (int b = 0; b < problem->num_unknowns; b++)
    for (int c = 0; c < problem->num_unknowns; c++) {
      const HjFormula coupling = HjDerivative(problem->graph, problem->section.force[b], problem->unknowns[c].formula);
      if (HjProblemUsesUnknowns(problem, coupling)) return false;
    }
  return true;
}

PetscErrorCode HjStrategyCreate(HjLevel level, HjNewton newton, const HjGuess *guess, Vec state, HjStrategy *strategy) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(strategy));
  **strategy = (struct HjStrategy_){.level = level,
                                    .newton = newton,
                                    .guess = guess,
                                    .state = state,
                                    .phase = guess->quality >= HJ_QUALITY_ROUGH ? FROM_GUESS : FIRST_ORDER,
                                    .round = guess->values || level->scheme->march ? 0 : 1};
  (*strategy)->is_linear_section = IsLinearSection(level->scheme->problem);
  PetscCall(HjRequireMemory(level->grid->comm));
  if (level->scheme->march) PetscCall(HjArrivalCreate(level, &(*strategy)->arrival));
  if (level->scheme->problem->equation == HJ_EQUATION_SCALAR && level->scheme->order > 1)
    PetscCall(HjKinksCreate(level, &(*strategy)->kinks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStrategyDestroy(HjStrategy *strategy) {
  PetscFunctionBeginUser;
  if (!*strategy) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjKinksDestroy(&(*strategy)->kinks));
  PetscCall(HjArrivalDestroy(&(*strategy)->arrival));
  PetscCall(VecDestroy(&(*strategy)->marched));
  PetscCall(VecDestroy(&(*strategy)->settled));
  PetscCall(VecDestroy(&(*strategy)->defect));
  PetscCall(PetscFree(*strategy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStrategyArchive(HjStrategy strategy, HjArchive archive) {
  PetscFunctionBeginUser;
  strategy->is_loaded = HjArchiveIsLoading(archive);
  PetscCall(HjArchiveInteger(archive, "phase", &strategy->phase));
  PetscCall(HjArchiveInteger(archive, "round", &strategy->round));
  PetscCall(HjArchiveInteger(archive, "retreats", &strategy->retreats));
  PetscCall(HjArchiveVector(archive, "state", strategy->level->grid, strategy->state));
  if (strategy->phase >= RAISED_ORDER) {
    if (strategy->is_loaded) PetscCall(VecDuplicate(strategy->state, &strategy->settled));
    PetscCall(HjArchiveVector(archive, "settled", strategy->level->grid, strategy->settled));
  }
  if (strategy->phase == CORRECTED) PetscCall(HjArchiveNumbers(archive, "last_change", 1, &strategy->last_change));
  if (strategy->phase >= RAISED_ORDER) PetscCall(HjArchiveNumbers(archive, "precision", 1, &strategy->precision));
  bool has_flag = strategy->is_polishing;
  HjArchiveAskFor(archive, "is_polishing", &has_flag);
  if (has_flag) PetscCall(HjArchiveFlag(archive, "is_polishing", &strategy->is_polishing));
  if (strategy->kinks) PetscCall(HjKinksArchive(strategy->kinks, archive));
  PetscCall(HjNewtonArchive(strategy->newton, archive));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasKinks(HjStrategy strategy) { return strategy->kinks && HjKinksGetShare(strategy->kinks) > 0; }

// The first-order solution has its kinks slightly out of place, and its slopes at inflow are too crude for the fifth
// order. So the first round is of third order at most, and its marks are not kept.
static bool IsProvisional(HjStrategy strategy) { return strategy->phase == RAISED_ORDER && strategy->round == 0; }

static bool IsMending(HjStrategy strategy) { return strategy->precision > 0; }

static bool IsSmeared(HjStrategy strategy) { return strategy->arrival && HjArrivalIsSmeared(strategy->arrival); }

static int GetOrder(HjStrategy strategy) {
  if (strategy->phase == FIRST_ORDER || strategy->phase == CORRECTED) return 1;
  return IsProvisional(strategy) ? 3 : 5;
}

// Without a smooth guess nothing measures the level's error, so aim below any that is likely: as near round-off as a
// grid of this size can afford, or with kinks, below a third-order error.
static double GetPrecision(HjStrategy strategy) {
  HjGrid grid = strategy->level->grid;
  const double precision = HasKinks(strategy) ? fmin(1e-7, 4e-3 * pow(HjGridGetLongestAxis(grid), -3))
                                              : fmin(1e-9, 1e-15 * (double)grid->num_global);
  // Marks are read from a provisional state, so its error could tell a first arrival from its mirror image.
  return fmax(precision, 1e-12) * (!IsProvisional(strategy) ? 1 : strategy->arrival ? 10 : 1000);
}

static bool IsLoose(HjStrategy strategy) {
  return HasKinks(strategy) && !IsProvisional(strategy) && !strategy->is_polishing && !strategy->arrival &&
         HjNewtonIsAutomatic(strategy->newton);
}

static HjNewtonGoal GetGoal(HjStrategy strategy) {
  HjGrid grid = strategy->level->grid;
  const int depth = strategy->guess->depth, num_nodes = HjGridGetLongestAxis(grid);
  const bool is_scalar = strategy->level->scheme->problem->equation == HJ_EQUATION_SCALAR;
  HjNewtonGoal goal = {.trust = is_scalar || strategy->is_linear_section ? LONG_TRUST : SHORT_TRUST,
                       .max_iterations = NEAR_ITERATIONS};
  if (strategy->phase == FROM_GUESS && strategy->guess->quality == HJ_QUALITY_ROUGH)
    goal.max_iterations = ROUGH_ITERATIONS;
  if (strategy->phase == FROM_GUESS)
    goal.reduction =
        REDUCTION * fmin(1, sqrt(REDUCTION_NODES / ldexp(num_nodes, depth))) / pow(TIGHTENING, PetscMin(depth, 2));
  else if (strategy->phase == CORRECTED) {
    goal.precision = CORRECTION_PRECISION;
    goal.max_iterations = MIN_FAR_ITERATIONS;
    goal.trust = fmin(goal.trust, 4 * KINK_TRUST / num_nodes);
  } else if (strategy->phase == FIRST_ORDER) {
    // Iterations far from the solution are many, but cheap on the small grids where they are needed.
    goal.max_iterations = (int)PetscClipInterval(4000000 / grid->num_global, MIN_FAR_ITERATIONS, MAX_FAR_ITERATIONS);
    goal.precision = strategy->is_linear_section ? LINEAR_PRECISION : FIRST_ORDER_PRECISION;
    goal.is_solved = strategy->round == 0 && strategy->level->scheme->march == HJ_MARCH_EIKONAL;
    // A guess is off by a few nodes' worth, and a pit in it would rise by the whole trust radius.
    if (strategy->round == 0 && strategy->level->scheme->march != HJ_MARCH_DISTANCE)
      goal.trust = fmin(goal.trust, 4 * KINK_TRUST / num_nodes);
    else goal.trust /= pow(8, PetscMax(strategy->round - 1, 0));
  } else {
    goal.precision = fmax(GetPrecision(strategy), strategy->precision);
    if (IsLoose(strategy)) goal.reduction = ROUND_REDUCTION;
    else goal.is_final = !IsProvisional(strategy) && !IsMending(strategy);
    // An H with corners of its own makes Newton's method hop among states that differ by much less than a kink's error.
    goal.fair_precision = HasKinks(strategy) ? FAIR_KINKED * pow(num_nodes, -2) : FAIR_SMOOTH;

    // A step that moves a kink by many nodes has left the range of the Jacobian.
    if (HasKinks(strategy) || strategy->retreats) goal.trust = KINK_TRUST / num_nodes / (strategy->retreats ? 8 : 1);
    goal.is_hasty = strategy->arrival;
    goal.max_iterations = IsSmeared(strategy) ? NEAR_ITERATIONS : MAX_RAISING_ITERATIONS;
  }
  if (strategy->is_strict && !depth) goal.reduction /= 4;
  if (strategy->is_strict && !HasKinks(strategy)) goal.precision /= TIGHTENING;
  return goal;
}

// Where the coming solve starts, or NULL for the data carried inward.
static Vec GetOrigin(HjStrategy strategy) {
  if (strategy->phase >= RAISED_ORDER) return strategy->settled;
  if (strategy->round > 0) return strategy->guess->start;
  return strategy->phase == FIRST_ORDER && strategy->marched ? strategy->marched : strategy->guess->values;
}

static PetscErrorCode Solve(HjStrategy strategy, HjNewtonEnd *end) {
  PetscFunctionBeginUser;
  HjLevel level = strategy->level;
  Vec origin = GetOrigin(strategy);
  if (strategy->phase == CORRECTED) {
    if (!strategy->defect) PetscCall(VecDuplicate(origin, &strategy->defect));
    PetscCall(HjLevelFindInflowSlopes(level, origin));
    PetscCall(HjFormDefect(level, origin, strategy->defect));
  }

  level->block.order = PetscMin(level->scheme->order, GetOrder(strategy));
  if (level->block.order > 1) PetscCall(HjLevelFindInflowSlopes(level, origin));
  if (!strategy->is_loaded)
    PetscCall(origin ? VecCopy(origin, strategy->state)
                     : HjExtendData(level->scheme->problem, level->grid, strategy->state));
  strategy->is_loaded = false;
  if (strategy->phase == CORRECTED) PetscCall(VecGetArrayRead(strategy->defect, &level->block.limits.defect));
  PetscCall(HjNewtonSolve(strategy->newton, GetGoal(strategy), strategy->state, end));
  if (strategy->phase == CORRECTED) PetscCall(VecRestoreArrayRead(strategy->defect, &level->block.limits.defect));
  level->block.limits.defect = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Finish(HjStrategy strategy, HjQuality quality) {
  strategy->phase = DONE;
  strategy->quality = quality;
}

static PetscErrorCode BeginRaising(HjStrategy strategy, int round) {
  PetscFunctionBeginUser;
  strategy->phase = RAISED_ORDER;
  strategy->round = round;
  PetscCall(VecDuplicate(strategy->state, &strategy->settled));
  PetscCall(VecCopy(strategy->state, strategy->settled));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The guess has measured the level's error, and a few marks are no reason to aim far below that.
static PetscErrorCode BeginMending(HjStrategy strategy) {
  PetscFunctionBeginUser;
  double size;
  PetscCall(VecNorm(strategy->state, NORM_2, &size));
  strategy->precision = HjNewtonGetError(strategy->newton) * sqrt((double)strategy->level->grid->num_global) / size;
  PetscCall(BeginRaising(strategy, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// What looked like kinks on the coarser grid may have been waves that it did not resolve. Real ones are for the
// first-order scheme to place, unless they are so faint that the coarser grid saw none.
static PetscErrorCode AfterGuess(HjStrategy strategy, bool is_solved) {
  PetscFunctionBeginUser;
  bool has_kinks = false;
  if (is_solved && strategy->kinks) PetscCall(HjKinksFind(strategy->kinks, strategy->state, false, &has_kinks));
  const bool are_faint = has_kinks && strategy->guess->quality == HJ_QUALITY_SMOOTH &&
                         strategy->level->scheme->is_convex && HjKinksGetShare(strategy->kinks) < FAINT_SHARE;
  if (are_faint) PetscCall(BeginMending(strategy));
  else if (!is_solved || has_kinks) strategy->phase = FIRST_ORDER;
  else Finish(strategy, HJ_QUALITY_SMOOTH);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AfterFirstOrder(HjStrategy strategy, bool is_solved) {
  PetscFunctionBeginUser;
  bool has_changed;
  if (!is_solved) {
    if (++strategy->round > NUM_COLD_STARTS) Finish(strategy, HJ_QUALITY_NONE);
  } else if (strategy->level->scheme->order == 1) Finish(strategy, HJ_QUALITY_SMOOTH);
  else {
    PetscCall(BeginRaising(strategy, 0));
    if (strategy->kinks) PetscCall(HjKinksFind(strategy->kinks, strategy->state, false, &has_changed));
    // A higher order would sharpen a jump that the first has smeared, until it oscillates.
    if (IsSmeared(strategy)) strategy->phase = CORRECTED;
    else strategy->is_monotone = strategy->arrival && HjKinksGetShare(strategy->kinks) > PATCHWORK_SHARE;
    if (strategy->is_monotone) Finish(strategy, HJ_QUALITY_KINKED);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// After a failed solve, first take shorter steps. Then lower the order where the residual is large: that of the last
// iterate, or if Newton's method ran away, that of the first. Each retreat takes more. A patchwork of orders is worse
// than the monotone scheme alone, so one that takes much, or the last, takes all.
static PetscErrorCode Retreat(HjStrategy strategy) {
  PetscFunctionBeginUser;
  const bool is_last = strategy->round + strategy->retreats >= MAX_ROUNDS - 2;
  if (!strategy->retreats++ && !is_last) PetscFunctionReturn(PETSC_SUCCESS);
  Vec last, first = strategy->state;
  double first_norm, last_norm;
  PetscCall(SNESGetFunction(HjNewtonGetSNES(strategy->newton), &last, NULL, NULL));
  PetscCall(HjLevelFormResidual(strategy->level, strategy->settled, first));
  PetscCall(VecNorm(first, NORM_2, &first_norm));
  PetscCall(VecNorm(last, NORM_2, &last_norm));

  PetscCall(
      HjKinksMarkUnsettled(strategy->kinks, last_norm < first_norm ? last : first, 1.6 / pow(4, strategy->retreats)));
  if (is_last || HjKinksGetShare(strategy->kinks) > PATCHWORK_SHARE)
    PetscCall(HjKinksMarkUnsettled(strategy->kinks, first, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A few true kinks mark a few nodes of each grid line. On a small grid it costs little to doubt even those.
static bool IsRough(HjStrategy strategy) {
  HjGrid grid = strategy->level->grid;
  const double share = HjKinksGetShare(strategy->kinks);
  if (strategy->arrival) return false; // The next march will show, at little cost.
  return share * HjGridGetLongestAxis(grid) > 4 || (share > 0.02 && grid->num_global < 5000);
}

// Keep a state that has converged, or else go back to the last that did.
static PetscErrorCode Settle(HjStrategy strategy, bool is_solved) {
  return is_solved ? VecCopy(strategy->state, strategy->settled) : VecCopy(strategy->settled, strategy->state);
}

// Whether further marks would only lengthen a kink where it fades. Beside an inflection they may decide the solution.
static bool IsLenient(HjStrategy strategy) { return strategy->arrival && !strategy->level->scheme->has_inflection; }

// If shorter steps fail too, a first arrival has a better way out than more marks.
static PetscErrorCode AbandonOrder(HjStrategy strategy, bool is_good_enough) {
  PetscFunctionBeginUser;
  bool has_changed;
  PetscCall(Settle(strategy, false));
  PetscCall(HjKinksFind(strategy->kinks, strategy->settled, false, &has_changed));
  strategy->phase = CORRECTED;
  strategy->round = 0;
  if (is_good_enough) Finish(strategy, HJ_QUALITY_KINKED);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void FinishRaised(HjStrategy strategy) {
  const bool is_partial = strategy->arrival && HjArrivalIsPartial(strategy->arrival);
  if (!HasKinks(strategy) && !is_partial) Finish(strategy, HJ_QUALITY_SMOOTH);
  else Finish(strategy, IsRough(strategy) ? HJ_QUALITY_ROUGH : HJ_QUALITY_KINKED);
}

// If it fails, what has settled is still far better than the error at its kinks.
static PetscErrorCode AfterPolish(HjStrategy strategy, bool is_solved) {
  PetscFunctionBeginUser;
  if (!is_solved) PetscCall(Settle(strategy, false));
  FinishRaised(strategy);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// After the first round marks only accumulate, so the rounds come to an end.
static PetscErrorCode AfterRaisedOrder(HjStrategy strategy, bool is_solved) {
  PetscFunctionBeginUser;
  if (strategy->is_polishing) PetscFunctionReturn(AfterPolish(strategy, is_solved));
  const bool is_provisional = IsProvisional(strategy);
  const bool needs_polish = is_solved && IsLoose(strategy) && !HjNewtonHasPrecision(strategy->newton);
  // What has settled is of full order after the second round, and of third after the first.
  const bool is_good_enough = IsSmeared(strategy) || (IsLenient(strategy) && strategy->round > !strategy->retreats);
  bool goes_on = strategy->kinks && strategy->round + strategy->retreats < MAX_ROUNDS - 1;
  if (!is_solved && strategy->arrival && (is_good_enough || strategy->retreats || strategy->round >= MAX_ROUNDS - 2))
    PetscFunctionReturn(AbandonOrder(strategy, is_good_enough));
  if (goes_on && is_solved) {
    const double before = HjKinksGetShare(strategy->kinks);
    PetscCall(HjKinksFind(strategy->kinks, strategy->state, !is_provisional || before == 1, &goes_on));
    if (IsLenient(strategy) || IsMending(strategy))
      goes_on = goes_on && HjKinksGetShare(strategy->kinks) > (1 + FEW_MORE_MARKS) * before;
  } else if (goes_on) PetscCall(Retreat(strategy));
  PetscCall(Settle(strategy, is_solved));
  if (goes_on || (is_solved && is_provisional)) strategy->round += is_solved;
  else if (!is_solved) Finish(strategy, HJ_QUALITY_FIRST_ORDER);
  else if (needs_polish) strategy->is_polishing = true;
  else FinishRaised(strategy);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From so near, the full order may converge after all. In a game it hardly ever does.
static PetscErrorCode AfterCorrection(HjStrategy strategy, bool is_solved) {
  PetscFunctionBeginUser;
  // Where the grid does not resolve the solution, corrections may feed on each other.
  double change;
  PetscCall(VecWAXPY(strategy->defect, -1, strategy->settled, strategy->state));
  PetscCall(VecNorm(strategy->defect, NORM_2, &change));
  const bool is_kept = is_solved && (strategy->round == 0 || change < strategy->last_change);
  strategy->last_change = change;
  PetscCall(Settle(strategy, is_kept));
  if (is_kept && ++strategy->round < NUM_CORRECTIONS) PetscFunctionReturn(PETSC_SUCCESS);
  strategy->is_monotone = !is_solved && strategy->round == 0;
  strategy->phase = RAISED_ORDER;
  strategy->round = 1;
  if (!is_solved && !HjNewtonIsAutomatic(strategy->newton)) Finish(strategy, HJ_QUALITY_FIRST_ORDER);
  else if (!is_solved || !IsSmeared(strategy) || !strategy->level->scheme->is_convex)
    Finish(strategy, HJ_QUALITY_KINKED);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The coarser grid may have missed what the march has seen, and a plane front is marched exactly.
static PetscErrorCode ChooseStart(HjStrategy strategy) {
  PetscFunctionBeginUser;
  HjLevel level = strategy->level;
  const Vec starts[] = {strategy->guess->values, strategy->marched};
  Vec residual;
  double norms[2];
  PetscCall(HjArrivalPin(strategy->arrival, strategy->guess->values));
  if (strategy->is_loaded) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(SNESGetFunction(HjNewtonGetSNES(strategy->newton), &residual, NULL, NULL));
  level->block.order = level->scheme->order;
  for (int k = 0; k < 2; k++) {
    PetscCall(HjLevelFormResidual(level, starts[k], residual));
    PetscCall(VecNorm(residual, NORM_2, &norms[k]));
  }
  if (HjArrivalIsPartial(strategy->arrival) || !(norms[0] < norms[1])) strategy->phase = FIRST_ORDER;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// It is quick, and so is repeated in place of being saved.
static PetscErrorCode March(HjStrategy strategy) {
  PetscFunctionBeginUser;
  if (strategy->phase == FIRST_ORDER && !strategy->is_loaded) {
    PetscCall(PetscObjectReference((PetscObject)strategy->state));
    strategy->marched = strategy->state;
  } else PetscCall(VecDuplicate(strategy->state, &strategy->marched));
  PetscCall(HjArrivalMarch(strategy->arrival, strategy->marched));
  if (!strategy->guess->depth) PetscCall(HjArrivalCheck(strategy->arrival));
  if (HjArrivalIsEndless(strategy->arrival)) Finish(strategy, HJ_QUALITY_NONE);
  if (strategy->phase == FROM_GUESS) PetscCall(ChooseStart(strategy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MarchUnlessTrusted(HjStrategy strategy) {
  PetscFunctionBeginUser;
  Vec work;
  bool is_trusted = false;
  PetscCall(SNESGetFunction(HjNewtonGetSNES(strategy->newton), &work, NULL, NULL));
  if (strategy->phase == FROM_GUESS)
    PetscCall(HjArrivalTrust(strategy->arrival, strategy->guess->values, work, &is_trusted));
  if (!is_trusted) PetscCall(March(strategy));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStrategyRun(HjStrategy strategy, bool is_strict, HjOutcome *outcome) {
  PetscFunctionBeginUser;
  strategy->is_strict = is_strict;
  static PetscErrorCode (*const after[])(HjStrategy, bool) = {[FROM_GUESS] = AfterGuess,
                                                              [FIRST_ORDER] = AfterFirstOrder,
                                                              [RAISED_ORDER] = AfterRaisedOrder,
                                                              [CORRECTED] = AfterCorrection};
  HjNewtonEnd end = HJ_NEWTON_FAILED;
  if (strategy->arrival) PetscCall(MarchUnlessTrusted(strategy));
  if (strategy->kinks && strategy->is_loaded) PetscCall(HjKinksUpdateOrders(strategy->kinks));
  while (strategy->phase != DONE && end != HJ_NEWTON_STOPPED) {
    PetscCall(Solve(strategy, &end));
    if (end != HJ_NEWTON_STOPPED) PetscCall(after[strategy->phase](strategy, end == HJ_NEWTON_CONVERGED));
    if (strategy->arrival && !strategy->marched && strategy->phase != FROM_GUESS && strategy->phase != DONE)
      PetscCall(March(strategy));
  }
  if (strategy->arrival && end != HJ_NEWTON_STOPPED) PetscCall(HjArrivalFinish(strategy->arrival, strategy->state));
  const double share = strategy->is_monotone ? 1 : strategy->kinks ? HjKinksGetShare(strategy->kinks) : 0;
  const bool is_faint = strategy->quality == HJ_QUALITY_KINKED && IsMending(strategy) && !strategy->retreats &&
                        !strategy->arrival && share < FAINT_SHARE;
  *outcome =
      (HjOutcome){end == HJ_NEWTON_STOPPED, strategy->quality, is_faint, share, HjNewtonGetError(strategy->newton)};
  PetscFunctionReturn(PETSC_SUCCESS);
}
