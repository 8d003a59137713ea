#include "analysis/geometry/listing.h"

#include <math.h>

#include "base/allocate.h"
#include "formula/calculus.h"

static void Append(HjListing *listing, const char *heading, const char *label, HjFormula formula) {
  HjListed *items = HjArenaGrow(&listing->arena, listing->items, listing->count, sizeof *items);
  if (!items) return;
  listing->items = items;
  listing->items[listing->count++] = (HjListed){heading, label, formula, NAN};
}

static void ListTensors(const HjGeometry *geometry, HjListing *listing) {
  static const char anchor[] = "Anchor", structure_functions[] = "Structure functions";
  const int rank = geometry->rank;
  for (int k = 0; k <= rank; k++) {
    const int a = k < rank ? k : HJ_DRIFT;
    for (int i = 0; i < geometry->dim; i++)
      Append(listing, anchor,
             HjArenaPrint(&listing->arena, "rho_%s^%s", HjGeometryGetDirection(geometry, a),
                          geometry->problem->coordinates[i].name),
             geometry->given.anchors[a][i]);
  }
  HjBivector *structure = HjGeometryGetStructure(geometry, &geometry->given);
  for (int k = 0; k <= rank && structure; k++) {
    const int a = k < rank ? k : HJ_DRIFT;
    for (int b = k < rank ? k + 1 : 0; b < rank; b++) {
      for (int c = 0; c <= rank; c++) {
        if (structure[c].brackets[a][b] == HJ_ZERO) continue;
        const char *label =
            HjArenaPrint(&listing->arena, "C_%s,%s^%s", HjGeometryGetDirection(geometry, a),
                         HjGeometryGetDirection(geometry, b), c < rank ? HjGeometryGetDirection(geometry, c) : "*");
        Append(listing, structure_functions, label, structure[c].brackets[a][b]);
      }
    }
  }
  free(structure);
}

// rho_0(H) + (C_0b^c p_c + Q_b) dH/dp_b, which is what the terms that cancel leave of the rate of H.
static HjFormula GetDissipation(const HjGeometry *geometry) {
  HjGraph graph = geometry->graph;
  HjPhaseVector extra = HjGeometryGetAnchor(geometry, HJ_DRIFT);
  for (int b = 0; b < geometry->rank; b++)
    extra.at[HjTrialMomentum(&geometry->trial, b)] =
        HjAdd(graph, geometry->given.brackets[HJ_DRIFT][b], geometry->forces[b]);
  extra.at[HjTrialAction(&geometry->trial)] = geometry->flow.at[HjTrialAction(&geometry->trial)];
  HjFormula rate;
  HjTrialDifferentiate(&geometry->trial, &extra, 1, &geometry->problem->mechanics.motion->hamiltonian, &rate);
  return rate;
}

static void ListMotion(const HjFindings *findings, HjListing *listing) {
  static const char hamiltonian[] = "Hamiltonian and velocities", equations[] = "Equations of motion",
                    dissipation[] = "Dissipation term";
  const HjGeometry *geometry = &findings->geometry;
  HjProblem problem = geometry->problem;
  Append(listing, hamiltonian, "H", problem->mechanics.motion->hamiltonian);
  for (int a = 0; a < problem->mechanics.system->algebroid.rank; a++)
    Append(listing, hamiltonian, problem->mechanics.velocities[a], problem->mechanics.motion->velocity.components[a]);
  for (int i = 0; i < geometry->dim; i++)
    Append(listing, equations, HjArenaPrint(&listing->arena, "d%s/dt", problem->coordinates[i].name),
           geometry->flow.at[i]);
  for (int a = 0; a < geometry->rank; a++)
    Append(listing, equations, HjArenaPrint(&listing->arena, "dp_%s/dt", HjGeometryGetDirection(geometry, a)),
           geometry->flow.at[HjTrialMomentum(&geometry->trial, a)]);
  if (HjDependsOn(geometry->graph, problem->mechanics.motion->hamiltonian, 1, &problem->mechanics.action))
    Append(listing, equations, "dS/dt", geometry->flow.at[HjTrialAction(&geometry->trial)]);
  Append(listing, dissipation, "dH/dt", GetDissipation(geometry));
  if (findings->is_unforced.verdict != HJ_YES)
    Append(listing, dissipation, "r_0", HjGetExpansionRate(geometry, findings->divergences));
  if (findings->gauge != HJ_GAUGE_FOUND) return;
  const char *label = HjArenaPrint(&listing->arena, "Lambda_%s,%s,%s", HjGeometryGetDirection(geometry, 0),
                                   HjGeometryGetDirection(geometry, 1), HjGeometryGetDirection(geometry, 2));
  Append(listing, "The only truncation that could make it Hamiltonizable", label, findings->found_gauge);
}

