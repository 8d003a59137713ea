// What the JSON summaries of a solve and of a study share.
#pragma once

#include "api/solver.h"
#include "io/json.h"

/// Begin a summary with the status, the parameters, the ranks and the peak memory. Collective. End it with
/// HjJsonClose().
PetscErrorCode HjSummaryOpen(HjSolver solver, const char *status, const char *path, HjJson *json);

/// Add nothing unless one is found.
void HjSummaryAddCaustic(HjJson json, HjProblem problem, const HjCaustic *caustic);
