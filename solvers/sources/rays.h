// The characteristics that lead from a source to given nodes, found by shooting.
#pragma once

#include "solvers/sources/site.h"

typedef enum {
  HJ_RAY_OPEN,    ///< It is still to be aimed.
  HJ_RAY_FOUND,   ///< It meets its target, so `value` is as good as `drift` says.
  HJ_RAY_LOST,    ///< No aim was found that meets the target.
  HJ_RAY_BLOCKED, ///< It cannot start, or leaves the box, or meets an obstacle.
} HjRayStatus;

typedef struct {
  size_t offset; ///< Of the node.
  HjTuple target;
  HjRayStatus status;

  // For the source to set.
  HjTuple aim;       ///< Any numbers that choose a characteristic and a point on it.
  HjSquare steering; ///< Roughly the derivative of the aim by that point.
  HjTuple slowness;  ///< Roughly the action that a unit step along each axis takes.

  // For its launch to set from the aim.
  HjFront start; ///< Evaluated.
  double gain;   ///< Of the action along the ray; NaN if the aim chooses none.

  HjFront end;
  double value; ///< At the target.
  double drift; ///< The relative error that the steps and the residual at the end stand for.

  HjTuple last_miss, last_step;
  double last_error; ///< Infinite before the first shot.
} HjRay;

typedef struct {
  void (*launch)(void *context, int count, HjRay *const rays[]);
  void *context;
  int num_steps;
  double tolerance; ///< Relative, for the values.
  bool is_pilot;    ///< The values will be differentiated. So rays are aimed more closely, and nothing blocks them.
} HjShooting;

/// The drift that a ray through a smooth medium stays below, given a step or so per cell.
#define HJ_SMOOTH_DRIFT 1e-5

/// Aim all rays that are not blocked, from the aims that they have.
PetscErrorCode HjRaysShoot(const HjSite *site, const HjShooting *shooting, size_t count, HjRay rays[]);

/// Block those of up to HJ_RAYS rays that leave the box or meet an obstacle on the way from their start to their end.
void HjRaysBlock(const HjSite *site, int count, HjRay *const rays[]);
