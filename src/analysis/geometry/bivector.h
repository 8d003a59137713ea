// An almost Poisson bracket of functions of q and p, and what it does to their gradients.
#pragma once

#include "analysis/geometry/trial.h"

/// Indices count the free directions, and HJ_DRIFT is e_0.
typedef struct {
  HjFormula anchors[HJ_MAX_RANK + 1][HJ_MAX_RANK]; ///< rho_a^i, in t and q.
  /// C_ab^c p_c + C_ab^*. The last term comes from affine constraints and from terms of L that are linear in v.
  HjFormula brackets[HJ_MAX_RANK + 1][HJ_MAX_RANK + 1];
} HjBivector;

enum { HJ_BIVECTOR_SIZE = sizeof(HjBivector) / sizeof(HjFormula) };

/// The vector field that a function with the gradient `f` has as a Hamiltonian.
HjPhaseVector HjBivectorApply(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector *f);

/// The rate of `g` along that field.
HjFormula HjBivectorPair(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector *f,
                         const HjPhaseVector *g);

/// The rate of that pairing along a vector, with `f` and `g` held fixed.
HjFormula HjBivectorVary(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector *vector,
                         const HjPhaseVector *f, const HjPhaseVector *g);

/// The sum that the Jacobi identity sets to zero, for functions with the gradients `covectors[3]`.
HjFormula HjBivectorJacobiator(const HjTrial *trial, const HjBivector *bivector, const HjPhaseVector covectors[]);
