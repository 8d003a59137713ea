// Identities between formulas, tried at scattered points of phase space against a bound on their rounding errors.
#pragma once

#include <hamjac.h>

#include "problem/problem.h"

enum { HJ_TRIAL_POINTS = 240, HJ_MAX_PHASE = 2 * HJ_MAX_RANK + 2 };

/// Shares of the rounding bound: up to the first a value is zero, and from the second on it is not.
#define HJ_SURELY_ZERO 1e-15
#define HJ_SURELY_NOT_ZERO 1e-13

/// The points are the same in every run and on every rank.
typedef struct {
  HjGraph graph;
  int dim, rank, count;
  HjFormula variables[HJ_MAX_PHASE]; ///< The coordinates, t, the momenta and S.
  double scales[HJ_MAX_PHASE];       ///< The typical size of each, in the user's units.
  double points[HJ_MAX_PHASE][HJ_TRIAL_POINTS];
  unsigned short seed[3];
} HjTrial;

/// A vector or a covector of phase space, with one component for each of a trial's variables.
typedef struct {
  HjFormula at[HJ_MAX_PHASE];
} HjPhaseVector;

/// A formula at every point, and the size of the terms that it is made of. Its rounding error is about 1e-16 of that.
typedef struct {
  double values[HJ_TRIAL_POINTS], bounds[HJ_TRIAL_POINTS];
} HjSampled;

typedef struct {
  HjVerdict verdict;
  double defect; ///< The largest share of its bound that a value reaches.
} HjIdentityTest;

static inline int HjTrialTime(const HjTrial *trial) { return trial->dim; }
static inline int HjTrialMomentum(const HjTrial *trial, int a) { return trial->dim + 1 + a; }
static inline int HjTrialAction(const HjTrial *trial) { return trial->count - 1; }

void HjTrialSetUp(HjProblem problem, HjTrial *trial);

/// A new parameter of either sign, between a half of `size` and the whole. A tensor that is not zero stays so when it
/// is contracted with such numbers, which spares the work on each of its components.
HjFormula HjTrialDraw(HjTrial *trial, double size);

/// The derivatives of `formulas[count]` along a vector.
void HjTrialDifferentiate(const HjTrial *trial, const HjPhaseVector *vector, int count, const HjFormula formulas[],
                          HjFormula results[]);

/// Their derivatives by one of the variables.
void HjTrialDifferentiateBy(const HjTrial *trial, int variable, int count, const HjFormula formulas[],
                            HjFormula results[]);

HjPhaseVector HjTrialGradient(const HjTrial *trial, HjFormula formula);

/// The formula with the momenta and S of one point, which is a small number, or with zeros for -1.
HjFormula HjTrialFixMomenta(const HjTrial *trial, int point, HjFormula formula);

/// `formulas[count]` at a `point` of the caller's, which gives each variable.
void HjTrialEvaluateAt(const HjTrial *trial, const double point[], int count, const HjFormula formulas[],
                       double values[]);

/// Shape [count]; NULL if memory runs out. Release with free().
HjSampled *HjTrialSample(const HjTrial *trial, int count, const HjFormula formulas[]);

/// Points at which a formula is not finite do not count.
HjIdentityTest HjSampledVanish(int count, const HjSampled sampled[]);
HjIdentityTest HjTrialVanish(const HjTrial *trial, int count, const HjFormula formulas[]);

/// Whether `formulas[count]` vary with any of the `num_variables` from `first` on.
bool HjTrialVary(HjTrial *trial, int first, int num_variables, int count, const HjFormula formulas[]);

/// The geometric mean of the sizes of those values that are not zero, or 0 if all are.
double HjSampledGetSize(const HjSampled *sampled);

/// The share of its bound that a value reaches; NaN if either is not finite.
double HjRelativeSize(double value, double bound);

HjVerdict HjVerdictBoth(HjVerdict a, HjVerdict b);
