// The scalar equation [dS/dt] + rho_0(S) + k S + H(t, q, rho_a(S)) = energy, and the conditions under which it holds.
#pragma once

#include "mechanics/motion.h"

/// Find the constant `*k` for which the applied forces are -k p_a, or return false.
bool HjScalarFindFriction(const HjMotion *motion, const HjSamples *samples, HjFormula *k);

/// Return a dependent direction whose constraint the brackets of allowed velocities break, or -1 if all are integrable.
int HjScalarFindNonholonomic(const HjSystem *system, const HjMotion *motion, const HjSamples *samples);

/// The derivative of S along a vector's anchor, without d/dt, given `gradient[dim]`.
HjFormula HjScalarSlope(const HjAlgebroid *algebroid, const HjVector *vector, const HjFormula gradient[]);

/// Replace each p_a in a formula by rho_a(S).
HjFormula HjScalarEliminateMomenta(const HjAlgebroid *algebroid, const HjMotion *motion, const HjFormula gradient[],
                                   HjFormula formula);
