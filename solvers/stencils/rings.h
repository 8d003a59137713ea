// Damping along the short rings around a pole, for the steady scalar equation at high order.
//
// Upwind differences damp nothing along a ring where the flow crosses it squarely. Near a pole, wiggles there then keep
// each other up, and Newton's method can end at a false root. So the flow across a ring lends it a speed for
// Lax-Friedrichs's term, which is of the scheme's order.
#pragma once

#include "solvers/stencils/faces.h"

HJ_INLINE Lanes GetRingDamping(const HjBlock *block, const Row *row, int axis) {
  const int polar = GetPolarAxis(axis);
  if (polar < 0 || !HJ_IS_SCALAR || block->order == 1) return Broadcast(0);
  return LoadAlong(block->spacings[polar].ring_damping, row, polar);
}

HJ_INLINE bool IsNearPole(const HjBlock *block, const Row *row) {
  bool is_near = false;
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) is_near |= Any(GetRingDamping(block, row, a) > Broadcast(0));
  return is_near;
}

/// Add the term along one axis at the lanes that are `is_smooth`. A node held by data has no speed, and so gets none.
HJ_INLINE void DampRing(const HjBlock *block, const Row *row, int axis, Mask is_smooth, const Point *point,
                        Linear *linear) {
  if (!HJ_IS_SCALAR || GetPolarAxis(axis) < 0) return;
  const Lanes *across = linear->speed[GetPolarAxis(axis)], damping = GetRingDamping(block, row, axis);
  const Mask applies = is_smooth & (damping > Broadcast(0));
  const Lanes speed = damping * (Abs(across[HJ_LOWER]) + Abs(across[HJ_UPPER]));
  const Lanes jump = point->slope[axis][HJ_UPPER][0] - point->slope[axis][HJ_LOWER][0];
  linear->residual[0] -= Select(applies, speed * jump, Broadcast(0));
  for (int side = 0; side < 2; side++) linear->speed[axis][side] += Select(applies, speed, Broadcast(0));
}
