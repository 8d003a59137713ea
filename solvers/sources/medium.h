// A steady scalar problem's Hamiltonian and its characteristics, at batches of scattered points.
#pragma once

#include "problem/traits.h"
#include "solvers/sources/window.h"

enum { HJ_RAYS = 120 }; ///< The most points that one call takes.

typedef HjTuple HjSquare[HJ_MAX_COORDINATES];

/// A point of a characteristic.
typedef struct {
  HjTuple q, p;
  double action;
  double residual;  ///< H less the energy.
  HjTuple velocity; ///< dH/dp.
  double error;     ///< Of the action, as HjMediumAdvance() estimates it from the errors in q.
} HjFront;

typedef struct HjMedium_ *HjMedium;

/// Release with HjMediumDestroy().
PetscErrorCode HjMediumCreate(HjProblem problem, HjMedium *medium);
PetscErrorCode HjMediumDestroy(HjMedium *medium);

static inline double HjInner(int dim, const double a[], const double b[]) {
  double sum = 0;
  for (int i = 0; i < dim; i++) sum += a[i] * b[i];
  return sum;
}

/// Fill in the residuals and the velocities.
void HjMediumEvaluate(HjMedium medium, int count, HjFront *const fronts[]);

/// The second derivatives of H by p.
void HjMediumGetHessians(HjMedium medium, int count, HjFront *const fronts[], HjSquare hessians[]);

/// The momenta `base + length * direction` at the place of a front, with a positive length.
typedef struct {
  HjFront *front;
  HjTuple base, direction;
  double length; ///< A guess.
} HjPencil;

/// Give each front the momentum at which its pencil leaves the set where the residual is negative. If there is none,
/// the length becomes NaN.
void HjMediumFindMomenta(HjMedium medium, int count, HjPencil pencils[]);

/// Follow characteristics, with the work of `num_steps` steps of six stages, until the action has grown by `gains`.
/// They are evaluated at their ends.
PetscErrorCode HjMediumAdvance(HjMedium medium, int num_steps, int count, const double gains[],
                               HjFront *const fronts[]);
