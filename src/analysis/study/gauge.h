// The errors of a study's levels: against the exact solution, the level before, and characteristics. A level of a run
// in time is measured at the end of time. All calls are collective.
#pragma once

#include "analysis/study/table.h"
#include "solvers/solution.h"

typedef struct HjGauge_ *HjGauge;

/// The norms leave out the set where `excluded` is <= 0. This traces a section's characteristics. The table, whose
/// problem and grids are known, must outlive the gauge. Release with HjGaugeDestroy().
PetscErrorCode HjGaugeCreate(HjStudyTable *table, HjFormula excluded, HjGauge *gauge);
PetscErrorCode HjGaugeDestroy(HjGauge *gauge);

/// Measure the next level of the table, which is then done.
PetscErrorCode HjGaugeAddLevel(HjGauge gauge, const HjSolvedGrid *solved);

/// The `norms` of each unknown's difference between two solutions on the grid of the level that was added last.
PetscErrorCode HjGaugeCompare(HjGauge gauge, Vec one, Vec other, HjNorms norms[]);
