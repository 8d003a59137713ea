#include "analysis/study/table.h"

#include <float.h>

// An error that is not in space spoils an order once it is this share of the whole.
#define STRAY_SHARE 0.1

// Characteristics are traced to about this share of the solution's size.
#define TRACING_ERROR 1e-12

// Richardson's estimate takes errors to fall at no lower order.
#define LEAST_ORDER 0.5

static const HjNorms unknown = {{NAN, NAN, NAN}};

HjReference HjStudyTableGetReference(const HjStudyTable *table, int field) {
  return table->problem->exact.values && field < table->problem->num_unknowns ? HJ_AGAINST_EXACT : HJ_AGAINST_FINER;
}

// A field shares in the round-off of larger ones, and one that should be zero is nothing else.
static double GetSize(const HjStudyTable *table, int field, int level) {
  const double *sizes = table->levels[level].sizes;
  double largest = 0;
  for (int f = 0; f < table->num_fields; f++) largest = fmax(largest, sizes[f]);
  return sizes[field] > 1e-12 * largest ? fmax(sizes[field], 1e-3 * largest) : largest;
}

// Rounding errors add up like a random walk, over the steps or along an axis.
double HjStudyTableGetRoundOff(const HjStudyTable *table, int field, int level) {
  int length = table->levels[level].steps;
  for (int a = 0; a < table->dim; a++) length = PetscMax(length, table->levels[level].axes[a].num_nodes);
  return 32 * sqrt(length) * DBL_EPSILON * GetSize(table, field, level);
}

static double GetFloor(const HjStudyTable *table, HjReference reference, int field, int level) {
  const double round_off = HjStudyTableGetRoundOff(table, field, level + (reference == HJ_AGAINST_FINER));
  if (reference != HJ_AGAINST_CHARACTERISTICS) return round_off;
  return fmax(round_off, TRACING_ERROR * GetSize(table, field, level));
}

static HjCause FindCause(const HjStudyTable *table, HjReference reference, int field, int level) {
  const HjStudyLevel *self = &table->levels[level];
  const double *errors = self->errors[reference][field].of, *in_time = self->time_errors[field].of;
  if (errors[HJ_NORM_LINF] <= GetFloor(table, reference, field, level)) return HJ_CAUSE_ROUND_OFF;
  // A sample of points does not see the same errors as the nodes do.
  const bool is_sample = reference == HJ_AGAINST_CHARACTERISTICS;
  const double share = is_sample ? 3 * STRAY_SHARE : STRAY_SHARE;
  if (in_time[HJ_NORM_LINF] > HjStudyTableGetRoundOff(table, field, level))
    for (int norm = 0; norm < (is_sample ? HJ_NORM_LINF : HJ_NUM_NORMS); norm++)
      if (in_time[norm] > share * errors[norm]) return HJ_CAUSE_TIME;
  const double left = self->algebraic_error + (reference == HJ_AGAINST_FINER ? self[1].algebraic_error : 0);
  return left > share * errors[HJ_NORM_L2] ? HJ_CAUSE_ALGEBRA : HJ_CAUSE_SPACE;
}

static HjNorms FindOrders(const HjStudyTable *table, HjReference reference, int field, int level) {
  HjNorms orders = unknown;
  if (level < 1 || FindCause(table, reference, field, level) != HJ_CAUSE_SPACE ||
      FindCause(table, reference, field, level - 1) != HJ_CAUSE_SPACE)
    return orders;
  const double *coarse = table->levels[level - 1].errors[reference][field].of;
  const double *fine = table->levels[level].errors[reference][field].of;
  // A mean reaches its own round-off, which is lower, before the largest error does.
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    if (fine[norm] > GetFloor(table, reference, field, level) / 64) orders.of[norm] = log2(coarse[norm] / fine[norm]);
  return orders;
}

// The factor by which an error is taken to fall from one level to the next.
static double GetFall(const HjStudyTable *table, double order) {
  return exp2(isnan(order) ? table->order : PetscClipInterval(order, LEAST_ORDER, table->order + 1));
}

