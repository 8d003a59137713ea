// The rate of change of the unknowns on a grid, for any integrator.
//
// Integrators see a time that always increases, the progress: t, or -t where time runs backward.
#pragma once

#include "solvers/evolution/polar.h"
#include "solvers/inflow.h"
#include "solvers/scheme.h"

/// An unknown below this share of the largest may be all round-off.
#define HJ_LEAST_UNKNOWN 1e-9

typedef struct HjRate_ {
  HjProblem problem;
  HjGrid grid;
  HjScheme scheme;
  HjBlock block;
  HjHalo halo;
  HjInflow inflow;
  HjPolarFilter filter; ///< NULL without poles, and for an implicit integrator.
  double direction;     ///< t is this times the progress.
  double size;          ///< The largest unknown of a section, or the range of S.
  HjStageReport report; ///< Of the stages since HjRateTakeReport(), on this rank.
} * HjRate;

/// Compile or load the kernel. Collective. Release with HjRateDestroy(), also after a failure.
PetscErrorCode HjRateCreate(HjProblem problem, HjGrid grid, int order, HjRate *rate);
PetscErrorCode HjRateDestroy(HjRate *rate);

/// For an explicit integrator: filter the rate of change around the poles, if the grid has any.
PetscErrorCode HjRateFilterPoles(HjRate rate);

/// Collective over neighbours.
PetscErrorCode HjRateRunStage(HjRate rate, double progress, const double state[], const HjStage *stage);

/// The rate of change itself. Collective over neighbours.
PetscErrorCode HjRateEvaluate(HjRate rate, double progress, Vec state, Vec change);

/// The report over all ranks, after which a new one begins. Collective.
PetscErrorCode HjRateTakeReport(HjRate rate, HjStageReport *report);

/// The report at one state, without those of the stages before it. Collective.
PetscErrorCode HjRateInspect(HjRate rate, double progress, Vec state, HjStageReport *report);

/// The part of a report's frequency that is due to friction. Collective.
PetscErrorCode HjRateMeasureFriction(HjRate rate, double progress, Vec state, double *frequency);

/// The length of the problem's range of time.
double HjRateGetDuration(HjRate rate);

/// The `size` of a state with these extreme values.
double HjRateGetSize(HjRate rate, double least, double greatest);
void HjRateSetSize(HjRate rate, double size);

/// End a step: copy a state, keeping it between its bounds, and give it the data that binds. The two arrays may be one.
void HjRateConstrain(HjRate rate, double progress, const double state[], double out[]);

/// Refuse a section that, by a report, enters where no data binds. Collective.
PetscErrorCode HjRateCheckInflow(HjRate rate, double progress, const HjStageReport *report);
