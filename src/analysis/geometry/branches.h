// The places where formulas switch from one branch to another, which scattered points may miss.
#pragma once

#include "analysis/geometry/trial.h"

/// Move some of the trial's points into those branches and narrow peaks of the problem's formulas that none lies in.
void HjTrialVisitBranches(HjProblem problem, HjTrial *trial);

/// Whether `formulas[count]` may have a jump or a kink as `variables[num_variables]` change.
bool HjHasBranches(HjGraph graph, int count, const HjFormula formulas[], int num_variables,
                   const HjFormula variables[]);
