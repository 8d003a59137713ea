// Many solutions of one autonomous ODE, advanced side by side on a serial PETSc TS with shared adaptive steps.
//
// Make time one of the components if the rates use it. A state has the shape [size][count], as an array of rows, which
// is what HjEvaluatorRun() takes. Callbacks see the `count` paths from `first` on.
#pragma once

#include <stdbool.h>

#include "base/error.h"

typedef struct HjBundle_ *HjBundle;

typedef enum {
  HJ_PATH_MOVING,
  HJ_PATH_STOPPED, ///< Where its margin reaches zero.
  HJ_PATH_FAILED,  ///< At its last sound state: it blows up, its rates are not finite, or its steps collapse.
  HJ_PATH_SPENT,   ///< It has taken the steps that -ts_max_steps allows.
} HjPathStatus;

/// Limits on the next step of a path. A step of the shortest length is accepted whatever its error.
typedef struct {
  double shortest, longest;
  bool starts_afresh; ///< The review has changed the path's rates, though not its state.
} HjStepLimits;

typedef struct {
  int size;
  double tolerance;   ///< Per step, relative.
  bool is_rough;      ///< The rates have few derivatives, so that a pair of order 5 does better than one of order 8.
  const char *prefix; ///< Of PETSc's options; may be NULL.
  void *context;
  void (*get_rates)(void *context, int first, int count, const double *const state[], double *const rates[]);

  /// Optional. A path stops where its margin turns negative.
  void (*get_margins)(void *context, int first, int count, const double *const state[], double margins[]);

  /// Optional. Sees each moving path at its start and after each step, once its margin is taken. It may change
  /// `state[size]` and the limits.
  void (*review)(void *context, int path, double state[], HjStepLimits *limits);
} HjBundleRecipe;

/// Release with HjBundleDestroy().
PetscErrorCode HjBundleCreate(const HjBundleRecipe *recipe, HjBundle *bundle);
PetscErrorCode HjBundleDestroy(HjBundle *bundle);

/// Begin `count` paths; some dozens make a good bundle. Each is to run for its own of the `durations`, which may be
/// negative. `state` is borrowed, and advanced in place. `scales` has its shape, and holds for each component a size
/// below which its errors count as absolute; NULL stands for ones.
PetscErrorCode HjBundleStart(HjBundle bundle, int count, double *const state[], const double *const scales[],
                             const double durations[]);

/// Take every moving path to this share of its duration.
PetscErrorCode HjBundleAdvance(HjBundle bundle, double share);

HjPathStatus HjBundleGetStatus(HjBundle bundle, int path);
