// hamjac: Hamilton-Jacobi equations on PETSc, from a problem file to an HDF5 result.
//
// Call these functions between PetscInitialize() and PetscFinalize(). Those that take a communicator or a solver are
// collective. Three errors are raised on all ranks together, through PETSc's error handler, with a message for the
// user:
//
//     PETSC_ERR_USER_INPUT        bad input or settings, or too little memory for them
//     PETSC_ERR_CONV_FAILED       no valid solution
//     PETSC_ERR_FILE_UNEXPECTED   reading, writing or compiling failed
//
// Any other comes from PETSc, and may have struck one rank alone.
#pragma once

#include <petscts.h>
#include <signal.h>
#include <stdbool.h>

#pragma GCC visibility push(default)
#ifdef __cplusplus
extern "C" {
#endif

/// Whether it is one of those three, so that collective calls are still safe after it.
static inline bool HjErrorIsShared(PetscErrorCode code) {
  return code == PETSC_ERR_USER_INPUT || code == PETSC_ERR_CONV_FAILED || code == PETSC_ERR_FILE_UNEXPECTED;
}

#define HJ_MAX_SHAPE 7 ///< Six coordinates and t.

/// One solve of one problem: create, read the problem, change settings, set up, solve, finish, destroy.
typedef struct HjSolver_ *HjSolver;

/// When a solve with checkpoints saves one, and when it stops with one. Zeros give no stop, and a checkpoint about
/// every ten minutes.
typedef struct {
  double seconds;          ///< Between checkpoints.
  int steps;               ///< Time steps or nonlinear iterations between checkpoints.
  int max_steps;           ///< Stop after this many more of them.
  double walltime, launch; ///< Stop in time to exit within `walltime` seconds of `launch`, a value of MPI_Wtime().
  const volatile sig_atomic_t *stop_flag; ///< Stop once it is nonzero on any rank. A signal handler may set it.
} HjSchedule;

/// Release with HjSolverDestroy(), also after a failure.
PetscErrorCode HjSolverCreate(MPI_Comm comm, HjSolver *solver);
PetscErrorCode HjSolverDestroy(HjSolver *solver);

/// `parameters` is NULL or "a=1,b=2*pi", which overrides those of the file. The last value of a name wins.
PetscErrorCode HjSolverReadProblem(HjSolver solver, const char *path, const char *parameters);

/// Override the problem file's nodes: `points[count]` holds one number for all coordinates, or one for each.
PetscErrorCode HjSolverSetPoints(HjSolver solver, int count, const int points[]);

/// The order of the scheme: 1, 3 or 5 (the default).
PetscErrorCode HjSolverSetOrder(HjSolver solver, int order);

/// Make time an axis of the grid, with `time_points` nodes, or with the problem file's number if that is 0.
PetscErrorCode HjSolverSetSpacetime(HjSolver solver, int time_points);

/// When stepping in time, store this many evenly spaced times besides the start. The default is 1.
PetscErrorCode HjSolverSetSnapshots(HjSolver solver, int snapshots);

/// Print progress and error figures to an ASCII viewer, which must outlive the solver. The default is silence.
PetscErrorCode HjSolverSetProgress(HjSolver solver, PetscViewer progress);

/// Have the solve write an HDF5 result and its XDMF file, which record the text `options`; that may be NULL.
PetscErrorCode HjSolverSetResult(HjSolver solver, const char *path, const char *options);

/// The result's path, or NULL.
const char *HjSolverGetResult(HjSolver solver);

#define HJ_NUM_COMPANIONS 2

/// The paths of the files that may be written beside a result, for viewers. Works without PETSc.
void HjResultGetCompanions(const char *result_path, char paths[HJ_NUM_COMPANIONS][PETSC_MAX_PATH_LEN]);

/// Start a steady or space-time solve from an earlier result, which may have other points or parameters.
PetscErrorCode HjSolverSetGuess(HjSolver solver, const char *path);

/// Keep checkpoints in a directory, which is created if need be, and locked until the solver is destroyed. If it holds
/// some, the solve continues from the newest that is sound, and HjSolverSetUp() refuses a run that differs from theirs.
/// `warnings`, which may be NULL, hears of a damaged one.
PetscErrorCode HjSolverSetCheckpoints(HjSolver solver, const char *directory, FILE *warnings);

/// The same in place of reading a problem and changing settings: those come from the checkpoint, as do the result's
/// path, unless one is set, and the solver options that PETSc's database lacks.
PetscErrorCode HjSolverReadCheckpoint(HjSolver solver, const char *directory, FILE *warnings);

/// Call it after one of the two above.
PetscErrorCode HjSolverSetSchedule(HjSolver solver, const HjSchedule *schedule);

typedef enum { HJ_FUSED_STEPS, HJ_EXPLICIT_STEPS, HJ_IMPLICIT_STEPS, HJ_NEWTON } HjSolverMethod;

/// The method that the problem, the settings and -ts_type call for. Fused steps are our own explicit ones.
PetscErrorCode HjSolverGetMethod(HjSolver solver, HjSolverMethod *method);

/// In place of setting up: print the nodes, the decomposition, the memory and the sizes of the files of a solve on
/// `num_ranks` ranks, or on the solver's own if that is 0. It allocates no grid.
PetscErrorCode HjSolverPrintPlan(HjSolver solver, int num_ranks, PetscViewer viewer);

/// In place of setting up: put the kernels of this solve into the cache.
PetscErrorCode HjSolverCompile(HjSolver solver);

/// Validate the settings, compile or load the kernel, and read PETSc's options. It fails at once if the grid is beyond
/// the memory, or the result cannot be written.
PetscErrorCode HjSolverSetUp(HjSolver solver);

/// Solve, and write the snapshots under a temporary name. If characteristics cross, solve the part before.
PetscErrorCode HjSolverSolve(HjSolver solver);

/// Whether the solve continues the work of a checkpoint.
bool HjSolverIsResumed(HjSolver solver);

/// Whether HjSolverSolve() has stopped with a checkpoint, as the schedule asked. There is nothing to finish then.
bool HjSolverIsStopped(HjSolver solver);

/// Give the result its name; until then an earlier one stays as it was. If characteristics cross, the result holds the
/// part that is valid, and the call then raises PETSC_ERR_CONV_FAILED to say where.
PetscErrorCode HjSolverFinish(HjSolver solver);

/// Write a JSON summary of what is known so far, at any stage. Its status is "failed" until HjSolverFinish() has
/// succeeded ("solved"), a crossing has been reported ("caustic") or the solve has "stopped".
PetscErrorCode HjSolverWriteSummary(HjSolver solver, const char *path);

/// The grid of a solve, and this rank's block of it. The axes are the coordinates, after t in a space-time solve.
typedef struct {
  int num_axes, num_unknowns;
  int num_nodes[HJ_MAX_SHAPE];
  int start[HJ_MAX_SHAPE], count[HJ_MAX_SHAPE]; ///< Every count is 0 on a rank for which the grid has no room.
} HjShape;

typedef struct {
  int steps, nonlinear_iterations, linear_iterations;
  double solve_seconds;
  double error_estimate, error_linf, energy; ///< As in the summary. Each is NaN where it does not apply.
} HjFigures;

// The calls from here to HjSolverGetFigures() come after HjSolverSetUp(), and are not collective. The solver owns
// what they give.

/// Newton's method on the finest grid, or NULL when stepping in time. Add monitors, or change its tolerances.
PetscErrorCode HjSolverGetSNES(HjSolver solver, SNES *snes);

/// The integrator, or NULL in a steady or space-time solve. Its time is t, or -t if time runs backward.
PetscErrorCode HjSolverGetTS(HjSolver solver, TS *ts);

/// The unknowns, at the last time reached. This rank's part is an array [num_unknowns][count[0]][count[1]]...
/// Either output may be NULL.
PetscErrorCode HjSolverGetSolution(HjSolver solver, Vec *unknowns, HjShape *shape);

/// Such as "p_x" or "S".
PetscErrorCode HjSolverGetUnknownName(HjSolver solver, int unknown, const char **name);

/// Fill `coordinates[num_nodes[axis]]` with the places of all nodes along an axis.
PetscErrorCode HjSolverGetCoordinates(HjSolver solver, int axis, double coordinates[]);

PetscErrorCode HjSolverGetFigures(HjSolver solver, HjFigures *figures);

/// Print to `table`, as CSV, the values of a result at the points of a CSV file. `warnings`, which may be NULL, hears
/// of points outside it, and of a result that is partial.
PetscErrorCode HjProbeResult(MPI_Comm comm, const char *result_path, const char *points_path, FILE *table,
                             FILE *warnings);

/// Evaluate constant formulas with commas between them, such as "2^6 + 1, 64", into `values[capacity]`.
/// `label` names the text in messages.
PetscErrorCode HjEvaluateList(MPI_Comm comm, const char *label, const char *text, int capacity, double values[],
                              int *count);

/// The one of `names[count]` that `name` could be a misspelling of, or NULL. Works without PETSc.
const char *HjSuggestName(const char *name, int count, const char *const names[]);

/// Such as "0.1.0". Works without PETSc.
const char *HjGetVersion(void);

#include "hamjac/check.h"
#include "hamjac/plot.h"
#include "hamjac/study.h"
#include "hamjac/trace.h"

#ifdef __cplusplus
}
#endif
#pragma GCC visibility pop
