// What a solver is asked for, and what it gives back.
#pragma once

#include "checkpoint/watch.h"
#include "flow/caustic.h"
#include "meshes/grid.h"
#include "problem/problem.h"
#include "solvers/estimate.h"

/// The solution of a steady or space-time problem on one of its grids.
typedef struct {
  HjGrid grid;
  Vec unknowns;
  bool has_kinks;
  double energy;          ///< Under `energy: solve`.
  double algebraic_error; ///< The root mean square that the iteration is thought to have left; 0 if that is not known.
} HjSolvedGrid;

/// What a convergence study asks of a solve, which then neither estimates its error nor compares with `exact`.
typedef struct {
  /// Hears of each grid that a steady solver has solved at the order asked for, from coarse to fine. Collective.
  PetscErrorCode (*on_grid)(void *context, const HjSolvedGrid *solved);
  void *context;
  double longest_step; ///< In time. It replaces any control of the error.
} HjStudyRequest;

typedef struct {
  int order;                      ///< 1, 3 or 5.
  int points[HJ_MAX_COORDINATES]; ///< Per coordinate; 0 takes the problem file's.
  bool is_spacetime;
  int time_points;             ///< 0 takes the problem file's.
  int snapshots;               ///< Stored times besides the start, when stepping in time; 0 takes 1.
  PetscViewer progress;        ///< Gets a line per grid level, or a few over the time range; may be NULL.
  HjWatch watch;               ///< May be NULL.
  bool is_rehearsal;           ///< Only build the kernels, on a tiny grid that needs the same ones.
  const HjStudyRequest *study; ///< NULL outside a convergence study.
} HjSettings;

static inline bool HjSettingsAreStepped(HjProblem problem, const HjSettings *settings) {
  return problem->has_time && !settings->is_spacetime;
}

typedef struct {
  HjGrid grid; ///< Its axes are the coordinates, after t in a space-time solve.
  Vec unknowns;
  HjAxis times;          ///< Of the snapshots, when stepping in time. Otherwise it has no nodes.
  HjCaustic caustic;     ///< If one is found, the grid and the times stop short of it.
  bool is_empty;         ///< Nothing valid lies before the caustic. The grid is whole, and is not to be solved on.
  bool is_stopped;       ///< By the watch, so that the unknowns are not the solution yet.
  int order, time_order; ///< The latter is that of the steps.
  int steps;
  int nonlinear_iterations, linear_iterations; ///< On the finest grid, or over all steps.
  double solve_seconds;
  bool has_energy; ///< Under `energy: solve`.
  double energy;
  double error_estimate; ///< In the maximum norm, from coarser grids; NaN without them.
  HjEstimate estimate;   ///< What else is known of it.
  double error_linf;     ///< Against `exact`; NaN without it.
} HjSolution;

/// Validate the settings, and give the grid's `axes[*dim]`, before any caustic shortens them. Collective.
PetscErrorCode HjSettingsGetAxes(MPI_Comm comm, HjProblem problem, const HjSettings *settings, int *dim, HjAxis axes[]);

/// Validate the settings, look for a caustic, and create the grid with unknowns that are zero. Collective. Release with
/// HjSolutionDestroy().
PetscErrorCode HjSolutionCreate(MPI_Comm comm, HjProblem problem, const HjSettings *settings, HjSolution *solution);
PetscErrorCode HjSolutionDestroy(HjSolution *solution);

/// If the problem has `exact`, raise `error_linf` to the error of the unknowns. `time` is that of the snapshot they
/// hold, or NaN in a steady or space-time solve. Collective.
PetscErrorCode HjSolutionCompareExact(HjProblem problem, double time, HjSolution *solution);

/// Save or load the counts, times and errors of a finished solve.
PetscErrorCode HjSolutionArchiveFigures(void *solution, HjArchive archive);
