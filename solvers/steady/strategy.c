#include "solvers/steady/strategy.h"

#include "solvers/boundary.h"
#include "solvers/steady/kinks.h"

// The error of a smooth guess is 31 times that of the level's solution at order 5. This leaves a twentieth of the
// latter.
#define REDUCTION 1.5e-3
// On longer axes than this the preconditioned residual shows ever less of a ridge along the flow, so ask for more.
#define REDUCTION_NODES 128
// What a coarser level leaves is rough, and a finer one would remove it slowly, so each does this much better.
#define TIGHTENING 16
#define FIRST_ORDER_PRECISION 1e-8

// The longest step, in multiples of the state's size. A section must keep the direction of its flow, whereas Newton's
// method for a convex monotone scheme is policy iteration, and converges from anywhere.
#define SECTION_TRUST 0.25
#define SCALAR_TRUST 4.0
#define KINK_TRUST 8.0 // Over the number of nodes along an axis.

enum { NEAR_ITERATIONS = 16, MIN_FAR_ITERATIONS = 40, MAX_FAR_ITERATIONS = 400, NUM_COLD_STARTS = 2, MAX_ROUNDS = 10 };

typedef struct {
  HjLevel level;
  HjNewton newton;
  HjKinks kinks; // NULL for a section, and at first order.
  double trust;
  Vec state;
} Task;

static bool HasKinks(const Task *task) { return task->kinks && HjKinksGetShare(task->kinks) > 0; }

// Iterations far from the solution are many, but cheap on the small grids where they are needed.
static int GetFarIterations(HjLevel level) {
  return (int)PetscClipInterval(4000000 / level->grid->num_global, MIN_FAR_ITERATIONS, MAX_FAR_ITERATIONS);
}

// Without a smooth guess nothing measures the level's error, so aim below any that is likely: as near round-off as a
// grid of this size can afford, or with kinks, below a third-order error.
static double GetPrecision(const Task *task) {
  HjGrid grid = task->level->grid;
  if (HasKinks(task)) return fmin(1e-7, fmax(1e-12, 4e-3 * pow(HjGridGetLongestAxis(grid), -3)));
  return fmin(1e-9, fmax(1e-12, 1e-15 * (double)grid->num_global));
}

