// How a problem continues across a pole of the coordinate `polar`, read from its formulas at sample points.
#pragma once

#include "meshes/axis.h"
#include "problem/problem.h"

/// Close to a pole the azimuth changes without bound, and other angles may change with it. Give their rates over the
/// azimuth's as `twists[num_coordinates]`: 1 for itself, 1 or -1 for the third Euler angle, and 0 for most.
void HjPoleFindTwists(HjProblem problem, int polar, HjSide side, double twists[]);

/// The unknowns of a section that change their sign across the pole, as for HjAxis. These are the signs under which the
/// equations and the data beyond the pole best match those before it, half a turn away along the axes of `turned`.
unsigned HjPoleFindOdd(HjProblem problem, int polar, HjSide side, unsigned turned);

/// Whether a section's data and its velocity are continuous across the pole.
bool HjPoleIsRegular(HjProblem problem, int polar, HjSide side, const HjAxis *axis, const HjData *data);

/// What the round metric adds to dV^i/dq^j of a section's flow, which makes it bounded at the poles: Gamma^i_jk V^k.
void HjPolesFormConnection(HjProblem problem, HjFormula terms[HJ_MAX_COORDINATES][HJ_MAX_COORDINATES]);

/// The product of the sines of the polar angles.
HjFormula HjPolesFormRadius(HjProblem problem);
