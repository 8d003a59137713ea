#include "solvers/strategy.h"

#include "solvers/boundary.h"
#include "solvers/inflow.h"
#include "solvers/kinks.h"

// The error of a smooth guess is 31 times that of the level's solution at order 5. This leaves a twentieth of the
// latter.
#define REDUCTION 1.5e-3
#define FIRST_ORDER_PRECISION 1e-8

// The longest step, in multiples of the state's size. A section must keep the direction of its flow, whereas Newton's
// method for a convex monotone scheme is policy iteration, and converges from anywhere.
#define SECTION_TRUST 0.25
#define SCALAR_TRUST 4.0

enum { NEAR_ITERATIONS = 16, MIN_FAR_ITERATIONS = 40, MAX_FAR_ITERATIONS = 400, NUM_COLD_STARTS = 2, MAX_ROUNDS = 12 };

typedef struct {
  HjLevel level;
  HjNewton newton;
  HjKinks kinks; // NULL for a section, and at first order.
  double trust;
  Vec state;
} Task;

// Iterations far from the solution are many, but cheap on the small grids where they are needed.
static int GetFarIterations(HjLevel level) {
  return (int)PetscClipInterval(4000000 / level->grid->num_global, MIN_FAR_ITERATIONS, MAX_FAR_ITERATIONS);
}

// Without a smooth guess nothing measures the level's error, so aim below that of any solution that varies on it.
static double GetPrecision(HjLevel level) { return fmax(1e-12, 4e-3 * pow(HjGridGetLongestAxis(level->grid), -3)); }

// Newton's method at the scheme's order, from a state near the solution.
static PetscErrorCode Refine(const Task *task, double reduction, double precision, bool *is_solved) {
  PetscFunctionBeginUser;
  PetscCall(HjLevelFindInflowSlopes(task->level, task->state));
  PetscCall(HjNewtonSolve(task->newton, (HjNewtonGoal){reduction, precision, task->trust, NEAR_ITERATIONS}, task->state,
                          is_solved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SolveFromSmoothGuess(const Task *task, Vec guess, bool *is_solved) {
  PetscFunctionBeginUser;
  bool has_kinks = false;
  PetscCall(VecCopy(guess, task->state));
  PetscCall(Refine(task, REDUCTION, 0, is_solved));
  if (*is_solved && task->kinks) PetscCall(HjKinksFind(task->kinks, task->state, false, &has_kinks));
  *is_solved &= !has_kinks;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the guess, if there is one, and then from the data with ever shorter steps.
static PetscErrorCode SolveFirstOrder(const Task *task, Vec guess, bool *is_solved) {
  PetscFunctionBeginUser;
  const HjLevel level = task->level;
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

// Marks from the first-order solution, whose kinks are slightly out of place, serve for one solve. After that they
// only accumulate, so the rounds come to an end. `settled` is the last state that converged.
static PetscErrorCode RaiseOrderAroundKinks(const Task *task, Vec settled, bool *is_solved) {
  PetscFunctionBeginUser;
  bool has_changed, keeps_marks = false;
  double unsettled_share = 0.25;
  PetscCall(HjKinksFind(task->kinks, task->state, false, &has_changed));
  for (int round = 1; round <= MAX_ROUNDS; round++) {
    PetscCall(Refine(task, 0, GetPrecision(task->level) * (keeps_marks ? 1 : 100), is_solved));
    if (*is_solved) {
      PetscCall(VecCopy(task->state, settled));
      PetscCall(HjKinksFind(task->kinks, task->state, keeps_marks, &has_changed));
      if (!has_changed && keeps_marks) break;
    } else {
      Vec step;
      PetscCall(SNESGetSolutionUpdate(HjNewtonGetSNES(task->newton), &step));
      PetscCall(HjKinksMarkUnsettled(task->kinks, step, unsettled_share));
      PetscCall(VecCopy(settled, task->state));
      unsettled_share /= 2;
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
  else PetscCall(Refine(task, 0, GetPrecision(task->level), is_solved));
  if (!*is_solved) PetscCall(VecCopy(settled, task->state));
  PetscCall(VecDestroy(&settled));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Solve(const Task *task, Vec guess, HjQuality *quality) {
  PetscFunctionBeginUser;
  bool is_solved = false;
  if (*quality == HJ_QUALITY_SMOOTH) PetscCall(SolveFromSmoothGuess(task, guess, &is_solved));
  if (is_solved) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(SolveFirstOrder(task, *quality == HJ_QUALITY_NONE ? NULL : guess, &is_solved));
  *quality = HJ_QUALITY_NONE;
  if (!is_solved) PetscFunctionReturn(PETSC_SUCCESS);
  if (task->level->scheme->order > 1) PetscCall(RaiseOrder(task, &is_solved));
  if (!is_solved) *quality = HJ_QUALITY_FIRST_ORDER;
  else *quality = task->kinks && HjKinksGetCount(task->kinks) ? HJ_QUALITY_KINKED : HJ_QUALITY_SMOOTH;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjLevelSolve(HjLevel level, HjNewton newton, Vec guess, Vec state, HjQuality *quality) {
  PetscFunctionBeginUser;
  const bool is_scalar = level->scheme->problem->equation == HJ_EQUATION_SCALAR;
  Task task = {level, newton, NULL, is_scalar ? SCALAR_TRUST : SECTION_TRUST, state};
  if (is_scalar && level->scheme->order > 1) PetscCall(HjKinksCreate(level, &task.kinks));
  const PetscErrorCode status = Solve(&task, guess, quality);
  PetscCall(HjKinksDestroy(&task.kinks));
  PetscFunctionReturn(status);
}
