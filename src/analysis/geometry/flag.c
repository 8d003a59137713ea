#include "analysis/geometry/flag.h"

#include <math.h>
#include <stdlib.h>

#include "base/allocate.h"
#include "mechanics/linear.h"

enum {
  MAX_COLUMNS = HJ_MAX_RANK + 2,
  MAX_NEW_NODES = 4000000, // Of the graph, whose formulas treble with each layer.
  MAX_PAUSE = 4,           // Layers without growth at a singular point.
};

// A row whose slopes are small but not zero leaves a small remainder too: up to this multiple of their share.
#define LEEWAY 1e4

// Rounding bounds grow with each layer. Unless the last pivot still stands this far out of them, they may hide the
// next.
#define CLEAR 1e-9

void HjConditionsAdd(const HjTrial *trial, HjFormula weight, const HjCondition *condition, HjConditions *conditions) {
  HjCondition weighted = {{HJ_ZERO}};
  HjAddMultiple(trial->graph, trial->dim + 2, weight, condition->at, weighted.at);
  bool is_empty = true;
  for (int i = 0; i < trial->dim + 2; i++) is_empty &= weighted.at[i] == HJ_ZERO;
  if (is_empty) return;
  HjCondition *items = HjResize(conditions->items, conditions->count + 1, sizeof weighted);
  if (!items) return;
  conditions->items = items;
  conditions->items[conditions->count++] = weighted;
}

void HjConditionsAddAt(const HjTrial *trial, int point, HjFormula weight, HjCondition condition,
                       HjConditions *conditions) {
  for (int i = 0; i < trial->dim + 2; i++) condition.at[i] = HjTrialFixMomenta(trial, point, condition.at[i]);
  HjConditionsAdd(trial, weight, &condition, conditions);
}

HjSampled *HjConditionsSample(const HjTrial *trial, int count, const HjCondition conditions[]) {
  const int width = trial->dim + 2;
  HjFormula *entries = HjAllocate((size_t)count * width, sizeof *entries);
  if (!entries) return NULL;
  for (int k = 0; k < count * width; k++) entries[k] = conditions[k / width].at[k % width];
  HjSampled *sampled = HjTrialSample(trial, count * width, entries);
  free(entries);
  return sampled;
}

HjIdentityTest HjConditionsHold(const HjTrial *trial, const HjConditions *conditions) {
  HjFormula *values = HjAllocate(conditions->count, sizeof *values);
  for (int k = 0; k < conditions->count && values; k++) values[k] = conditions->items[k].at[HjConditionValue(trial)];
  const HjIdentityTest outcome = HjTrialVanish(trial, conditions->count, values);
  free(values);
  return outcome;
}

/// A condition at one point, with the rounding bound of each entry.
typedef struct {
  double values[MAX_COLUMNS], bounds[MAX_COLUMNS];
  int pivot;
} Row;

/// The conditions so far at one point, in echelon form.
typedef struct {
  bool is_spoilt; ///< By a value that is not finite, or one that may or may not be zero.
  int rank;
  double defect;
  double clarity; ///< The share of its bound that the last pivot reaches.
  Row rows[MAX_COLUMNS];
} Echelon;

typedef struct {
  HjTrial *trial;
  Echelon *echelons; ///< Shape [HJ_TRIAL_POINTS].
  bool keeps_all;    ///< Whether a condition that raises no rank still takes part in later commutators.
} Growth;

static void Eliminate(int num_columns, const Row *basis, Row *row) {
  const int pivot = basis->pivot;
  const double factor = row->values[pivot] / basis->values[pivot];
  const double bound = (row->bounds[pivot] + fabs(factor) * basis->bounds[pivot]) / fabs(basis->values[pivot]);
  for (int i = 0; i < num_columns; i++) {
    row->values[i] -= factor * basis->values[i];
    row->bounds[i] += fabs(factor) * basis->bounds[i] + bound * fabs(basis->values[i]);
  }
  row->values[pivot] = row->bounds[pivot] = 0;
}

