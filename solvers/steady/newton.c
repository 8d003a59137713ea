#include "solvers/steady/newton.h"

#include "base/options.h"
#include "solvers/jacobian/preconditioner.h"

// The least error that can be told from round-off, relative to the size of the state.
// A linear solve can go lower than a further residual can confirm, and does while that is quick.
#define ROUND_OFF (64 * PETSC_MACHINE_EPSILON)
#define SLOW_ROUND_OFF (16 * PETSC_MACHINE_EPSILON)
#define LINEAR_ROUND_OFF (4 * PETSC_MACHINE_EPSILON)

// A linear solve stops at this share of its first error. It is tighter once Newton's steps are short enough to gain.
#define FAR_FORCING 3e-2
#define NEAR_FORCING 1e-4

// At a kink, a Newton step gains no more than this.
#define PATCH_FORCING 1e-2

// A step may be left to a patch that leaves out at most this share of the error. It aims to leave out far less.
#define GREATEST_REST 0.1
#define LEAST_REST 3e-4
#define FINAL_SHARE 0.05 // Of the tolerance: see `is_final`.
#define REST_SHARE 0.3   // About as much as the rest remains at its rim, so solving it far below that is in vain.

enum { QUICK_ITERATIONS = 4 }; // Those after them gain little each.
enum { MAX_PATCH_ITERATIONS = 12 };
enum { SHORT_RESTART = 10, LONG_RESTART = 30, MAX_SHORT_ITERATIONS = 120 };
enum { MAX_LINEAR_ITERATIONS = 60, MAX_OTHER_LINEAR_ITERATIONS = 1000, MIN_RESIDUAL_ITERATIONS = 50 };

struct HjNewton_ {
  SNES snes;
  bool uses_sweep, stops_on_error, has_linear_tolerance, has_tolerance, is_jacobian_free, is_watched;
  PetscInt own_limit; // The user's on the iterations, or -1.
  HjNewtonPoll poll;

  HjLevel level;
  HjPreconditioner preconditioner;
  HjIterations iterations;

  bool has_own_steps; // PETSc's options have left alone how a step is found and taken.
  HjPatch patch;      // NULL if the level is not worth it.
  Vec swept;          // What the sweep makes of the residual.
  HjNewton inner;     // Solves on the patch.

  // Of the solve in progress. Errors and sizes are 2-norms.
  HjNewtonGoal goal;
  HjIterations done, before; // In all, and before a stop that it continues from.
  bool is_resuming, is_stopped;
  double size, tolerance, first_error, first_size, first_residual, last_residual;
  double milestone;                   // The least residual at any look for progress.
  double linear_milestone;            // The error of the linear solve at its latest such look.
  double reach;                       // The size that the trust radius is a multiple of.
  double last_error;                  // The `step_error` before.
  double step_error, remaining_error; // Before and after the latest linear solve.
  double patched_error;               // The `step_error` of the latest step that was left to a patch.
  double patch_tolerance;             // Positive if this step is.
};

static double GetRootCount(HjNewton newton) {
  return sqrt((double)newton->level->grid->num_global * newton->level->num_unknowns);
}

static PetscErrorCode FormResidual(SNES snes, Vec state, Vec residual, void *context) {
  (void)snes;
  return HjLevelFormResidual(((HjNewton)context)->level, state, residual);
}

