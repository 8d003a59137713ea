// A problem's data on the faces of a grid.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"
#include "solvers/stencils/block.h"

/// A term of the problem's equation, negated if time runs backward: then the flow, too, is followed backward.
HjFormula HjAlongIntegration(HjProblem problem, HjFormula term);

/// The data of a face, which for the start of time is `initial`. NULL if there is none.
const HjData *HjFaceGetData(HjProblem problem, HjGrid grid, int axis, HjSide side);

/// The suffix that makes a coordinate's name that of a face.
const char *HjSideGetSuffix(HjSide side);

/// A value of S, kept between the problem's bounds if it has any.
HjFormula HjKeepBetweenBounds(HjProblem problem, HjFormula value, bool includes_moving);

/// A formula with the data in place of the unknowns.
HjFormula HjFormulaOnData(HjProblem problem, const HjData *data, HjFormula formula);

/// In a section problem, the speed into the box through a face, as a share of the speed along all axes, each in units
/// of its range. With `data` it is a formula in t and q, and without, in the unknowns too.
HjFormula HjFaceGetInflow(HjProblem problem, HjGrid grid, int axis, HjSide side, const HjData *data);

/// Whether the data of a face holds, as a formula in t and q. On the sides of a scalar problem the kernel decides that.
HjFormula HjFaceBinds(HjProblem problem, HjGrid grid, int axis, HjSide side);

/// A share below this is round-off in a flow along the face.
#define HJ_TANGENT_INFLOW 1e-12

/// The share of a section's speed that may enter where no data binds, given its relative error, which may be NaN.
double HjFaceGetInflowTolerance(HjProblem problem, HjGrid grid, int axis, HjSide side, double error);

/// Of a side of this rank's block.
HjFaceKind HjFaceGetKind(HjProblem problem, HjGrid grid, int axis, HjSide side);

/// Give `faces[dim][HjSide]` their data on this rank's block. Release with HjFacesDestroy().
PetscErrorCode HjFacesFill(HjProblem problem, HjGrid grid, HjFace faces[][2]);
PetscErrorCode HjFacesDestroy(HjFace faces[][2]);

/// A first guess: `initial` if the problem has it, and otherwise the data of the faces, blended by distance.
PetscErrorCode HjExtendData(HjProblem problem, HjGrid grid, Vec state);

/// Raise the error for a section that enters, at `place`, where no data binds. Collective.
PetscErrorCode HjRefuseInflow(HjProblem problem, HjGrid grid, int axis, HjSide side, const char *place);

/// Tell the user of a face where a scalar problem enters without data. `progress` may be NULL.
PetscErrorCode HjNameExtrapolatedFace(HjProblem problem, HjGrid grid, int axis, HjSide side, PetscViewer progress);