// Return whether the row raises the rank.
static bool Absorb(const HjTrial *trial, Row *row, Echelon *echelon) {
  const int last = HjConditionValue(trial);
  for (int k = 0; k < echelon->rank; k++) Eliminate(last + 1, &echelon->rows[k], row);
  double largest = 0, slopes = 0;
  for (int i = 0; i <= last; i++) {
    const double share = HjRelativeSize(row->values[i], row->bounds[i]);
    echelon->is_spoilt |= isnan(share);
    if (i == last) continue;
    slopes = fmax(slopes, share);
    const double size = fabs(row->values[i]) / trial->scales[i];
    if (share < HJ_SURELY_NOT_ZERO || size <= largest) continue;
    largest = size;
    row->pivot = i;
  }
  echelon->is_spoilt |= slopes > HJ_SURELY_ZERO && largest == 0;
  if (echelon->is_spoilt) return false;
  if (largest > 0) echelon->clarity = HjRelativeSize(row->values[row->pivot], row->bounds[row->pivot]);
  if (largest > 0) echelon->rows[echelon->rank++] = *row;
  else echelon->defect = fmax(echelon->defect, HjRelativeSize(row->values[last], row->bounds[last]) - LEEWAY * slopes);
  return largest > 0;
}

// Absorb a condition at every point. Return whether it raises a rank, and give the size of its vector field.
static bool AbsorbSampled(Growth *growth, const HjSampled sampled[], double *size) {
  const HjTrial *trial = growth->trial;
  bool raises = false;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) {
    if (growth->echelons[k].is_spoilt) continue;
    Row row = {.pivot = 0};
    for (int i = 0; i < trial->dim + 2; i++) {
      row.values[i] = sampled[i].values[k];
      row.bounds[i] = sampled[i].bounds[k];
    }
    raises |= Absorb(trial, &row, &growth->echelons[k]);
  }
  *size = 0;
  for (int i = 0; i <= trial->dim; i++) *size = fmax(*size, HjSampledGetSize(&sampled[i]) / trial->scales[i]);
  return raises;
}

// Add those of `candidates[count]` that matter to a layer, at unit size. Return the largest size of those that raise a
// rank, or 0 if none does.
static double Extend(Growth *growth, int count, const HjCondition candidates[], HjConditions *layer) {
  const HjTrial *trial = growth->trial;
  const size_t width = trial->dim + 2;
  HjSampled *sampled = HjConditionsSample(trial, count, candidates);
  double largest = 0;
  for (int k = 0; k < count && sampled; k++) {
    double size;
    const bool raises = AbsorbSampled(growth, &sampled[k * width], &size);
    if (raises) largest = fmax(largest, size);
    if (raises || growth->keeps_all)
      HjConditionsAdd(trial, HjParameter(trial->graph, size > 0 ? 1 / size : 1), &candidates[k], layer);
  }
  free(sampled);
  return largest;
}

static HjCondition Mix(HjTrial *trial, const HjConditions *conditions) {
  HjCondition sum = {{HJ_ZERO}};
  for (int k = 0; k < conditions->count; k++)
    HjAddMultiple(trial->graph, trial->dim + 2, HjTrialDraw(trial, 1), conditions->items[k].at, sum.at);
  return sum;
}

static HjCondition Commute(const HjTrial *trial, const HjCondition pair[2]) {
  HjCondition commutator = {{HJ_ZERO}};
  for (int k = 0; k < 2; k++) {
    HjPhaseVector field = {{HJ_ZERO}};
    for (int i = 0; i <= trial->dim; i++) field.at[i] = pair[k].at[i];
    HjCondition rate;
    HjTrialDifferentiate(trial, &field, trial->dim + 2, pair[1 - k].at, rate.at);
    HjAddMultiple(trial->graph, trial->dim + 2, HjNumber(trial->graph, k ? -1 : 1), rate.at, commutator.at);
  }
  return commutator;
}

// If the commutator of two drawn mixtures lies in the span, then so do all.
static HjConditions NextLayer(Growth *growth, const HjConditions *generators, const HjConditions *previous) {
  HjConditions layer = {0};
  for (bool raises = true; raises;) {
    const HjCondition pair[] = {Mix(growth->trial, generators), Mix(growth->trial, previous)};
    const HjCondition commutator = Commute(growth->trial, pair);
    raises = Extend(growth, 1, &commutator, &layer) > 0;
  }
  return layer;
}

