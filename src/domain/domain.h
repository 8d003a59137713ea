// The axes that a problem's coordinates call for.
#pragma once

#include "meshes/axis.h"
#include "problem/problem.h"

/// Give `axes[num_coordinates]`, with the file's numbers of points, which may be 0. They borrow the problem's graph.
void HjProblemGetAxes(HjProblem problem, HjAxis axes[]);

/// The first of `axes[num_coordinates]` whose poles turn a third angle too, as on SO(3), or -1.
int HjProblemFindEulerAngle(HjProblem problem, const HjAxis axes[]);

/// Refuse `axes[num_coordinates]` on which the problem cannot be continued across its poles. Collective.
PetscErrorCode HjValidatePoles(MPI_Comm comm, HjProblem problem, const HjAxis axes[]);