// Newton's method at the scheme's order, from a state near the solution.
static PetscErrorCode Refine(const Task *task, double reduction, double precision, bool *is_solved) {
  PetscFunctionBeginUser;
  // A step that moves a kink by many nodes has left the range of the Jacobian.
  const double trust = HasKinks(task) ? KINK_TRUST / HjGridGetLongestAxis(task->level->grid) : task->trust;
  PetscCall(HjLevelFindInflowSlopes(task->level, task->state));
  PetscCall(HjNewtonSolve(task->newton, (HjNewtonGoal){reduction, precision, trust, NEAR_ITERATIONS}, task->state,
                          is_solved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveFromSmoothGuess(const Task *task, const HjGuess *guess, bool *is_solved) {
  PetscFunctionBeginUser;
  bool has_kinks = false;
  const double finest_nodes = ldexp(HjGridGetLongestAxis(task->level->grid), guess->depth);
  const double reduction =
      REDUCTION * fmin(1, sqrt(REDUCTION_NODES / finest_nodes)) / pow(TIGHTENING, PetscMin(guess->depth, 2));
  PetscCall(VecCopy(guess->values, task->state));
  PetscCall(Refine(task, reduction, 0, is_solved));
  if (*is_solved && task->kinks) PetscCall(HjKinksFind(task->kinks, task->state, false, &has_kinks));
  *is_solved &= !has_kinks;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the guess, if there is one, and then from the data with ever shorter steps.
static PetscErrorCode SolveFirstOrder(const Task *task, Vec guess, bool *is_solved) {
  PetscFunctionBeginUser;
  HjLevel level = task->level;
  HjNewtonGoal goal = {0, FIRST_ORDER_PRECISION, task->trust, GetFarIterations(level)};
  level->block.order = 1;
  *is_solved = false;
  if (guess) {
    PetscCall(VecCopy(guess, task->state));
    PetscCall(HjNewtonSolve(task->newton, goal, task->state, is_solved));
  }
  for (int attempt = 0; attempt < NUM_COLD_STARTS && !*is_solved; attempt++, goal.trust /= 8) {
    PetscCall(HjExtendData(level->scheme->problem, level->grid, task->state));
    PetscCall(HjNewtonSolve(task->newton, goal, task->state, is_solved));
  }
  level->block.order = level->scheme->order;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// After a failed solve, go back to the last state that converged and lower the order where the residual is large:
// that of the last iterate, or if Newton's method ran away, that of the first.
static PetscErrorCode Retreat(const Task *task, Vec settled, double share) {
  PetscFunctionBeginUser;
  Vec last;
  double first_norm, last_norm;
  PetscCall(SNESGetFunction(HjNewtonGetSNES(task->newton), &last, NULL, NULL));
  PetscCall(HjLevelFormResidual(task->level, settled, task->state));
  PetscCall(VecNorm(task->state, NORM_2, &first_norm));
  PetscCall(VecNorm(last, NORM_2, &last_norm));
  PetscCall(HjKinksMarkUnsettled(task->kinks, last_norm < first_norm ? last : task->state, share));
  PetscCall(VecCopy(settled, task->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Marks from the first-order solution, whose kinks are slightly out of place, serve for one solve. After that they
// only accumulate, so the rounds come to an end. `settled` is the last state that converged.
static PetscErrorCode RaiseOrderAroundKinks(const Task *task, Vec settled, bool *is_solved) {
  PetscFunctionBeginUser;
  bool has_changed, keeps_marks = false;
  double share = 0.1;
  PetscCall(HjKinksFind(task->kinks, task->state, false, &has_changed));
  for (int round = 1; round <= MAX_ROUNDS; round++) {
    PetscCall(Refine(task, 0, GetPrecision(task) * (keeps_marks ? 1 : 100), is_solved));
    if (*is_solved) {
      PetscCall(VecCopy(task->state, settled));
      PetscCall(HjKinksFind(task->kinks, task->state, keeps_marks, &has_changed));
      if (!has_changed && keeps_marks) break;
    } else {
      PetscCall(Retreat(task, settled, round < MAX_ROUNDS - 1 ? share : 0));
      share /= 4;
    }
    keeps_marks = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode RaiseOrder(const Task *task, bool *is_solved) {
  PetscFunctionBeginUser;
  Vec settled;
  PetscCall(VecDuplicate(task->state, &settled));
  PetscCall(VecCopy(task->state, settled));
  if (task->kinks) PetscCall(RaiseOrderAroundKinks(task, settled, is_solved));
  else PetscCall(Refine(task, 0, GetPrecision(task), is_solved));
  if (!*is_solved) PetscCall(VecCopy(settled, task->state));
  PetscCall(VecDestroy(&settled));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const Task *task, const HjGuess *guess, HjOutcome *outcome) {
  PetscFunctionBeginUser;
  bool is_solved = false;
  *outcome = (HjOutcome){HJ_QUALITY_SMOOTH, 0};
  if (guess->quality == HJ_QUALITY_SMOOTH) PetscCall(SolveFromSmoothGuess(task, guess, &is_solved));
  if (is_solved) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SolveFirstOrder(task, guess->values, &is_solved));
  if (!is_solved) outcome->quality = HJ_QUALITY_NONE;
  if (!is_solved || task->level->scheme->order == 1) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(RaiseOrder(task, &is_solved));
  if (!is_solved) outcome->quality = HJ_QUALITY_FIRST_ORDER;
  else if (HasKinks(task)) *outcome = (HjOutcome){HJ_QUALITY_KINKED, HjKinksGetShare(task->kinks)};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelSolve(HjLevel level, HjNewton newton, const HjGuess *guess, Vec state, HjOutcome *outcome) {
  PetscFunctionBeginUser;
  const bool is_scalar = level->scheme->problem->equation == HJ_EQUATION_SCALAR;
  Task task = {level, newton, NULL, is_scalar ? SCALAR_TRUST : SECTION_TRUST, state};
  if (is_scalar && level->scheme->order > 1) PetscCall(HjKinksCreate(level, &task.kinks));
  const PetscErrorCode status = Solve(&task, guess, outcome);
  PetscCall(HjKinksDestroy(&task.kinks));
  PetscFunctionReturn(status);
}
