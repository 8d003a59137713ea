// The geometry of a mechanical system. Part of hamjac.h.
#pragma once

typedef enum { HJ_UNDECIDED, HJ_NO, HJ_YES } HjVerdict;

/// What HjCheckProblem() is asked for. Zeros give the verdicts alone.
typedef struct {
  const char *parameters; ///< As for HjSolverReadProblem().
  int num_points;         ///< With `points`, as for HjSolverSetPoints(): the grid that refinement must reach.
  const int *points;
  const char *at;      ///< "x=0,y=1,p_x=2": where the report gives numbers. Velocities may stand for the momenta.
  const char *fields;  ///< A result file for the density, the obstruction and the conformal factor.
  const char *summary; ///< A JSON file for all verdicts and their figures.
  const char *reduced; ///< The problem file of a reduced system, to which the map is verified.
  const char *carried; ///< If that or the full problem is a result: a result file for the solution of the other.
  const char *options; ///< A text that result files record.
  PetscViewer report;  ///< An ASCII viewer for the derived formulas and the verdicts.
} HjCheckRequest;

typedef struct {
  HjVerdict is_lie, is_bracket_generating, has_invariant_measure;
  HjVerdict is_hamiltonizable, is_hamiltonizable_with_gauge;
  HjVerdict is_morphism;   ///< Undecided without a reduced system.
  double measure_residual; ///< On the finest grid. Without one, the part that needs no solve, or NaN.
} HjCheckVerdicts;

/// Derive the algebroid of a problem file, or of the problem in a result, and decide its geometry. A verdict of no is
/// no error. `verdicts` may be NULL. PETSc's -ksp and -pc options apply to the least-squares solves.
PetscErrorCode HjCheckProblem(MPI_Comm comm, const char *path, const HjCheckRequest *request,
                              HjCheckVerdicts *verdicts);
