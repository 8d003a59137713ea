#include "solvers/evolution/choice.h"

#include "base/options.h"
#include "formula/calculus.h"
#include "problem/traits.h"
#include "solvers/boundary.h"
#include "solvers/evolution/fused.h"

// A problem whose formulas vary in time gets at least this many steps, so that they cannot vary unseen. It is prime, to
// keep out of step with them.
enum { MIN_STEPS = 37 };

static bool VariesInTime(HjProblem problem, HjGrid grid) {
  const HjFormula *time = &problem->time.variable;
  bool varies = HjProblemVariesInTime(problem);
  for (int side = 0; side < 2; side++) {
    const HjFormula *bound = problem->scalar.bounds[side].values;
    varies |= bound && HjDependsOn(problem->graph, *bound, 1, time);
    for (int a = 0; a < grid->dim; a++) {
      const HjData *data = HjFaceGetData(problem, grid, a, side);
      for (int c = 0; data && c < problem->num_unknowns; c++)
        varies |= HjDependsOn(problem->graph, data->values[c], 1, time);
    }
  }
  return varies;
}

static PetscErrorCode FormRate(TS ts, PetscReal progress, Vec state, Vec change, void *context) {
  (void)ts;
  return HjRateEvaluate(context, progress, state, change);
}

// Without a step from the user, an implicit method chooses its own. Each family's estimate means something else, and
// its tolerance here leaves an error of a few millionths after a unit of time.
static PetscErrorCode SetImplicitControl(HjChoice *choice) {
  PetscFunctionBeginUser;
  TSAdapt adapt;
  PetscBool has_estimate, has_low_estimate, is_bdf;
  bool has_tolerance;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)choice->ts, &has_estimate, TSARKIMEX, TSROSW, TSBDF, ""));
  PetscCall(
      PetscObjectTypeCompareAny((PetscObject)choice->ts, &has_low_estimate, TSBEULER, TSCN, TSTHETA, TSALPHA, ""));
  PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_rtol", "-ts_atol", NULL}, &has_tolerance));
  PetscCall(TSGetAdapt(choice->ts, &adapt));
  const bool adapts = (has_estimate || has_low_estimate) && (has_tolerance || !choice->has_own_step);
  PetscCall(TSAdaptSetType(adapt, adapts ? TSADAPTBASIC : TSADAPTNONE));
  PetscCall(PetscObjectTypeCompare((PetscObject)choice->ts, TSBDF, &is_bdf));
  // BDF of order 3 takes a quarter of the steps of order 2, but only error control keeps it stable for waves.
  if (is_bdf && adapts) PetscCall(TSBDFSetOrder(choice->ts, 3));
  const double tolerance = has_low_estimate ? 1e-6 : is_bdf ? 2e-9 : 2e-8;
  PetscCall(TSSetTolerances(choice->ts, tolerance, NULL, tolerance, NULL));
  PetscCall(TSSetMaxStepRejections(choice->ts, 40));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjStepTypeRead(MPI_Comm comm, int order, HjStepType *type) {
  PetscFunctionBeginUser;
  enum { NUM_EXPLICIT = 4 };
  static const char *const names[] = {HJ_TS_FUSED, TSRK, TSSSP,   TSEULER,  TSARKIMEX, TSROSW,
                                      TSBDF,       TSCN, TSTHETA, TSBEULER, TSALPHA};
  char name[64] = HJ_TS_FUSED;
  PetscInt place;
  PetscBool is_known;
  PetscCall(PetscOptionsGetString(NULL, NULL, "-ts_type", name, sizeof name, NULL));
  PetscCall(PetscEListFind(PETSC_STATIC_ARRAY_LENGTH(names), names, name, &place, &is_known));
  PetscCheck(is_known, comm, HJ_ERROR_INPUT,
             "-ts_type %s does not suit this equation; use fused, rk, ssp, euler, arkimex, rosw, bdf, cn, theta, "
             "beuler or alpha",
             name);
  PetscCheck(strcmp(name, TSEULER) != 0 || order == 1, comm, HJ_ERROR_INPUT,
             "-ts_type euler is unstable at order %d; use -order 1, or another type", order);
  *type = (HjStepType){.name = names[place], .is_fused = place == 0, .is_explicit = place < NUM_EXPLICIT};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetType(HjRate rate, HjChoice *choice) {
  PetscFunctionBeginUser;
  TS ts = choice->ts;
  HjStepType type;
  PetscCall(HjStepTypeRead(rate->grid->comm, rate->scheme.order, &type));
  PetscCall(HjFusedRegister());
  PetscCall(TSSetType(ts, type.name));
  choice->is_fused = type.is_fused;
  if (type.is_explicit) {
    TSAdapt adapt;
    PetscCall(HjRateFilterPoles(rate));
    PetscCall(TSSetRHSFunction(ts, NULL, FormRate, rate));
    PetscCall(TSSSPSetType(ts, TSSSPRK104)); // If it is that type at all, whose default is of second order.
    bool has_tolerance;
    PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_rtol", NULL}, &has_tolerance));
    PetscCall(TSGetAdapt(ts, &adapt));
    PetscCall(TSAdaptSetType(adapt, has_tolerance && strcmp(type.name, TSRK) == 0 ? TSADAPTBASIC : TSADAPTNONE));
  } else {
    PetscCall(HjImplicitCreate(rate, ts, &choice->implicit));
    PetscCall(SetImplicitControl(choice));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadOwnStep(MPI_Comm comm, HjChoice *choice) {
  PetscFunctionBeginUser;
  PetscBool has_old_name, has_new_name;
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ts_dt", &choice->longest, &has_old_name));
  PetscCall(PetscOptionsGetReal(NULL, NULL, "-ts_time_step", &choice->longest, &has_new_name));
  choice->has_own_step = has_old_name || has_new_name;
  choice->longest = fabs(choice->longest);
  PetscCheck(choice->longest > 0, comm, HJ_ERROR_INPUT, "-ts_dt must not be 0; leave it out for an automatic step");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjChoiceCreate(HjRate rate, HjChoice *choice) {
  PetscFunctionBeginUser;
  *choice = (HjChoice){.longest = INFINITY};
  bool has_range;
  PetscCall(HjHasAnyOption(NULL, (const char *[]){"-ts_max_time", "-ts_init_time", NULL}, &has_range));
  PetscCheck(!has_range, rate->grid->comm, HJ_ERROR_INPUT,
             "-ts_max_time and -ts_init_time do not apply; change the range of time in %s", rate->problem->path);
  PetscCall(ReadOwnStep(rate->grid->comm, choice));
  PetscCall(TSCreate(rate->grid->comm, &choice->ts));
  PetscCall(TSSetErrorIfStepFails(choice->ts, PETSC_FALSE));
  PetscCall(TSSetExactFinalTime(choice->ts, TS_EXACTFINALTIME_MATCHSTEP));
  PetscCall(SetType(rate, choice));
  PetscCall(TSSetFromOptions(choice->ts));
  if (choice->implicit) PetscCall(HjImplicitSetUp(choice->implicit, choice->ts));

  TSAdapt adapt;
  PetscBool is_fixed;
  PetscCall(TSGetAdapt(choice->ts, &adapt));
  PetscCall(PetscObjectTypeCompare((PetscObject)adapt, TSADAPTNONE, &is_fixed));
  choice->is_adaptive = !is_fixed;
  // A step without any estimate of its error follows the grid, even where nothing moves.
  const bool is_blind = !choice->is_fused && !choice->is_adaptive;
  const int fewest = PetscMax(is_blind ? HjGridGetLongestAxis(rate->grid) : 1,
                              VariesInTime(rate->problem, rate->grid) ? MIN_STEPS : 1);
  if (!choice->has_own_step) choice->longest = HjRateGetDuration(rate) / fewest;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjChoiceDestroy(HjChoice *choice) {
  PetscFunctionBeginUser;
  PetscCall(TSDestroy(&choice->ts));
  PetscCall(HjImplicitDestroy(&choice->implicit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjChoiceRequireResumable(const HjChoice *choice) {
  PetscFunctionBeginUser;
  static const char *const remembering[] = {"-ts_adapt_time_step_increase_delay",
                                            "-ts_arkimex_initial_guess_extrapolate",
                                            "-ts_theta_initial_guess_extrapolate",
                                            "-snes_lag_jacobian",
                                            "-snes_lag_preconditioner",
                                            "-ksp_reuse_preconditioner",
                                            "-ksp_initial_guess_nonzero",
                                            "-ksp_guess_type"};
  MPI_Comm comm = PetscObjectComm((PetscObject)choice->ts);
  TSType type;
  TSAdapt adapt;
  PetscBool is_known;
  PetscCall(TSGetType(choice->ts, &type));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)choice->ts, &is_known, HJ_TS_FUSED, TSRK, TSSSP, TSEULER, TSARKIMEX,
                                      TSROSW, TSBDF, TSCN, TSTHETA, TSBEULER, ""));
  PetscCheck(is_known, comm, HJ_ERROR_INPUT,
             "-ts_type %s cannot be resumed exactly; leave out -checkpoint, or use fused, rk, ssp, euler, arkimex, "
             "rosw, bdf, cn, theta or beuler",
             type);
  PetscCall(TSGetAdapt(choice->ts, &adapt));
  PetscCall(TSAdaptGetType(adapt, &type));
  PetscCall(PetscObjectTypeCompareAny((PetscObject)adapt, &is_known, TSADAPTNONE, TSADAPTBASIC, ""));
  PetscCheck(is_known, comm, HJ_ERROR_INPUT,
             "-ts_adapt_type %s cannot be resumed exactly; leave out -checkpoint, or use basic or none", type);
  for (size_t k = 0; k < sizeof remembering / sizeof *remembering; k++) {
    PetscBool is_given;
    PetscCall(PetscOptionsHasName(NULL, NULL, remembering[k], &is_given));
    PetscCheck(!is_given, comm, HJ_ERROR_INPUT,
               "A run with %s cannot be resumed exactly; leave out that or -checkpoint", remembering[k]);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
