// The errors of a study's levels: against the exact solution, the level before, and characteristics. A level of a run
// in time is measured at the end of time. All calls are collective.
#pragma once

#include "analysis/study/table.h"
#include "solvers/solution.h"

typedef struct HjMeter_ *HjMeter;

/// The norms leave out the set where `excluded` is <= 0. This traces a section's characteristics. The table, whose
/// problem and grids are known, must outlive the meter. Release with HjMeterDestroy().
PetscErrorCode HjMeterCreate(HjStudyTable *table, HjFormula excluded, HjMeter *meter);
PetscErrorCode HjMeterDestroy(HjMeter *meter);

/// Measure the next level of the table, which is then done.
PetscErrorCode HjMeterAddLevel(HjMeter meter, const HjSolvedGrid *solved);

/// The `norms` of each unknown's difference between two solutions on the grid of the level that was added last.
PetscErrorCode HjMeterCompare(HjMeter meter, Vec one, Vec other, HjNorms norms[]);
