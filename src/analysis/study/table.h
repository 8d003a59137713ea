// What a convergence study has measured, and the rows that follow from it. It is the same on all ranks.
#pragma once

#include "problem/problem.h"
#include "solvers/norms.h"

enum { HJ_MAX_STUDY_LEVELS = 20, HJ_MAX_STUDY_FIELDS = HJ_MAX_RANK + 1 };

/// What a level is compared with.
typedef enum { HJ_AGAINST_EXACT, HJ_AGAINST_FINER, HJ_AGAINST_CHARACTERISTICS, HJ_NUM_REFERENCES } HjReference;

/// Its fields are the unknowns, and then the energy if that is solved for.
typedef struct {
  HjAxis axes[HJ_MAX_AXES];
  double seconds;
  int steps;
  double energy;
  double sizes[HJ_MAX_STUDY_FIELDS];                      ///< The largest magnitudes.
  HjNorms errors[HJ_NUM_REFERENCES][HJ_MAX_STUDY_FIELDS]; ///< Against the finer level, only once that is done.
  HjNorms time_errors[HJ_MAX_STUDY_FIELDS];               ///< The part of those that is thought to be due to the steps.
  double algebraic_error;                                 ///< See HjSolvedGrid.
} HjStudyLevel;

typedef struct {
  HjProblem problem;
  int order, dim, num_fields;
  int num_levels, num_done;
  int num_points; ///< On characteristics.
  HjStudyLevel levels[HJ_MAX_STUDY_LEVELS];
} HjStudyTable;

/// What a row's error is mostly due to. Only an error in space has an order.
typedef enum { HJ_CAUSE_SPACE, HJ_CAUSE_ROUND_OFF, HJ_CAUSE_TIME, HJ_CAUSE_ALGEBRA } HjCause;

typedef struct {
  const char *field;
  int points;     ///< Along the first coordinate.
  double spacing; ///< The same.
  double seconds;
  HjNorms errors, orders; ///< NaN where there is none.
  HjCause cause;
  bool is_extrapolated; ///< The finest level has no finer one. Its errors follow from those before, at the last orders.
} HjStudyRow;

/// The reference of a field's main rows: the exact solution where there is one.
HjReference HjStudyTableGetReference(const HjStudyTable *table, int field);

/// Of a level that is done.
HjStudyRow HjStudyTableGetRow(const HjStudyTable *table, HjReference reference, int field, int level);

/// The largest error of a field on a level that cannot be told from round-off.
double HjStudyTableGetRoundOff(const HjStudyTable *table, int field, int level);

/// Richardson's estimate of the largest error of any unknown on the finest level that is done, or NaN.
double HjStudyTableEstimateError(const HjStudyTable *table);

/// Richardson's limit of the energy, or NaN.
double HjStudyTableExtrapolateEnergy(const HjStudyTable *table);

/// A row's label, such as "round-off". It is empty for a measured error in space.
const char *HjStudyRowGetNote(const HjStudyRow *row);

/// The two series of rows that a study reports. The second is empty unless characteristics were traced.
typedef enum { HJ_SERIES_MAIN, HJ_SERIES_TRACED, HJ_NUM_SERIES } HjSeries;

int HjSeriesCountRows(const HjStudyTable *table, HjSeries series);

/// Rows go field by field, and within a field from coarse to fine.
HjStudyRow HjSeriesGetRow(const HjStudyTable *table, HjSeries series, int row);

/// Such as "against the exact solution".
const char *HjSeriesDescribe(const HjStudyTable *table, HjSeries series);
