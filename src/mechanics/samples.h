// Questions about formulas that simplification cannot settle, decided at points that are the same in every run.
#pragma once

#include "base/sizes.h"
#include "formula/graph.h"

/// The relative size of what counts as a rounding error. It is generous, so that different maths libraries agree.
#define HJ_ROUNDING 1e-12

enum { HJ_MAX_SAMPLED = 3 * HJ_MAX_RANK + 2 }; ///< Coordinates, momenta, velocities, t and S.

/// Where each variable is sampled. Points at which a formula is not finite are left out of every decision.
typedef struct {
  HjGraph graph;
  int count;
  HjFormula variables[HJ_MAX_SAMPLED];
  double ranges[HJ_MAX_SAMPLED][2];
  bool has_no_box; ///< Some points may then lie outside the domain that the user has in mind.
} HjSamples;

/// Sample a variable strictly between two ends. If they are equal, it takes both signs and sizes from 0.01 to 100.
void HjSamplesAdd(HjSamples *samples, HjFormula variable, double start, double end);

/// Sample a coordinate, or the time, whose range is not known.
void HjSamplesAddUnbounded(HjSamples *samples, HjFormula variable);

/// The greatest finite magnitude of a formula; NaN if it has none.
double HjSamplesGetGreatest(const HjSamples *samples, HjFormula formula);

/// The signs that a formula takes, as a set of bits. A value that is lost in its own rounding error counts as zero.
enum { HJ_SIGN_NEGATIVE = 1, HJ_SIGN_ZERO = 2, HJ_SIGN_POSITIVE = 4 };
int HjSamplesGetSigns(const HjSamples *samples, HjFormula formula);

/// Whether `terms[count]` add up to zero. Pass apart the terms that should cancel: simplification would turn
/// 3*0.1*x - 0.3*x into 5.6e-17*x, which no longer shows that it is a rounding error.
bool HjSumVanishes(const HjSamples *samples, int count, const HjFormula terms[]);

/// The formula with every variable fixed at one of the points, which leaves a formula in the parameters.
HjFormula HjSamplesFreeze(const HjSamples *samples, HjFormula formula);

/// Write a formula as `*offset` + `slopes[count]` . `variables[count]`, or return false if it is not affine in them.
bool HjSplitAffine(const HjSamples *samples, HjFormula formula, int count, const HjFormula variables[],
                   HjFormula slopes[], HjFormula *offset);
