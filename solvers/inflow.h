// What the data of a face says beyond its values: where it binds, how fast it changes, and the slope across the face.
//
// A node that holds data has no use for its equation, which therefore gives the derivative across the face from those
// of the data along it (an inverse Lax-Wendroff closure). Ghost nodes extrapolated with that slope are as stable as
// exact ones. Without it errors grow at the face, and oblique flow loses its order.
#pragma once

#include "meshes/halo.h"
#include "problem/problem.h"

typedef struct HjInflow_ *HjInflow;

/// Each array has the shape [unknown][node of this rank's part of the face]. All are NULL where there is no data.
typedef struct {
  double *slopes; ///< For HjHaloExtrapolate(). NaN where the data does not bind, or the grid does not resolve them.

  // When stepping in time.
  double *values;    ///< The data.
  double *residuals; ///< Minus its rate of change along the integration. NaN where it does not bind.
} HjInflowFace;

/// Until the first update, nothing binds. Collective. Release with HjInflowDestroy(), also after a failure.
PetscErrorCode HjInflowCreate(HjProblem problem, HjGrid grid, int order, HjInflow *inflow);
PetscErrorCode HjInflowDestroy(HjInflow *inflow);

const HjInflowFace *HjInflowGetFace(HjInflow inflow, int axis, HjSide side);

/// Evaluate the faces, given a state near the solution, which picks the root of a scalar equation. `time` counts only
/// when stepping. `size` is a typical variation of the solution over the box.
void HjInflowUpdate(HjInflow inflow, const double state[], double time, double size);

/// Fill the halo beyond every face of the grid. For a change of the state, which leaves the slopes as they are,
/// `slope_factor` is 0, and otherwise 1.
void HjInflowExtrapolate(HjInflow inflow, HjHalo halo, int order, const double values[], double slope_factor);

/// When stepping: the largest difference of the state from the data that binds, on this rank.
double HjInflowGetMismatch(HjInflow inflow, const double state[]);

/// When stepping: give the state the data that binds. At a corner the earlier axis wins.
void HjInflowImpose(HjInflow inflow, double state[]);
