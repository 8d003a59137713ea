// The variational equations in Riccati form, and the numbers by which a tracer is judged.
//
// With the velocity U and the force F, the section has the velocity gradient A = U_z + U_p G, and along a
// characteristic G' = F_z + F_p G - G A. The determinant of the flow map is exp of the integral of tr A, so it reaches
// zero in a finite time only where -tr A becomes infinite.
#pragma once

#include "flow/flow.h"

enum {
  HJ_GAUGE_CONVERGENCE, ///< -tr A.
  HJ_GAUGE_SQUEEZE,     ///< An estimate of the fastest rate of compression along any one direction.
  HJ_GAUGE_BACKGROUND,  ///< The rate of all that acts on G besides G itself, and might avert a blow-up.
  HJ_GAUGE_STIFFNESS,   ///< The rate of F_p, per unit of the parameter of `rates`.
  HJ_GAUGE_VELOCITY     ///< The first of U's components.
};

/// Each is a map of the whole state.
typedef struct {
  /// The state's derivative by a parameter, in a unit of which a tracer covers at most an eighth of any range and the
  /// volume around it changes by at most a factor of e. A blow-up is thereby put off to infinity.
  HjBatchMap rates;
  HjBatchMap gauges;
  HjBatchMap scales; ///< Per component of the state, a change of its value that matters to the path.
} HjRiccati;

/// Release with HjRiccatiDestroy().
PetscErrorCode HjRiccatiCreate(const HjFlow *flow, HjRiccati *riccati);
PetscErrorCode HjRiccatiDestroy(HjRiccati *riccati);
