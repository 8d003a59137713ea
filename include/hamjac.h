// hamjac: Hamilton-Jacobi equations on PETSc, from a problem file to an HDF5 result.
//
// Call these functions between PetscInitialize() and PetscFinalize(). Those that take a communicator or a solver are
// collective. Three errors are raised on all ranks together, through PETSc's error handler, with a message for the
// user:
//
//     PETSC_ERR_USER_INPUT        bad input or settings
//     PETSC_ERR_CONV_FAILED       no valid solution
//     PETSC_ERR_FILE_UNEXPECTED   reading, writing or compiling failed
//
// Any other comes from PETSc, and may have struck one rank alone.
#pragma once

#include <petscviewer.h>

/// One solve of one problem: create, read the problem, change settings, set up, solve, finish, destroy.
typedef struct HjSolver_ *HjSolver;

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

/// Validate the settings, compile or load the kernel, and read PETSc's options.
PetscErrorCode HjSolverSetUp(HjSolver solver);

/// Have the solve write an HDF5 result and its XDMF file, which record the text `options`. Call it after
/// HjSolverSetUp(). It fails at once if the path cannot be written.
PetscErrorCode HjSolverSetResult(HjSolver solver, const char *path, const char *options);

/// Solve, and write each snapshot under a temporary name as it comes. If characteristics cross, solve the part before.
PetscErrorCode HjSolverSolve(HjSolver solver);

/// Give the result its name; until then an earlier one stays as it was. If characteristics cross, the result holds the
/// part that is valid, and the call then raises PETSC_ERR_CONV_FAILED to say where.
PetscErrorCode HjSolverFinish(HjSolver solver);

/// Write a JSON summary of what is known so far, at any stage. Its status is "failed" until HjSolverFinish() has
/// succeeded ("solved") or a crossing has been reported ("caustic").
PetscErrorCode HjSolverWriteSummary(HjSolver solver, const char *path);

/// Print to `table`, as CSV, the values of a result at the points of a CSV file. `warnings` hears of points outside
/// it, and of a result that is partial.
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
