// The formulas behind HjInflowFace.
#pragma once

#include "meshes/grid.h"
#include "problem/problem.h"

/// Variables for what is measured from the state at a node of a face.
typedef struct {
  const HjFormula *slopes; ///< The derivative of each unknown along the normal axis, at the scheme's order.
  HjFormula near_slope;    ///< Scalar: the same at first order, which a kink farther inside does not spoil.
  HjFormula size;          ///< A typical variation of the solution over the box.
} HjMeasured;

/// Give `outputs[3][num_unknowns]`: the slopes, values and residuals of a face with data, as formulas in t, q, the
/// unknowns and what is measured.
void HjFormClosure(HjProblem problem, HjGrid grid, int axis, HjSide side, const HjMeasured *measured,
                   HjFormula outputs[]);