static void Summarise(const Growth *growth, HjFlag *flag) {
  int rank = 0, num_sound = 0, num_below = 0;
  double defect = 0, clarity = 0;
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) rank = PetscMax(rank, growth->echelons[k].rank);
  for (int k = 0; k < HJ_TRIAL_POINTS; k++) {
    const Echelon *echelon = &growth->echelons[k];
    defect = fmax(defect, echelon->defect);
    if (!echelon->is_spoilt && echelon->rank == rank) clarity = fmax(clarity, rank ? echelon->clarity : 1);
    num_sound += !echelon->is_spoilt;
    num_below += !echelon->is_spoilt && echelon->rank < rank;
  }
  flag->growth[flag->num_layers++] = rank;
  flag->is_clear = clarity >= CLEAR;
  flag->share_below = num_sound ? (double)num_below / num_sound : NAN;
  flag->is_solvable = (HjIdentityTest){HJ_UNDECIDED, defect};
  if (defect >= HJ_SURELY_NOT_ZERO) flag->is_solvable.verdict = HJ_NO;
  else if (defect <= HJ_SURELY_ZERO && num_sound) flag->is_solvable.verdict = HJ_YES;
}

static HjFlag Grow(Growth *growth, const HjConditions *conditions, int full_rank, HjConditions *implied) {
  HjTrial *trial = growth->trial;
  growth->echelons = HjAllocate(HJ_TRIAL_POINTS, sizeof(Echelon));
  if (!growth->echelons) return (HjFlag){.num_layers = 1};
  const int last_node = HjGraphGetSize(trial->graph) + MAX_NEW_NODES;
  HjConditions generators = {0}, layer = {0};
  const HjFormula size = HjParameter(trial->graph, Extend(growth, conditions->count, conditions->items, &generators));
  HjFlag flag = {0};
  Summarise(growth, &flag);
  for (int pause = 0; flag.num_layers < HJ_MAX_LAYERS && HjGraphGetSize(trial->graph) < last_node;) {
    if (flag.is_solvable.verdict == HJ_NO || HjFlagGetRank(&flag) >= full_rank || pause > MAX_PAUSE) break;
    const HjConditions next = NextLayer(growth, &generators, flag.num_layers == 1 ? &generators : &layer);
    free(layer.items);
    layer = next;
    for (int k = 0; k < layer.count && implied; k++) HjConditionsAdd(trial, size, &layer.items[k], implied);
    Summarise(growth, &flag);
    flag.needs_commutators = flag.is_solvable.verdict == HJ_NO;
    pause = HjFlagGetRank(&flag) > flag.growth[flag.num_layers - 2] ? 0 : pause + 1;
    flag.is_closed = layer.count == 0 && flag.is_clear;
    if (layer.count == 0) break;
  }
  while (flag.num_layers > 1 && HjFlagGetRank(&flag) == flag.growth[flag.num_layers - 2]) flag.num_layers--;
  if (!flag.is_closed && flag.is_solvable.verdict == HJ_YES) flag.is_solvable.verdict = HJ_UNDECIDED;
  free(layer.items);
  free(generators.items);
  free(growth->echelons);
  return flag;
}

HjFlag HjFlagGrow(HjTrial *trial, const HjConditions *conditions, HjConditions *implied) {
  return Grow(&(Growth){.trial = trial}, conditions, MAX_COLUMNS, implied);
}

HjFlag HjFlagGrowAt(const HjTrial *trial, const HjConditions *conditions, const double point[], int full_rank) {
  HjTrial *fixed = HjAllocate(1, sizeof *fixed);
  if (!fixed) return (HjFlag){.num_layers = 1};
  *fixed = *trial;
  for (int i = 0; i <= trial->dim; i++)
    for (int k = 0; k < HJ_TRIAL_POINTS && !isnan(point[i]); k++) fixed->points[i][k] = point[i];
  const HjFlag flag = Grow(&(Growth){.trial = fixed, .keeps_all = true}, conditions, full_rank, NULL);
  free(fixed);
  return flag;
}