static void Extrapolate(const HjStudyTable *table, int field, int level, HjStudyRow *row) {
  row->orders = FindOrders(table, HJ_AGAINST_FINER, field, level - 1);
  row->cause = FindCause(table, HJ_AGAINST_FINER, field, level - 1);
  for (double *order = row->orders.of; order < row->orders.of + HJ_NUM_NORMS; order++)
    if (!isnan(*order)) *order = log2(GetFall(table, *order));
  const double *gaps = table->levels[level - 1].errors[HJ_AGAINST_FINER][field].of;
  for (int norm = 0; norm < HJ_NUM_NORMS; norm++)
    row->errors.of[norm] = gaps[norm] / (row->cause == HJ_CAUSE_SPACE ? GetFall(table, row->orders.of[norm]) : 1);
  // No norm is below the one before, however fast it has fallen.
  for (int norm = 1; norm < HJ_NUM_NORMS; norm++)
    row->errors.of[norm] = fmax(row->errors.of[norm], row->errors.of[norm - 1]);
  if (row->errors.of[HJ_NORM_LINF] > HjStudyTableGetRoundOff(table, field, level)) return;
  row->cause = HJ_CAUSE_ROUND_OFF;
  row->orders = unknown;
}

HjStudyRow HjStudyTableGetRow(const HjStudyTable *table, HjReference reference, int field, int level) {
  HjProblem problem = table->problem;
  const HjStudyLevel *self = &table->levels[level];
  const HjAxis *first = &self->axes[table->dim - problem->num_coordinates];
  HjStudyRow row = {.field = field < problem->num_unknowns ? problem->unknowns[field].name : "energy",
                    .points = first->num_nodes,
                    .spacing = HjAxisGetSpacing(first),
                    .seconds = self->seconds,
                    .errors = unknown,
                    .orders = unknown};
  if (reference != HJ_AGAINST_FINER || level < table->num_done - 1) {
    row.errors = self->errors[reference][field];
    row.orders = FindOrders(table, reference, field, level);
    row.cause = FindCause(table, reference, field, level);
    return row;
  }
  row.is_extrapolated = true;
  if (level > 0) Extrapolate(table, field, level, &row);
  return row;
}

// The sum of all differences that are still to come.
static double EstimateError(const HjStudyTable *table, int field) {
  const HjStudyRow row = HjStudyTableGetRow(table, HJ_AGAINST_FINER, field, table->num_done - 1);
  const double next = row.errors.of[HJ_NORM_LINF];
  return row.cause == HJ_CAUSE_SPACE ? next / (1 - 1 / GetFall(table, row.orders.of[HJ_NORM_LINF])) : next;
}

double HjStudyTableEstimateError(const HjStudyTable *table) {
  double largest = NAN;
  for (int f = 0; table->num_done && f < table->problem->num_unknowns; f++)
    largest = fmax(largest, EstimateError(table, f));
  return largest;
}

double HjStudyTableExtrapolateEnergy(const HjStudyTable *table) {
  const int field = table->problem->num_unknowns, last = table->num_done - 1;
  if (table->num_fields == field || last < 1) return NAN;
  const double energy = table->levels[last].energy;
  if (FindCause(table, HJ_AGAINST_FINER, field, last - 1) != HJ_CAUSE_SPACE) return energy;
  return energy + copysign(EstimateError(table, field), energy - table->levels[last - 1].energy);
}

const char *HjStudyRowGetNote(const HjStudyRow *row) {
  static const char *const notes[] = {[HJ_CAUSE_SPACE] = "",
                                      [HJ_CAUSE_ROUND_OFF] = "round-off",
                                      [HJ_CAUSE_TIME] = "time error",
                                      [HJ_CAUSE_ALGEBRA] = "algebraic error"};
  return row->cause == HJ_CAUSE_SPACE && row->is_extrapolated ? "extrapolated" : notes[row->cause];
}

int HjSeriesCountRows(const HjStudyTable *table, HjSeries series) {
  return series == HJ_SERIES_MAIN || table->num_points ? table->num_fields * table->num_done : 0;
}

HjStudyRow HjSeriesGetRow(const HjStudyTable *table, HjSeries series, int row) {
  const int field = row / table->num_done;
  return HjStudyTableGetRow(
      table, series == HJ_SERIES_MAIN ? HjStudyTableGetReference(table, field) : HJ_AGAINST_CHARACTERISTICS, field,
      row % table->num_done);
}

const char *HjSeriesDescribe(const HjStudyTable *table, HjSeries series) {
  if (series == HJ_SERIES_TRACED) return "against traced characteristics";
  return table->problem->exact.values ? "against the exact solution" : "against the next finer level";
}
