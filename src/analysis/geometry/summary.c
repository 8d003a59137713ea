// The findings of `check` as JSON.
#include <math.h>

#include "analysis/geometry/report.h"
#include "io/json.h"

static void AddVerdict(HjJson json, const char *key, HjVerdict verdict) {
  if (verdict == HJ_UNDECIDED) HjJsonAddNumber(json, key, NAN);
  else HjJsonAddBoolean(json, key, verdict == HJ_YES);
}

static void AddCounts(HjJson json, const char *key, int count, const int counts[]) {
  double values[HJ_MAX_LAYERS];
  for (int k = 0; k < count; k++) values[k] = counts[k];
  HjJsonAddNumbers(json, key, count, values);
}

static void AddFigures(HjJson json, const HjExistence *existence) {
  const HjFit last = HjExistenceGetFit(existence);
  AddVerdict(json, "exists", existence->verdict);
  AddVerdict(json, "exists_locally", existence->local.verdict);
  HjJsonAddNumber(json, "residual", last.residual);
  HjJsonAddNumber(json, "pointwise_residual", last.pointwise);
  HjJsonBeginArray(json, "grids");
  for (int k = 0; k < existence->num_fits; k++) {
    HjJsonBeginObject(json, NULL);
    AddCounts(json, "points", existence->grid->dim, existence->fits[k].points);
    HjJsonAddNumber(json, "residual", existence->fits[k].fit.residual);
    HjJsonAddInteger(json, "iterations", existence->fits[k].fit.iterations);
    HjJsonEndObject(json);
  }
  HjJsonEndArray(json);
}

static void AddBracket(HjJson json, const char *key, HjProblem problem, const HjBracketFindings *bracket) {
  HjJsonBeginObject(json, key);
  AddVerdict(json, "anchor_preserves_brackets", bracket->anchor.verdict);
  AddVerdict(json, "jacobi_identity", bracket->jacobi.verdict);
  HjJsonBeginObject(json, "conformal_factor");
  AddFigures(json, &bracket->factor);
  HjJsonEndObject(json);
  for (int k = 0; k < 2 && bracket->num_momenta; k++) {
    HjJsonBeginObject(json, k ? "momentum_map" : "casimir");
    for (int i = 0; i < problem->num_conserved; i++)
      AddVerdict(json, problem->conserved[i].name,
                 (k ? bracket->roles[i].is_momentum : bracket->roles[i].is_casimir).verdict);
    HjJsonEndObject(json);
  }
  if (bracket->num_momenta) AddVerdict(json, "closed_on_level_sets", bracket->level_sets.verdict);
  HjJsonEndObject(json);
}

static void AddVerdicts(HjJson json, const HjFindings *findings) {
  HjProblem problem = findings->geometry.problem;
  AddVerdict(json, "lie", HjBracketIsLie(&findings->given));
  AddVerdict(json, "bracket_generating", findings->is_generating);
  AddCounts(json, "growth_vector", findings->flag.num_layers, findings->flag.growth);
  HjJsonBeginObject(json, "invariant_measure");
  AddFigures(json, &findings->measure);
  HjJsonEndObject(json);
  HjJsonBeginObject(json, "hamiltonizable");
  AddVerdict(json, "as_given", findings->given.is_hamiltonizable);
  AddVerdict(json, "with_gauge", findings->is_hamiltonizable_with_gauge);
  HjJsonEndObject(json);
  HjJsonBeginObject(json, "conserved");
  for (int i = 0; i < problem->num_conserved; i++)
    AddVerdict(json, problem->conserved[i].name, findings->conserved[i].verdict);
  HjJsonEndObject(json);
  if (problem->exact.values) {
    HjJsonBeginObject(json, "exact");
    AddVerdict(json, "satisfies_equation", findings->exact.is_solution.verdict);
    AddVerdict(json, "cocycle", findings->exact.is_cocycle.verdict);
    HjJsonEndObject(json);
  }
  AddBracket(json, "given_bracket", problem, &findings->given);
  if (findings->gauge != HJ_GAUGE_NONE) AddBracket(json, "truncated_bracket", problem, &findings->truncated);
}

static void AddMorphism(HjJson json, const HjMorphism *morphism) {
  HjJsonBeginObject(json, "reduction");
  AddVerdict(json, "morphism", morphism->is_morphism);
  AddVerdict(json, "linear", morphism->is_linear.verdict);
  AddVerdict(json, "bracket", morphism->keeps_bracket.verdict);
  AddVerdict(json, "hamiltonian", morphism->keeps_energy.verdict);
  AddVerdict(json, "motion", morphism->keeps_motion.verdict);
  if (morphism->has_lifted_exact) AddVerdict(json, "lifts_exact", morphism->lifted_exact.is_solution.verdict);
  HjJsonEndObject(json);
}

static void AddValues(HjJson json, const HjListing *listing) {
  HjJsonBeginObject(json, "at");
  for (int k = 0; k < listing->count; k++) HjJsonAddNumber(json, listing->items[k].label, listing->items[k].value);
  HjJsonAddNumber(json, "obstruction", listing->obstruction);
  HjJsonAddNumber(json, "obstruction_unit", listing->unit_obstruction);
  if (listing->flag.num_layers && !isnan(listing->flag.share_below))
    AddCounts(json, "growth_vector", listing->flag.num_layers, listing->flag.growth);
  HjJsonEndObject(json);
}

PetscErrorCode HjCheckReportWriteSummary(const HjCheckReport *report, const char *path) {
  PetscFunctionBeginUser;
  HjJson json;
  PetscCall(HjJsonOpen(report->findings->domain.comm, path, &json));
  AddVerdicts(json, report->findings);
  if (report->morphism) AddMorphism(json, report->morphism);
  if (report->place->is_given || !report->findings->geometry.dim) AddValues(json, report->listing);
  HjJsonAddNumber(json, "solve_seconds", report->seconds);
  PetscCall(HjJsonClose(&json));
  PetscFunctionReturn(PETSC_SUCCESS);
}
