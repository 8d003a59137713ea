// What stands behind the public HjSolver.
#pragma once

#include "api/method.h"
#include "hamjac.h"
#include "solve/store.h"

struct HjSolver_ {
  MPI_Comm comm;
  HjSettings settings;
  HjProblem problem;                        ///< NULL until it is read.
  HjMethod method;                          ///< Without a solution until it is set up.
  HjStore store;                            ///< NULL unless a result is asked for.
  char *result_path, *options, *guess_path; ///< Each may be NULL.

  HjCheckpoints checkpoints; ///< NULL without a directory for them. The watch in the settings goes with them.
  HjRecord record;
  HjSchedule schedule;
  HjSolution figures; ///< A copy of the method's solution, to save or load the figures of a finished solve.

  bool is_resumed, is_solved;
  const char *status; ///< For the summary: HJ_STATUS_FAILED until the run has come to another end.
  double setup_seconds;
};

/// Refuse a call that is out of order.
#define HjSolverRequire(solver, condition, what)                                                                       \
  PetscCheck(condition, (solver)->comm, PETSC_ERR_ORDER, "%s() must be called %s", __func__, what)
