// Conditions X(u) + m = 0 on a function u of q and t, and the flag that the commutators of their vector fields span.
//
// Two conditions imply a third, [X, Y](u) + X(m_Y) - Y(m_X) = 0. By Frobenius' theorem some u meets them all near a
// regular point exactly when no such consequence reads 0 + m = 0 with m not zero. That needs no grid.
#pragma once

#include "analysis/geometry/trial.h"

/// The components of X along the coordinates and t, then m.
typedef struct {
  HjFormula at[HJ_MAX_RANK + 2];
} HjCondition;

/// Zeroed memory is an empty list. Release `items` with free().
typedef struct {
  int count;
  HjCondition *items;
} HjConditions;

static inline int HjConditionValue(const HjTrial *trial) { return trial->dim + 1; }

/// Append `weight` times a condition, unless that is plainly 0 = 0.
void HjConditionsAdd(const HjTrial *trial, HjFormula weight, const HjCondition *condition, HjConditions *conditions);

/// The same with the momenta of one point: see HjTrialFixMomenta().
void HjConditionsAddAt(const HjTrial *trial, int point, HjFormula weight, HjCondition condition,
                       HjConditions *conditions);

/// Shape [count][dim + 2]; NULL if memory runs out. Release with free().
HjSampled *HjConditionsSample(const HjTrial *trial, int count, const HjCondition conditions[]);

/// Whether u = 0 meets them.
HjIdentityTest HjConditionsHold(const HjTrial *trial, const HjConditions *conditions);

enum { HJ_MAX_LAYERS = HJ_MAX_RANK + 8 };

typedef struct {
  int num_layers;
  int growth[HJ_MAX_LAYERS]; ///< The rank of each layer with those before it, at the points where that is greatest.
  bool is_closed; ///< Whether further layers would add nothing. If not, the formulas or their bounds grew too large.
  bool is_clear;  ///< Whether the rounding bounds still left room for another layer.
  double share_below; ///< Of the points, those at which the final rank is lower.
  HjIdentityTest is_solvable;
  bool needs_commutators; ///< Whether it took them to find a contradiction.
} HjFlag;

/// `implied` is NULL, or receives those consequences that raise the rank, at the size of the conditions themselves.
HjFlag HjFlagGrow(HjTrial *trial, const HjConditions *conditions, HjConditions *implied);

/// The same at one `point[dim + 1]`, where the rank may pause and then rise again, up to `full_rank`.
HjFlag HjFlagGrowAt(const HjTrial *trial, const HjConditions *conditions, const double point[], int full_rank);

static inline int HjFlagGetRank(const HjFlag *flag) { return flag->growth[flag->num_layers - 1]; }
