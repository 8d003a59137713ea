// Newton's method for one level at a time: SNES with the matrix-free Jacobian, the sweep and an automatic stop.
//
// The sweep nearly inverts the Jacobian, so the preconditioned residual that GMRES works with measures the error of
// the solution itself. The stop rests on that. With another preconditioner, or with tolerances from PETSc's options,
// it rests on the residual.
#pragma once

#include <petscsnes.h>

#include "checkpoint/archive.h"
#include "solvers/jacobian/level.h"

typedef struct HjNewton_ *HjNewton;

typedef struct {
  double reduction; ///< Stop when the error is this share of the guess's,
  double precision; ///< or this share of the state's size, or at round-off.
  double trust;     ///< No step is much longer than this multiple of the state's size.
  int max_iterations;
  double size;           ///< If positive, it stands for the 2-norm of the state.
  double fair_precision; ///< Will do in place of `precision`, once the error has stopped falling quickly.
  bool is_final;         ///< The result is kept, so patches go beyond `precision`: they leave their error on few nodes.
  bool is_hasty;         ///< Give up when a linear solve does.
  bool is_solved;        ///< The guess is exact. SNES sees it only if PETSc's options watch it, or set the stop.
} HjNewtonGoal;

typedef struct {
  int nonlinear, linear;
  int on_patches; ///< Further linear ones.
} HjIterations;

/// Called before each Newton iteration and at each Krylov iteration, where the state is that of the Newton iteration's
/// start. It may save, with HjNewtonArchive().
typedef struct {
  PetscErrorCode (*call)(void *context, bool is_new_iteration, bool *must_stop);
  void *context;
} HjNewtonPoll;

/// Read PETSc's options, with a prefix that may be NULL. Collective. Release with HjNewtonDestroy().
PetscErrorCode HjNewtonCreate(MPI_Comm comm, const char *prefix, HjNewtonPoll poll, HjNewton *newton);
PetscErrorCode HjNewtonDestroy(HjNewton *newton);

/// Work on this level from now on, or on none if it is NULL, and count from zero.
PetscErrorCode HjNewtonSetLevel(HjNewton newton, HjLevel level);

typedef enum { HJ_NEWTON_CONVERGED, HJ_NEWTON_FAILED, HJ_NEWTON_STOPPED } HjNewtonEnd;

/// Save or load the solve in progress. After loading, the next HjNewtonSolve() continues it.
PetscErrorCode HjNewtonArchive(HjNewton newton, HjArchive archive);

/// Improve the guess in `state`. Failing to converge is no error here, and a stop leaves nothing of use. Collective.
PetscErrorCode HjNewtonSolve(HjNewton newton, HjNewtonGoal goal, Vec state, HjNewtonEnd *end);

/// Of all solves on this level.
HjIterations HjNewtonGetIterations(HjNewton newton);

/// The root mean square of the error that the last solve is thought to have left, or 0 if that is unknown.
double HjNewtonGetError(HjNewton newton);

/// Whether the last solve has met the `precision` of its goal, rather than only the `reduction`.
bool HjNewtonHasPrecision(HjNewton newton);

/// Whether PETSc's options have left the method, its stop and its limit alone.
bool HjNewtonIsAutomatic(HjNewton newton);
SNES HjNewtonGetSNES(HjNewton newton);
