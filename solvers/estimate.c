#include "solvers/estimate.h"

#include <float.h>

#include "solvers/norms.h"

// Errors that seem to fall more slowly than this are taken to be about twice their gap.
#define LEAST_ORDER 0.6
#define GREATEST_ORDER 8.0

// The spacings of two grids differ by less than this factor only where an axis could not be coarsened.
#define LEAST_RATIO 1.3

static double GetRatio(const HjAxis *coarse, const HjAxis *fine) {
  return (double)HjAxisCountCells(fine) / HjAxisCountCells(coarse);
}

bool HjAxisIsCoarser(const HjAxis *coarse, const HjAxis *fine) { return GetRatio(coarse, fine) >= LEAST_RATIO; }

PetscErrorCode HjGapMeasure(HjGrid coarse, Vec values, HjGrid fine, Vec finer_values, HjGap *gap) {
  PetscFunctionBeginUser;
  int count;
  HjNorms norms[HJ_MAX_RANK];
  PetscCall(HjGridCountComponents(coarse, values, &count));
  // Rounding errors add up like a random walk along an axis.
  const double rounding = 0.5 * sqrt(HjGridGetLongestAxis(fine)) * DBL_EPSILON;
  PetscCall(HjNormsMeasureVector(coarse, count, values, norms));
  gap->round_off = 0;
  for (int c = 0; c < count; c++) gap->round_off = fmax(gap->round_off, rounding * norms[c].of[HJ_NORM_L2]);
  PetscCall(HjSubtractFiner(coarse, values, fine, finer_values));
  PetscCall(HjNormsMeasureVector(coarse, count, values, norms));
  if (isnan(norms[0].of[HJ_NORM_LINF])) PetscFunctionReturn(PETSC_SUCCESS); // The two share no finite value.
  double mean = 0;
  for (int c = 0; c < count; c++) {
    gap->largest = fmax(gap->largest, norms[c].of[HJ_NORM_LINF]);
    mean += norms[c].of[HJ_NORM_L1] / count;
  }
  gap->mean = fmax(gap->mean, mean);

  double product = 1;
  int num_seen = 0;
  for (int a = 0; a < fine->dim; a++) {
    const bool is_seen = HjAxisIsCoarser(&coarse->axes[a], &fine->axes[a]);
    if (is_seen) product *= GetRatio(&coarse->axes[a], &fine->axes[a]);
    else gap->unseen_axes |= 1 << a;
    num_seen += is_seen;
  }
  gap->ratio = num_seen ? pow(product, 1.0 / num_seen) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjGapArchive(HjGap *gap, HjArchive archive, const char *name) {
  PetscFunctionBeginUser;
  bool is_present = gap->ratio > 0;
  double numbers[] = {gap->ratio, gap->largest, gap->mean, gap->unseen_axes};
  HjArchiveAskFor(archive, name, &is_present);
  if (is_present) PetscCall(HjArchiveNumbers(archive, name, PETSC_STATIC_ARRAY_LENGTH(numbers), numbers));
  *gap = (HjGap){.ratio = numbers[0], .largest = numbers[1], .mean = numbers[2], .unseen_axes = (int)numbers[3]};
  PetscFunctionReturn(PETSC_SUCCESS);
}

// With ratios r and s and errors E, E r^p and E (r s)^p, the gaps are E (r^p - 1) and E r^p (s^p - 1). Their
// quotient, the `fall`, rises with p.
static double FindOrder(const HjGap gaps[2], double fall) {
  if (gaps[1].ratio == 0 || isnan(fall)) return NAN;
  double low = LEAST_ORDER, high = GREATEST_ORDER;
  while (high - low > 1e-3) {
    const double order = (low + high) / 2;
    if ((pow(gaps[1].ratio, order) - 1) / (1 - pow(gaps[0].ratio, -order)) < fall) low = order;
    else high = order;
  }
  return low;
}

double HjGapsGetOrder(const HjGap gaps[2]) { return FindOrder(gaps, gaps[1].largest / gaps[0].largest); }

static double Extrapolate(double gap, double ratio, double order, HjOrders orders) {
  return gap / (pow(ratio, isnan(order) ? orders.greatest : fmin(fmax(order, orders.least), orders.greatest)) - 1);
}

double HjGapsEstimate(const HjGap gaps[2], HjOrders orders, HjEstimate *estimate) {
  const HjGap *gap = &gaps[0];
  if (gap->ratio == 0) return NAN;
  // How a kink lies between the nodes changes from grid to grid, so the order that they show there is chance.
  const HjOrders at_kinks = {0.8, 1}, around_kinks = {1, fmin(orders.greatest, 2)};
  const double largest =
      Extrapolate(gap->largest, gap->ratio, HjGapsGetOrder(gaps), estimate->has_kinks ? at_kinks : orders);
  const double mean = Extrapolate(gap->mean, gap->ratio, FindOrder(gaps, gaps[1].mean / gap->mean),
                                  estimate->has_kinks ? around_kinks : orders);
  estimate->mean = fmin(largest, mean);
  estimate->unseen_axes = gap->unseen_axes;
  return fmax(largest, gap->round_off);
}