static PetscErrorCode Multiply(Mat jacobian, Vec vector, Vec product) {
  PetscFunctionBeginUser;
  HjLevel level;
  PetscCall(MatShellGetContext(jacobian, &level));
  PetscCall(HjLevelMultiply(level, vector, product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// KSP asks the matrix for its work vectors.
static PetscErrorCode CreateVectors(Mat jacobian, Vec *right, Vec *left) {
  PetscFunctionBeginUser;
  HjLevel level;
  PetscCall(MatShellGetContext(jacobian, &level));
  if (right) PetscCall(HjLevelCreateVector(level, right));
  if (left) PetscCall(HjLevelCreateVector(level, left));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Linearise(HjNewton newton, Vec state) {
  PetscFunctionBeginUser;
  const double typical = newton->reach > 0 ? newton->reach / GetRootCount(newton) : 1;
  PetscCall(HjLevelLinearise(newton->level, state, 1 / (newton->goal.trust * typical)));
  PetscCall(HjPreconditionerUpdate(newton->preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Poll(HjNewton newton, bool is_new_iteration) {
  PetscFunctionBeginUser;
  KSP ksp;
  if (!newton->poll.call) PetscFunctionReturn(PETSC_SUCCESS);
  if (!newton->is_stopped) PetscCall(newton->poll.call(newton->poll.context, is_new_iteration, &newton->is_stopped));
  PetscCall(SNESGetKSP(newton->snes, &ksp));
  if (newton->is_stopped) PetscCall(KSPSetTolerances(ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PollLinear(KSP ksp, PetscInt iteration, PetscReal error, void *newton) {
  (void)ksp, (void)iteration, (void)error;
  return Poll(newton, false);
}

static PetscErrorCode CountIterations(HjNewton newton) {
  PetscFunctionBeginUser;
  PetscInt nonlinear, linear;
  PetscCall(SNESGetIterationNumber(newton->snes, &nonlinear));
  PetscCall(SNESGetLinearSolveIterations(newton->snes, &linear));
  newton->done.nonlinear = newton->before.nonlinear + (int)nonlinear;
  newton->done.linear = newton->before.linear + (int)linear;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A long basis seldom saves an iteration, and on a large grid it costs as much as the rest. A hard solve gets one.
static PetscErrorCode ChooseRestart(HjNewton newton) {
  PetscFunctionBeginUser;
  KSP ksp;
  const bool is_short =
      HjLevelIsLarge(newton->level) && !newton->level->cell && newton->done.linear < MAX_SHORT_ITERATIONS;
  PetscCall(SNESGetKSP(newton->snes, &ksp));
  PetscCall(KSPGMRESSetRestart(ksp, is_short ? SHORT_RESTART : LONG_RESTART));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode BeginIteration(SNES snes, PetscInt iteration) {
  PetscFunctionBeginUser;
  (void)iteration;
  HjNewton newton;
  Vec state;
  PetscCall(SNESGetApplicationContext(snes, &newton));
  PetscCall(SNESGetSolution(snes, &state));
  // The norm that the line search leaves with a vector may differ in its last bit from one computed anew.
  if (!newton->is_resuming) {
    newton->size = newton->goal.size;
    if (newton->size == 0) PetscCall(VecNorm(state, NORM_2, &newton->size));
    // Nodes that nothing reaches yet rise by the whole trust radius. Once they have overshot, it must not grow with
    // them.
    const bool has_overshot = newton->last_residual > 10 * newton->first_residual && newton->reach > 0;
    newton->reach = has_overshot ? fmin(newton->reach, newton->size) : newton->size;
  }
  newton->is_resuming = false;
  PetscCall(CountIterations(newton));
  if (newton->has_own_steps) PetscCall(ChooseRestart(newton));
  PetscCall(Poll(newton, true));
  // With -snes_mf, SNES never calls FormJacobian(), but the sweep still needs it.
  if (newton->is_jacobian_free) PetscCall(Linearise(newton, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FormJacobian(SNES snes, Vec state, Mat jacobian, Mat first_order, void *context) {
  PetscFunctionBeginUser;
  (void)snes;
  HjNewton newton = context;
  PetscCall(Linearise(newton, state));
  if (!newton->uses_sweep) PetscCall(HjLevelAssemble(newton->level, first_order));
  PetscCall(MatAssemblyBegin(jacobian, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(jacobian, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The error that a Newton step leaves through nonlinearity, as a share of the step. It is pessimistic: the whole step
// is taken to fall on one node, and to be differentiated across one spacing.
static double GetNonlinearity(HjNewton newton) {
  return newton->step_error * GetRootCount(newton) / newton->size * HjGridGetLongestAxis(newton->level->grid);
}

static double GetPatchedTolerance(HjNewton newton) {
  return newton->goal.is_final ? fmax(FINAL_SHARE * newton->tolerance, ROUND_OFF * newton->size) : newton->tolerance;
}

// Decide whether to leave the step to a patch. That goes on only while it pays.
static PetscErrorCode OfferPatch(HjNewton newton) {
  PetscFunctionBeginUser;
  const double error = newton->step_error, tolerance = GetPatchedTolerance(newton);
  double rest;
  newton->patch_tolerance = 0;
  if (!newton->patch || !(error > tolerance && error < 0.5 * newton->patched_error)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjPatchCover(newton->patch, newton->swept, error, fmax(LEAST_REST * error, 0.1 * tolerance), &rest));
  if (rest <= GREATEST_REST * error) newton->patch_tolerance = fmax(REST_SHARE * rest, 0.5 * tolerance);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Solve on the patch, with all around it held fixed. `state` changes only if that has gained.
static PetscErrorCode SolveOnPatch(HjNewton newton, Vec state, bool *has_gained) {
  PetscFunctionBeginUser;
  HjLevel level = newton->level;
  if (!newton->inner) PetscCall(HjNewtonCreate(level->grid->comm, "patch_", (HjNewtonPoll){0}, &newton->inner));
  HjNewton inner = newton->inner;
  HjNewtonGoal goal = newton->goal;
  goal.reduction = 0;
  goal.precision = newton->patch_tolerance / newton->size;
  goal.trust *= newton->reach / newton->size;
  goal.max_iterations = MAX_PATCH_ITERATIONS;
  goal.size = newton->size;

  Vec part;
  HjNewtonEnd end;
  SNESConvergedReason reason;
  level->patch = newton->patch;
  level->patch->state = state;
  PetscCall(HjLevelCreateVector(level, &part));
  PetscCall(HjPatchGather(level->patch, state, part));
  PetscCall(HjNewtonSetLevel(inner, level));
  PetscCall(HjNewtonSolve(inner, goal, part, &end));
  PetscCall(SNESGetConvergedReason(inner->snes, &reason));
  *has_gained = reason > 0 || (reason == SNES_DIVERGED_MAX_IT && inner->step_error < newton->step_error);
  if (*has_gained) PetscCall(HjPatchScatter(level->patch, part, state));
  newton->remaining_error = reason > 0 ? fmax(newton->patch_tolerance, inner->remaining_error) : newton->step_error;
  newton->done.on_patches += inner->iterations.linear;
  PetscCall(HjNewtonSetLevel(inner, NULL));
  PetscCall(VecDestroy(&part));
  level->patch = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// In place of a step that GMRES has left empty, take the sweep's, and go on within the patch.
static PetscErrorCode StepByPatch(SNESLineSearch search, Vec before, Vec step, Vec state, PetscBool *has_changed_step,
                                  PetscBool *has_changed_state, void *context) {
  PetscFunctionBeginUser;
  (void)search, (void)step;
  HjNewton newton = context;
  bool has_gained = false;
  *has_changed_step = PETSC_FALSE;
  *has_changed_state = newton->patch_tolerance > 0 && !newton->is_stopped ? PETSC_TRUE : PETSC_FALSE;
  if (!*has_changed_state) PetscFunctionReturn(PETSC_SUCCESS);
  newton->patched_error = newton->step_error;
  newton->before.linear++; // The sweep's step is an iteration of Richardson's method.
  PetscCall(VecAXPY(state, -1, newton->swept));
  PetscCall(SolveOnPatch(newton, state, &has_gained));
  if (!has_gained) PetscCall(VecCopy(before, state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// GMRES that has come to a standstill would fail at its limit, so a hasty solve gives up at once.
static bool IsStuck(HjNewton newton, PetscInt iteration, double error) {
  enum { PATIENCE = 10 };
  if (iteration % PATIENCE) return false;
  const bool has_stalled = iteration > PATIENCE && error > 0.85 * newton->linear_milestone;
  newton->linear_milestone = error;
  return has_stalled && newton->goal.is_hasty && newton->has_own_steps;
}

static PetscErrorCode TestLinear(KSP ksp, PetscInt iteration, PetscReal error, KSPConvergedReason *reason,
                                 void *context) {
  PetscFunctionBeginUser;
  HjNewton newton = context;
  if (iteration == 0) {
    newton->step_error = error;
    if (newton->first_error < 0) {
      newton->first_error = error;
      newton->first_size = newton->size;
    }
    newton->tolerance = PetscMax(newton->goal.reduction * newton->first_error,
                                 (newton->goal.precision + LINEAR_ROUND_OFF) * newton->size);
    PetscCall(OfferPatch(newton));
  }
  newton->remaining_error = error;
  double forcing = PetscClipInterval(10 * newton->step_error / newton->size, NEAR_FORCING, FAR_FORCING);
  if (newton->level->patch) forcing = fmax(forcing, PATCH_FORCING);
  double enough = newton->tolerance;
  if (newton->has_linear_tolerance) PetscCall(KSPGetTolerances(ksp, &forcing, &enough, NULL, NULL));
  else if (iteration >= QUICK_ITERATIONS) enough = newton->tolerance = fmax(enough, SLOW_ROUND_OFF * newton->size);
  *reason = KSP_CONVERGED_ITERATING;
  if (!isfinite(error)) *reason = KSP_DIVERGED_NANORINF;
  else if (error <= enough || newton->patch_tolerance > 0) *reason = KSP_CONVERGED_ATOL;
  else if (error <= forcing * newton->step_error) *reason = KSP_CONVERGED_RTOL;
  else if (IsStuck(newton, iteration, error)) *reason = KSP_DIVERGED_ITS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static SNESConvergedReason JudgeError(HjNewton newton, double residual) {
  // Where no solution exists the state may run away, until every step is small beside it.
  if (newton->size > 1e3 * newton->first_size && residual > 1e-2 * newton->first_residual)
    return SNES_CONVERGED_ITERATING;
  if (newton->step_error <= PetscMax(newton->tolerance, ROUND_OFF * newton->size)) return SNES_CONVERGED_SNORM_RELATIVE;
  if (newton->patch_tolerance > 0) {
    // What a patch leaves at its rim is as rough as the error before, and so in the same proportion to its residual.
    const double rim = sqrt(fmax(0, PetscSqr(residual) - PetscSqr(newton->inner->last_residual)));
    newton->remaining_error = hypot(newton->remaining_error, newton->step_error * rim / newton->last_residual);
    return newton->remaining_error <= GetPatchedTolerance(newton) ? SNES_CONVERGED_SNORM_RELATIVE
                                                                  : SNES_CONVERGED_ITERATING;
  }
  if (newton->step_error <= newton->goal.fair_precision * newton->size &&
      newton->step_error > 0.5 * newton->last_error) {
    newton->remaining_error = newton->step_error;
    return SNES_CONVERGED_SNORM_RELATIVE;
  }
  // A section's equation is smooth, so a short step needs no further one to confirm it.
  const bool is_smooth = newton->level->scheme->problem->equation == HJ_EQUATION_SECTION;
  if (is_smooth && residual < newton->last_residual && newton->remaining_error <= newton->tolerance &&
      GetNonlinearity(newton) * newton->step_error <= newton->tolerance)
    return SNES_CONVERGED_SNORM_RELATIVE;
  return SNES_CONVERGED_ITERATING;
}

// Only the first-order scheme comes back from far away. A higher order must keep making progress.
static bool IsLost(HjNewton newton, int iteration, double residual) {
  enum { PATIENCE = 8 };
  if (newton->level->block.order == 1) return false;
  if (iteration % PATIENCE) return residual > 1e3 * newton->first_residual;
  const bool has_stalled = residual > 0.9 * newton->milestone && iteration > PATIENCE;
  newton->milestone = fmin(residual, newton->milestone);
  return has_stalled;
}

static PetscErrorCode TestNonlinear(SNES snes, PetscInt iteration, PetscReal size, PetscReal step, PetscReal residual,
                                    SNESConvergedReason *reason, void *context) {
  PetscFunctionBeginUser;
  HjNewton newton = context;
  KSP ksp;
  KSPConvergedReason linear_reason;
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPGetConvergedReason(ksp, &linear_reason));
  *reason = SNES_CONVERGED_ITERATING;
  if (newton->goal.is_solved && !newton->has_tolerance && isfinite(residual)) {
    *reason = SNES_CONVERGED_FNORM_ABS;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (newton->is_resuming) {
    // This iterate has been judged. PETSc's own test learns the first residual anew.
    SNESConvergedReason unused;
    PetscFunctionReturn(SNESConvergedDefault(snes, 0, size, step, newton->first_residual, &unused, NULL));
  }
  if (newton->is_stopped || (iteration > 0 && linear_reason < 0 &&
                             !(linear_reason == KSP_DIVERGED_ITS && newton->uses_sweep && !newton->goal.is_hasty)))
    *reason = SNES_DIVERGED_LINEAR_SOLVE;
  else if (!newton->stops_on_error || !isfinite(residual)) {
    PetscCall(SNESConvergedDefault(snes, iteration, size, step, residual, reason, NULL));
    // Round-off ends the fall of the residual at a level that depends on the speeds, so wait until it has ended.
    const bool has_stalled = iteration > 0 && residual > 0.5 * newton->last_residual;
    if (!*reason && has_stalled && residual <= 1e3 * ROUND_OFF * size * newton->level->block.data_weight)
      *reason = SNES_CONVERGED_FNORM_ABS;
  } else if (residual == 0) *reason = SNES_CONVERGED_FNORM_ABS;
  else if (iteration > 0) {
    *reason = JudgeError(newton, residual);
    if (!*reason && IsLost(newton, newton->before.nonlinear + (int)iteration, residual)) *reason = SNES_DIVERGED_DTOL;
  }
  if (iteration == 0) newton->first_residual = newton->milestone = residual;
  newton->last_residual = residual;
  newton->last_error = iteration == 0 || newton->patch_tolerance > 0 ? INFINITY : newton->step_error;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetDefaults(HjNewton newton, const char *prefix) {
  PetscFunctionBeginUser;
  KSP ksp;
  PC pc;
  SNESLineSearch search;
  bool has_other_method;
  PetscCall(SNESSetOptionsPrefix(newton->snes, prefix));
  PetscCall(SNESSetTolerances(newton->snes, PETSC_CURRENT, PETSC_CURRENT, 0, PETSC_CURRENT, PETSC_CURRENT));
  PetscCall(SNESSetMaxLinearSolveFailures(newton->snes, INT_MAX)); // An unfinished step is still a step.
  PetscCall(SNESSetConvergenceTest(newton->snes, TestNonlinear, newton, NULL));
  PetscCall(SNESSetApplicationContext(newton->snes, newton));
  PetscCall(SNESSetUpdate(newton->snes, BeginIteration));
  PetscCall(HjHasAnyOption(prefix, (const char *[]){"-snes_type", NULL}, &has_other_method));
  if (!has_other_method) {
    // The trust radius keeps steps safe, and at a kink a good step may raise the residual.
    PetscCall(SNESSetType(newton->snes, SNESNEWTONLS));
    PetscCall(SNESGetLineSearch(newton->snes, &search));
    PetscCall(SNESLineSearchSetType(search, SNESLINESEARCHNONE));
    PetscCall(SNESLineSearchSetPostCheck(search, StepByPatch, newton));
  }
  PetscCall(SNESGetKSP(newton->snes, &ksp));
  PetscCall(KSPMonitorSet(ksp, PollLinear, newton, NULL));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(HjPreconditionerAttach(pc, &newton->preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Decide, from what the options have left of our method, which stop is sound.
static PetscErrorCode ChooseStop(HjNewton newton, const char *prefix) {
  PetscFunctionBeginUser;
  KSP ksp;
  KSPNormType norm = KSP_NORM_NONE;
  PetscBool is_newton;
  bool has_linear_limit;
  PetscCall(SNESGetKSP(newton->snes, &ksp));

  PetscCall(HjPreconditionerIsAttached(newton->snes, &newton->uses_sweep));
  PetscCall(PetscObjectTypeCompare((PetscObject)newton->snes, SNESNEWTONLS, &is_newton));
  if (is_newton) PetscCall(KSPGetNormType(ksp, &norm));
  PetscCall(
      HjHasAnyOption(prefix, (const char *[]){"-snes_rtol", "-snes_atol", "-snes_stol", NULL}, &newton->has_tolerance));
  PetscCall(HjHasAnyOption(prefix, (const char *[]){"-ksp_rtol", "-ksp_atol", "-snes_ksp_ew", NULL},
                           &newton->has_linear_tolerance));
  newton->own_limit = -1;
  PetscCall(PetscOptionsGetInt(NULL, prefix, "-snes_max_it", &newton->own_limit, NULL));
  PetscCall(HjHasAnyOption(prefix, (const char *[]){"-ksp_max_it", NULL}, &has_linear_limit));
  PetscCall(HjHasAnyOption(prefix, (const char *[]){"-snes_monitor", "-snes_converged_reason", "-snes_view", NULL},
                           &newton->is_watched));

  newton->stops_on_error = newton->uses_sweep && is_newton && norm == KSP_NORM_PRECONDITIONED && !newton->has_tolerance;
  bool has_other_steps;
  PetscCall(HjHasAnyOption(prefix,
                           (const char *[]){"-snes_type", "-snes_linesearch_type", "-snes_lag_jacobian", "-snes_mf",
                                            "-snes_mf_operator", "-ksp_type", "-ksp_gmres_restart",
                                            "-ksp_initial_guess_nonzero", NULL},
                           &has_other_steps));
  newton->has_own_steps =
      HjNewtonIsAutomatic(newton) && !newton->has_linear_tolerance && !has_linear_limit && !has_other_steps;
  if (!has_linear_limit)
    PetscCall(KSPSetTolerances(ksp, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT,
                               newton->uses_sweep ? MAX_LINEAR_ITERATIONS : MAX_OTHER_LINEAR_ITERATIONS));
  if (newton->stops_on_error) PetscCall(KSPSetConvergenceTest(ksp, TestLinear, newton, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNewtonCreate(MPI_Comm comm, const char *prefix, HjNewtonPoll poll, HjNewton *newton) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(newton));
  (*newton)->poll = poll;
  PetscCall(SNESCreate(comm, &(*newton)->snes));
  PetscCall(SetDefaults(*newton, prefix));
  PetscCall(SNESSetFromOptions((*newton)->snes));
  PetscCall(ChooseStop(*newton, prefix));
  PetscBool is_operator_free, is_free;
  PetscCall(SNESGetUseMatrixFree((*newton)->snes, &is_operator_free, &is_free));
  (*newton)->is_jacobian_free = is_free && !is_operator_free;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNewtonDestroy(HjNewton *newton) {
  PetscFunctionBeginUser;
  if (!*newton) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjNewtonSetLevel(*newton, NULL));
  PetscCall(HjNewtonDestroy(&(*newton)->inner));
  PetscCall(SNESDestroy(&(*newton)->snes));
  PetscCall(PetscFree(*newton));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A caller of the library may have changed them since the options were read.
static PetscErrorCode HasOwnTypes(HjNewton newton, bool *has_own_types) {
  PetscFunctionBeginUser;
  KSP ksp;
  PCSide side;
  SNESLineSearch search;
  PetscBool is_gmres, is_full_step;
  PetscCall(SNESGetKSP(newton->snes, &ksp));
  PetscCall(KSPGetPCSide(ksp, &side));
  PetscCall(SNESGetLineSearch(newton->snes, &search));
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPGMRES, &is_gmres));
  PetscCall(PetscObjectTypeCompare((PetscObject)search, SNESLINESEARCHNONE, &is_full_step));
  PetscCall(HjPreconditionerIsAttached(newton->snes, has_own_types));
  *has_own_types = *has_own_types && is_gmres && is_full_step && side == PC_LEFT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A cell problem's mean, and the preconditioner's work on the faces of a problem in time, need the whole grid.
static bool SuitsPatches(HjLevel level) {
  HjProblem problem = level->scheme->problem;
  return problem->equation == HJ_EQUATION_SCALAR && !problem->has_time && !level->cell && !level->patch &&
         HjLevelIsLarge(level);
}

PetscErrorCode HjNewtonSetLevel(HjNewton newton, HjLevel level) {
  PetscFunctionBeginUser;
  if (newton->level) PetscCall(SNESReset(newton->snes));
  PetscCall(HjPreconditionerDestroy(&newton->preconditioner));
  PetscCall(HjPatchDestroy(&newton->patch));
  PetscCall(VecDestroy(&newton->swept));
  newton->level = level;
  newton->iterations = (HjIterations){0};
  if (!level) PetscFunctionReturn(PETSC_SUCCESS);

  Vec residual;
  Mat jacobian, first_order = NULL;
  PetscInt size;
  PetscCall(HjPreconditionerCreate(level, &newton->preconditioner));
  bool has_own_types = false;
  if (newton->has_own_steps) PetscCall(HasOwnTypes(newton, &has_own_types));
  if (has_own_types && SuitsPatches(level)) {
    PetscCall(HjPatchCreate(level->grid, &newton->patch));
    PetscCall(HjLevelCreateVector(level, &newton->swept));
    HjPreconditionerKeepFirst(newton->preconditioner, newton->swept);
  }
  PetscCall(HjLevelCreateVector(level, &residual));
  PetscCall(VecGetLocalSize(residual, &size));
  PetscCall(MatCreateShell(level->grid->comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, level, &jacobian));
  PetscCall(MatShellSetOperation(jacobian, MATOP_MULT, HJ_OPERATION(Multiply)));
  PetscCall(MatShellSetOperation(jacobian, MATOP_CREATE_VECS, HJ_OPERATION(CreateVectors)));
  if (!newton->uses_sweep) PetscCall(HjLevelCreateMatrix(level, &first_order));
  PetscCall(SNESSetFunction(newton->snes, residual, FormResidual, newton));
  PetscCall(SNESSetJacobian(newton->snes, jacobian, first_order ? first_order : jacobian, FormJacobian, newton));
  PetscCall(VecDestroy(&residual));
  PetscCall(MatDestroy(&jacobian));
  PetscCall(MatDestroy(&first_order));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNewtonArchive(HjNewton newton, HjArchive archive) {
  PetscFunctionBeginUser;
  PetscCall(HjArchiveInteger(archive, "level_nonlinear_iterations", &newton->iterations.nonlinear));
  PetscCall(HjArchiveInteger(archive, "level_linear_iterations", &newton->iterations.linear));
  PetscCall(HjArchiveInteger(archive, "solve_nonlinear_iterations", &newton->done.nonlinear));
  PetscCall(HjArchiveInteger(archive, "solve_linear_iterations", &newton->done.linear));
  PetscCall(HjArchiveNumbers(archive, "size", 1, &newton->size));
  PetscCall(HjArchiveNumbers(archive, "first_size", 1, &newton->first_size));
  PetscCall(HjArchiveNumbers(archive, "first_error", 1, &newton->first_error));
  PetscCall(HjArchiveNumbers(archive, "first_residual", 1, &newton->first_residual));
  PetscCall(HjArchiveNumbers(archive, "last_residual", 1, &newton->last_residual));
  PetscCall(HjArchiveNumbers(archive, "last_error", 1, &newton->last_error));
  PetscCall(HjArchiveNumbers(archive, "milestone", 1, &newton->milestone));
  PetscCall(HjArchiveNumbers(archive, "reach", 1, &newton->reach));
  newton->is_resuming = HjArchiveIsLoading(archive);
  bool has_patch = newton->patch;
  HjArchiveAskFor(archive, "patched_error", &has_patch);
  if (!has_patch) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjArchiveNumbers(archive, "patched_error", 1, &newton->patched_error));
  PetscCall(HjArchiveInteger(archive, "level_patch_iterations", &newton->iterations.on_patches));
  PetscCall(HjArchiveInteger(archive, "solve_patch_iterations", &newton->done.on_patches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjNewtonSolve(HjNewton newton, HjNewtonGoal goal, Vec state, HjNewtonEnd *end) {
  PetscFunctionBeginUser;
  newton->goal = goal;
  newton->remaining_error = newton->patch_tolerance = 0;
  if (goal.is_solved && !newton->has_tolerance) {
    newton->is_resuming = false;
    PetscCall(Poll(newton, true));
    *end = newton->is_stopped ? HJ_NEWTON_STOPPED : HJ_NEWTON_CONVERGED;
    if (newton->is_stopped || !newton->is_watched) PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (!newton->is_resuming) {
    newton->done = (HjIterations){0};
    newton->first_error = -1;
    newton->patched_error = INFINITY;
  }
  newton->before = newton->done;
  PetscInt limit =
      newton->stops_on_error ? goal.max_iterations : PetscMax(goal.max_iterations, MIN_RESIDUAL_ITERATIONS);
  if (newton->own_limit >= 0) limit = newton->own_limit;
  PetscCall(SNESSetTolerances(newton->snes, PETSC_CURRENT, PETSC_CURRENT, PETSC_CURRENT,
                              PetscMax(limit - newton->before.nonlinear, 0), PETSC_CURRENT));
  PetscCall(SNESSolve(newton->snes, NULL, state));

  SNESConvergedReason reason;
  PetscCall(SNESGetConvergedReason(newton->snes, &reason));
  *end = newton->is_stopped ? HJ_NEWTON_STOPPED : reason > 0 ? HJ_NEWTON_CONVERGED : HJ_NEWTON_FAILED;
  if (!newton->is_stopped) PetscCall(CountIterations(newton));
  newton->iterations.nonlinear += newton->done.nonlinear;
  newton->iterations.linear += newton->done.linear;
  newton->iterations.on_patches += newton->done.on_patches;
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjIterations HjNewtonGetIterations(HjNewton newton) { return newton->iterations; }
double HjNewtonGetError(HjNewton newton) { return newton->remaining_error / GetRootCount(newton); }
bool HjNewtonHasPrecision(HjNewton newton) {
  return fmin(newton->remaining_error, newton->tolerance) <= (newton->goal.precision + ROUND_OFF) * newton->size;
}
bool HjNewtonIsAutomatic(HjNewton newton) { return newton->stops_on_error && newton->own_limit < 0; }
SNES HjNewtonGetSNES(HjNewton newton) { return newton->snes; }
