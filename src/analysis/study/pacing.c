#include "analysis/study/pacing.h"

#include "formula/calculus.h"
#include "problem/traits.h"

// The share of the error that may be due to the steps.
#define AIMED_SHARE 0.03

// Of the steps: from one level to the next, at one restart, and over all restarts.
#define MOST_PER_LEVEL 4.0
#define MOST_PER_RESTART 4.0
#define MOST_IN_ALL 256.0

bool HjPacingIsInDoubt(const HjStudyTable *table) { return HjProblemVariesInTime(table->problem); }

// A stage of a step is of low order, and so disagrees with data that moves. Beside its face, that leaves an error of
// dt^3 times a power of dt/h, which makes up the method's order. This is by how much it grows with each level.
static HjNorms GetGrowth(const HjPacing *pacing, const HjStudyTable *table) {
  HjProblem problem = table->problem;
  bool moves = false;
  for (int i = 0; i < problem->num_coordinates; i++)
    for (int side = 0; side < 2 && !problem->coordinates[i].is_periodic; side++) {
      const HjFormula *data = problem->boundary[i][side].values;
      for (int c = 0; data && c < problem->num_unknowns; c++)
        moves |= HjDependsOn(problem->graph, data[c], 1, &problem->time.variable) || HjProblemVariesInTime(problem);
    }
  if (!moves || pacing->order <= 3) return (HjNorms){{1, 1, 1}};
  const double growth = exp2(pacing->order - 3); // The layer gets thinner, which the means feel.
  return (HjNorms){{growth / 2, growth / M_SQRT2, growth}};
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
  const HjNorms growth = GetGrowth(pacing, table);
  for (int f = 0; f < table->num_fields; f++)
    for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
      level->time_errors[f].of[norm] = scale * pow(growth.of[norm], table->num_done - 1) * pacing->errors[f].of[norm];
}

// The factor in the steps that brings an error in time down to its share of `errors`, or to round-off.
static double GetNeed(const HjPacing *pacing, HjNorms in_time, HjNorms errors, double round_off) {
  double excess = 0;
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    excess = fmax(excess, in_time.of[norm] / (AIMED_SHARE * errors.of[norm]));
  excess = fmin(excess, in_time.of[HJ_NORM_LINF] / (0.25 * round_off));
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
  const HjNorms growth = GetGrowth(pacing, table);
  double factor = 1;
  for (int f = 0; f < table->num_fields; f++) {
    const HjStudyRow row = HjStudyTableGetRow(table, HjStudyTableGetReference(table, f), f, last);
    const double round_off = HjStudyTableGetRoundOff(table, f, last);
    HjNorms in_time = table->levels[last].time_errors[f];
    for (int norm = 0; norm < HJ_NUM_NORMS; norm++) in_time.of[norm] *= growth.of[norm];
    if (in_time.of[HJ_NORM_LINF] <= round_off / growth.of[HJ_NORM_LINF]) continue;
    // Where shorter steps have been given up, they only follow the grid.
    if (row.cause == HJ_CAUSE_TIME) return 2.0 * table->levels[last].steps;
    const bool is_known = !isnan(row.errors.of[HJ_NORM_LINF]);
    const double need = is_known ? GetNeed(pacing, in_time, Predict(table, f), round_off)
                                 : pow(exp2(table->order) * growth.of[HJ_NORM_LINF], 1.0 / pacing->order);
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
      const HjNorms in_time = table->levels[level].time_errors[f];
      const bool is_hidden = in_time.of[HJ_NORM_L2] > 0.7 * row.errors.of[HJ_NORM_L2];
      const double need = GetNeed(pacing, in_time, row.errors, HjStudyTableGetRoundOff(table, f, level));
      factor = fmax(factor, is_hidden ? MOST_PER_RESTART : need);
    }
  // Steps of first order would have to be more than anyone would wait for.
  const double most = pacing->first_steps * (pacing->order == 1 ? MOST_PER_RESTART : MOST_IN_ALL);
  const double steps = ceil(fmin(factor * table->levels[0].steps, most));
  return steps > table->levels[0].steps ? steps : 0;
}
