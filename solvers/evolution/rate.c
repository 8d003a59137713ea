#include "solvers/evolution/rate.h"

#include "problem/traits.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"

// The leading members of a report are combined by their greatest value.
enum { NUM_GREATEST = offsetof(HjStageReport, summed_error) / sizeof(double) };

static const HjStageReport empty_report = {.greatest = -INFINITY, .least_negated = -INFINITY};

PetscErrorCode HjRateCreate(HjProblem problem, HjGrid grid, int order, HjRate *rate) {
  PetscFunctionBeginUser;
  HjRate self;
  PetscCall(PetscNew(&self));
  *self = (struct HjRate_){.problem = problem,
                           .grid = grid,
                           .direction = problem->time.upper > problem->time.lower ? 1 : -1,
                           .report = empty_report};
  *rate = self;
  PetscCall(HjSchemeCreateEvolution(problem, grid, order, &self->scheme));
  PetscCall(HjBlockCreate(&self->scheme, grid, &self->block));
  PetscCall(HjHaloCreate(grid, problem->num_unknowns, HJ_HALO_WIDTH, &self->halo));
  HjHaloSetOddUnknowns(self->halo);
  PetscCall(HjInflowCreate(problem, grid, order, &self->inflow));
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++)
      self->block.faces[a][side].data = HjInflowGetFace(self->inflow, a, side)->residuals;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRateDestroy(HjRate *rate) {
  PetscFunctionBeginUser;
  if (!*rate) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjPolarFilterDestroy(&(*rate)->filter));
  PetscCall(HjInflowDestroy(&(*rate)->inflow));
  PetscCall(HjHaloDestroy(&(*rate)->halo));
  PetscCall(HjBlockDestroy(&(*rate)->block));
  PetscCall(HjSchemeDestroy(&(*rate)->scheme));
  PetscCall(PetscFree(*rate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRateFilterPoles(HjRate rate) {
  PetscFunctionBeginUser;
  if (!rate->filter) PetscCall(HjPolarFilterCreate(rate->problem, rate->grid, rate->scheme.order, &rate->filter));
  for (int a = 0; a < rate->grid->dim && rate->filter; a++) rate->block.pace[a] = HjPolarFilterGetPace(rate->filter, a);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRateRunStage(HjRate rate, double progress, const double state[], const HjStage *stage) {
  PetscFunctionBeginUser;
  const double time = rate->direction * progress;
  PetscCall(HjHaloExchange(rate->halo, state));
  HjTablesSetTime(&rate->block.tables, time);
  HjInflowUpdate(rate->inflow, state, time, rate->size);
  HjInflowExtrapolate(rate->inflow, rate->halo, rate->scheme.order, state, 1);

  const HjView view = HjHaloGetView(rate->halo, state);
  HjStageReport report;
  rate->scheme.calls.evolution->stage(&rate->block, &view, stage, &report);
  if (rate->filter) HjPolarFilterApply(rate->filter, state, stage, &report);
  double *sofar = (double *)&rate->report;
  for (int k = 0; k < NUM_GREATEST; k++) sofar[k] = fmax(sofar[k], ((const double *)&report)[k]);
  rate->report.summed_error += report.summed_error;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRateEvaluate(HjRate rate, double progress, Vec state, Vec change) {
  PetscFunctionBeginUser;
  const double *values;
  HjStage stage = {.rate_weight = 1};
  PetscCall(VecGetArrayRead(state, &values));
  PetscCall(VecGetArrayWrite(change, &stage.out));
  PetscCall(HjRateRunStage(rate, progress, values, &stage));
  PetscCall(VecRestoreArrayWrite(change, &stage.out));
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRateTakeReport(HjRate rate, HjStageReport *report) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Allreduce(&rate->report, report, NUM_GREATEST, MPI_DOUBLE, MPI_MAX, rate->grid->comm));
  PetscCallMPI(
      MPI_Allreduce(&rate->report.summed_error, &report->summed_error, 1, MPI_DOUBLE, MPI_SUM, rate->grid->comm));
  rate->report = empty_report;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRateInspect(HjRate rate, double progress, Vec state, HjStageReport *report) {
  PetscFunctionBeginUser;
  Vec change;
  rate->report = empty_report;
  PetscCall(VecDuplicate(state, &change));
  PetscCall(HjRateEvaluate(rate, progress, state, change));
  PetscCall(VecDestroy(&change));
  PetscCall(HjRateTakeReport(rate, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// With nodes infinitely far apart, the flow adds nothing to the frequency.
PetscErrorCode HjRateMeasureFriction(HjRate rate, double progress, Vec state, double *frequency) {
  PetscFunctionBeginUser;
  double inverse_spacing[HJ_MAX_AXES];
  HjStageReport report;
  memcpy(inverse_spacing, rate->block.inverse_spacing, sizeof inverse_spacing);
  memset(rate->block.inverse_spacing, 0, sizeof inverse_spacing);
  PetscCall(HjRateInspect(rate, progress, state, &report));
  memcpy(rate->block.inverse_spacing, inverse_spacing, sizeof inverse_spacing);
  *frequency = report.frequency;
  PetscFunctionReturn(PETSC_SUCCESS);
}

double HjRateGetDuration(HjRate rate) { return fabs(rate->problem->time.upper - rate->problem->time.lower); }

double HjRateGetSize(HjRate rate, double least, double greatest) {
  // A constant added to S changes nothing but its round-off.
  const double largest = fmax(-least, greatest);
  return rate->problem->equation == HJ_EQUATION_SCALAR ? fmax(greatest - least, 1e-3 * largest) : largest;
}

void HjRateSetSize(HjRate rate, double size) {
  rate->size = size;
  rate->block.inverse_size = size > 1e-100 ? 1 / size : 1;
}

void HjRateConstrain(HjRate rate, double progress, const double state[], double out[]) {
  const double time = rate->direction * progress;
  if (HjProblemHasBounds(rate->problem)) {
    const HjView view = HjHaloGetView(rate->halo, state);
    HjTablesSetTime(&rate->block.tables, time);
    rate->scheme.calls.evolution->bound(&rate->block, &view, out);
  } else if (out != state)
    memcpy(out, state, rate->grid->num_local * (size_t)rate->problem->num_unknowns * sizeof *out);
  HjInflowUpdate(rate->inflow, out, time, rate->size);
  HjInflowImpose(rate->inflow, out);
}

PetscErrorCode HjRateCheckInflow(HjRate rate, double progress, const HjStageReport *report) {
  PetscFunctionBeginUser;
  if (rate->problem->equation == HJ_EQUATION_SCALAR) PetscFunctionReturn(PETSC_SUCCESS);
  const double error = pow(8.0 / HjGridGetLongestAxis(rate->grid), rate->scheme.order);
  const double crossing = 1 / HjRateGetDuration(rate);
  for (int a = 0; a < rate->grid->dim; a++)
    for (int side = 0; side < 2; side++) {
      const double tolerance = HjFaceGetInflowTolerance(rate->problem, rate->grid, a, side, fmax(error, 1e-4));
      // Speeds are compared over the lengths of the box, so that refining one axis hides nothing along another.
      const double inflow = report->inflow[a][side] * rate->block.inverse_nodes[a];
      if (inflow <= tolerance * fmax(report->even_frequency, crossing) / HjGridGetLongestAxis(rate->grid)) continue;
      char place[64];
      PetscCall(PetscSNPrintf(place, sizeof place, "t = %.6g", rate->direction * progress));
      PetscCall(HjRefuseInflow(rate->problem, rate->grid, a, side, place));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
