// The parts of the gradient of S that the outputs need.
#pragma once

#include "problem/problem.h"

/// List the coordinates by which some output differentiates S, and return their number: 0 for a section.
int HjFindSlopesInOutputs(HjProblem problem, int coordinates[HJ_MAX_COORDINATES]);
