// What stands behind the public HjSolver.
#pragma once

#include "analysis/store.h"
#include "api/method.h"
#include "hamjac.h"

struct HjSolver_ {
  MPI_Comm comm;
  HjSettings settings;
  HjProblem problem; ///< NULL until it is read.
  HjMethod method;   ///< Without a solution until it is set up.
  HjStore store;     ///< NULL unless a result is asked for.
  bool is_solved;
  const char *status; ///< For the summary: HJ_STATUS_FAILED until the run has come to another end.
  double setup_seconds;
};

/// Refuse a call that is out of order.
#define HjSolverRequire(solver, condition, what)                                                                       \
  PetscCheck(condition, (solver)->comm, PETSC_ERR_ORDER, "%s() must be called %s", __func__, what)
