// Hamilton's equations, dq/dt = flow(t, q, p) and dp/dt = force(t, q, p), from a Hamiltonian or from a Lagrangian.
#pragma once

#include "mechanics/algebroid.h"

/// A mechanical system as its user states it. The arrays have one entry per direction.
typedef struct {
  HjAlgebroid algebroid;
  HjFormula momenta[HJ_MAX_RANK], velocities[HJ_MAX_RANK]; ///< The variables p_a and v_a.
  HjFormula function;                                      ///< H(t, q, p) or L(t, q, v).
  HjFormula forces[HJ_MAX_RANK];                           ///< In t, q, p and v.
  bool is_dependent[HJ_MAX_RANK];                          ///< Only under a Lagrangian.
  HjFormula constraints[HJ_MAX_RANK];                      ///< Each dependent velocity in t, q and the free ones.
} HjSystem;

/// The velocities that the constraints allow are `origin` + u^a `basis[a]`, where u holds those of the free directions.
typedef struct {
  int num_free;
  int directions[HJ_MAX_RANK];                             ///< The index in the system of each free direction.
  HjFormula momenta[HJ_MAX_RANK], velocities[HJ_MAX_RANK]; ///< The variables p_a and v_a of the free directions.
  HjVector origin, basis[HJ_MAX_RANK];

  // Formulas in t, q and `momenta`.
  HjFormula hamiltonian;
  HjVector velocity;              ///< v_a of every direction.
  HjFormula flow[HJ_MAX_RANK];    ///< Shape [dim].
  HjFormula force[HJ_MAX_RANK];   ///< Shape [num_free].
  HjFormula applied[HJ_MAX_RANK]; ///< The part of `force` that comes from the system's forces.

  bool is_lagrangian;
  HjFormula legendre[HJ_MAX_RANK]; ///< Then p_a in t, q and the free velocities, shape [num_free].
} HjMotion;

typedef struct {
  enum { HJ_FLAW_NONE, HJ_FLAW_NOT_AFFINE, HJ_FLAW_NOT_QUADRATIC, HJ_FLAW_NOT_DEFINITE } kind;
  int direction; ///< At which the constraint, the Lagrangian or the mass matrix shows it.
} HjFlaw;

void HjMotionFromHamiltonian(const HjSystem *system, HjMotion *motion);

/// The Lagrange-d'Alembert motion. `motion` is complete only if there is no flaw.
HjFlaw HjMotionFromLagrangian(const HjSystem *system, const HjSamples *samples, HjMotion *motion);

/// Turn a formula that may use the variables v_a into one in t, q and the momenta.
HjFormula HjMotionEliminateVelocities(const HjSystem *system, const HjMotion *motion, HjFormula formula);

/// The `momenta[num_free]` at which the free directions have `velocities[num_free]`. Return false for a Hamiltonian
/// that is not of degree two with a regular Hessian.
bool HjMotionGetMomenta(const HjMotion *motion, const HjSamples *samples, const HjFormula velocities[],
                        HjFormula momenta[]);
