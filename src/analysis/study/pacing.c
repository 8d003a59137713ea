#include "analysis/study/pacing.h"

#include "formula/calculus.h"

// The share of the error that may be due to the steps.
#define AIMED_SHARE 0.03

// Of the steps: from one level to the next, at one restart, and over all restarts.
#define MOST_PER_LEVEL 4.0
#define MOST_PER_RESTART 4.0
#define MOST_IN_ALL 256.0

bool HjPacingIsInDoubt(const HjStudyTable *table) {
  HjProblem problem = table->problem;
  const HjFormula *time = &problem->time.variable;
  if (problem->equation == HJ_EQUATION_SCALAR) return HjDependsOn(problem->graph, problem->scalar.hamiltonian, 1, time);
  bool varies = false;
  for (int i = 0; i < problem->num_coordinates; i++)
    varies |= HjDependsOn(problem->graph, problem->section.flow[i], 1, time);
  for (int c = 0; c < problem->num_unknowns; c++)
    varies |= HjDependsOn(problem->graph, problem->section.force[c], 1, time);
  return varies;
}

void HjPacingCheckOrder(HjPacing *pacing, const HjStudyTable *table, const HjNorms errors[]) {
  double order = pacing->order;
  for (int f = 0; f < table->num_fields; f++)
    if (errors[f].of[HJ_NORM_LINF] > HjStudyTableGetRoundOff(table, f, 0))
      order = fmin(order, log2(pacing->errors[f].of[HJ_NORM_L2] / errors[f].of[HJ_NORM_L2]));
  // A corner in time leaves the second order, and a jump the first.
  if (order < pacing->order - 1) pacing->rough_order = order < 1.5 || pacing->rough_order == 1 ? 1 : 2;
  if (!pacing->rough_order) return;
  pacing->order = PetscMin(pacing->order, pacing->rough_order);
  // Their errors depend on where they fall within a step, so those measured may be small by chance.
  for (int f = 0; f < table->num_fields; f++)
    for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
      pacing->errors[f].of[norm] = 2 * fmax(pacing->errors[f].of[norm], exp2(pacing->order) * errors[f].of[norm]);
}

void HjPacingAssess(const HjPacing *pacing, HjStudyTable *table) {
  HjStudyLevel *level = &table->levels[table->num_done - 1];
  const double scale = pow((double)table->levels[0].steps / level->steps, pacing->order);
  for (int f = 0; f < table->num_fields; f++)
    for (int norm = 0; norm < HJ_NUM_NORMS; norm++) level->time_errors[f].of[norm] = scale * pacing->errors[f].of[norm];
}

// The factor in a level's steps that brings a field's error in time down to its share of `errors`, or to round-off.
static double GetNeed(const HjPacing *pacing, const HjStudyTable *table, int field, int level, HjNorms errors) {
  const double *in_time = table->levels[level].time_errors[field].of;
  double excess = 0;
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    excess = fmax(excess, in_time[norm] / (AIMED_SHARE * errors.of[norm]));
  excess = fmin(excess, in_time[HJ_NORM_LINF] / (0.25 * HjStudyTableGetRoundOff(table, field, level)));
  return pow(excess, 1.0 / pacing->order);
}

// What the next level's errors should be, or NaN.
static HjNorms Predict(const HjStudyTable *table, int field) {
  const int last = table->num_done - 1;
  HjStudyRow row = HjStudyTableGetRow(table, HjStudyTableGetReference(table, field), field, last);
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    row.errors.of[norm] /= exp2(fmin(row.orders.of[norm] + 0.5, table->order));
  return row.errors;
}

double HjPacingGetNextSteps(const HjPacing *pacing, const HjStudyTable *table) {
  const int last = table->num_done - 1;
  double factor = 1;
  for (int f = 0; f < table->num_fields; f++) {
    const HjStudyRow row = HjStudyTableGetRow(table, HjStudyTableGetReference(table, f), f, last);
    if (table->levels[last].time_errors[f].of[HJ_NORM_LINF] <= HjStudyTableGetRoundOff(table, f, last)) continue;
    // Where shorter steps have been given up, they only follow the grid.
    if (row.cause == HJ_CAUSE_TIME) return 2.0 * table->levels[last].steps;
    const bool is_known = !isnan(row.errors.of[HJ_NORM_LINF]);
    const double need =
        is_known ? GetNeed(pacing, table, f, last, Predict(table, f)) : exp2((double)table->order / pacing->order);
    factor = fmax(factor, fmin(need, MOST_PER_LEVEL));
  }
  return ceil(factor * table->levels[last].steps);
}

double HjPacingGetRestart(const HjPacing *pacing, const HjStudyTable *table) {
  double factor = 0;
  for (int f = 0; f < table->num_fields; f++)
    for (int level = 0; level < table->num_done; level++) {
      const HjStudyRow row = HjStudyTableGetRow(table, HjStudyTableGetReference(table, f), f, level);
      if (row.cause != HJ_CAUSE_TIME || row.is_extrapolated) continue;
      // An error that is mostly in time says nothing of how far below it that in space lies.
      const bool is_hidden = table->levels[level].time_errors[f].of[HJ_NORM_L2] > 0.7 * row.errors.of[HJ_NORM_L2];
      factor = fmax(factor, is_hidden ? MOST_PER_RESTART : GetNeed(pacing, table, f, level, row.errors));
    }
  // Steps of first order would have to be more than anyone would wait for.
  const double most = pacing->first_steps * (pacing->order == 1 ? MOST_PER_RESTART : MOST_IN_ALL);
  const double steps = ceil(fmin(factor * table->levels[0].steps, most));
  return steps > table->levels[0].steps ? steps : 0;
}