static HjFormula *CollectFormulas(const HjListing *listing) {
  HjFormula *formulas = HjAllocate(listing->count, sizeof *formulas);
  for (int k = 0; k < listing->count && formulas; k++) formulas[k] = listing->items[k].formula;
  return formulas;
}

// The one value that a formula takes everywhere, or NaN.
static double FindConstant(const HjSampled *sampled) {
  int best = 0;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++)
    if (sampled->bounds[k] < sampled->bounds[best] || !isfinite(sampled->bounds[best])) best = k;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++)
    if (!(HjRelativeSize(sampled->values[k] - sampled->values[best], sampled->bounds[k]) <= HJ_SURELY_ZERO)) return NAN;
  return sampled->values[best];
}

static double FindObstruction(const HjFindings *findings, const HjPhasePoint *place, bool is_orthonormal) {
  const HjTrial *trial = &findings->geometry.trial;
  const HjConditions conditions = HjFindingsGetObstruction(findings, is_orthonormal);
  HjFormula entries[HJ_MAX_RANK * (HJ_MAX_RANK + 1)];
  double rows[HJ_MAX_RANK * (HJ_MAX_RANK + 1)];
  int count = 0, rank;
  for (int k = 0; k < conditions.count; k++)
    for (int i = 0; i <= trial->dim; i++)
      entries[count++] = conditions.items[k].at[i < trial->dim ? i : HjConditionValue(trial)];
  free(conditions.items);
  HjTrialEvaluateAt(trial, place->values, count, entries, rows);
  for (int k = 0; k < count; k++)
    if (!isfinite(rows[k])) return NAN;
  return HjRotateRows(conditions.count, trial->dim, rows, &rank);
}

static void EvaluateAt(const HjFindings *findings, const HjPhasePoint *place, HjListing *listing) {
  const HjTrial *trial = &findings->geometry.trial;
  HjFormula *formulas = CollectFormulas(listing);
  double *values = HjAllocate(listing->count, sizeof *values);
  if (!values) {
    free(formulas);
    return;
  }
  HjTrialEvaluateAt(trial, place->values, listing->count, formulas, values);
  HjFormula missing[HJ_MAX_PHASE];
  int num_missing = 0;
  for (int i = 0; i < trial->count; i++)
    if (isnan(place->values[i])) missing[num_missing++] = trial->variables[i];
  for (int k = 0; k < listing->count; k++)
    if (isfinite(values[k]) && !HjDependsOn(trial->graph, formulas[k], num_missing, missing))
      listing->items[k].value = values[k] + 0.0;
  free(values);
  free(formulas);
  listing->obstruction = FindObstruction(findings, place, false);
  listing->unit_obstruction = FindObstruction(findings, place, true);
  if (place->is_given && trial->dim)
    listing->flag = HjFlagGrowAt(trial, &findings->anchors, place->values, HjFlagGetRank(&findings->flag));
}

HjListing HjListFormulas(const HjFindings *findings, const HjPhasePoint *place) {
  const HjTrial *trial = &findings->geometry.trial;
  HjListing listing = {0};
  ListTensors(&findings->geometry, &listing);
  const int num_components = listing.count;
  ListMotion(findings, &listing);
  HjFormula *formulas = CollectFormulas(&listing);
  HjSampled *sampled = HjTrialSample(trial, listing.count, formulas);
  int num_kept = 0;
  for (int k = 0; k < listing.count && sampled; k++) {
    if (HjSampledVanish(1, &sampled[k]).verdict == HJ_YES) listing.items[k].formula = HJ_ZERO;
    listing.items[k].value = FindConstant(&sampled[k]);
    if (k >= num_components || listing.items[k].formula != HJ_ZERO) listing.items[num_kept++] = listing.items[k];
  }
  listing.count = num_kept;
  free(sampled);
  free(formulas);
  EvaluateAt(findings, place, &listing);
  return listing;
}
