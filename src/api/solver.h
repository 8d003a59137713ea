// What stands behind the public HjSolver.
#pragma once

#include "hamjac.h"
#include "solvers/steady.h"

struct HjSolver_ {
  MPI_Comm comm;
  HjSettings settings;
  HjProblem problem; ///< NULL until it is read.
  HjSteady steady;   ///< NULL until it is set up.
  bool is_solved;
  double setup_seconds;
};
