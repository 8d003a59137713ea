// Motions and optimal paths, from a result or straight from a problem file. Include it through hamjac.h.
#pragma once

/// Zeros give the defaults. The texts hold constant formulas, which may use the problem's parameters.
typedef struct {
  /// "x=0,y=pi/2", or the path of a CSV file with one start per row, or both with a comma after the path.
  const char *starts;

  /// The last time. By default it is the far end of the time range; in a steady scalar result, paths run back until
  /// they reach a source or the boundary.
  const char *until;

  const char *parameters; ///< As for HjSolverReadProblem(); not with a result.
  int samples;            ///< Evenly spaced rows after the first of each path; 100 by default.
  bool is_reversed;       ///< `starts` are the ends of the paths, whose rows then come in the opposite order.
  bool has_diagnostics;   ///< Add the columns `dissipation`, `work` and, with a result, `drift`.
} HjTraceOptions;

/// Print to `table`, as CSV, the paths that a result gives, or the solutions of Hamilton's equations if `path` is a
/// problem file. `report`, which may be NULL, hears how they end and how well they keep their balances. The ranks share
/// the paths, and rank 0 prints. PETSc's -ts_ options apply.
///
/// A path that meets a caustic or cannot be continued raises PETSC_ERR_CONV_FAILED, after the whole table is printed.
PetscErrorCode HjTrace(MPI_Comm comm, const char *path, const HjTraceOptions *options, FILE *table, FILE *report);
