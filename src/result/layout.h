// What a result file holds besides the values of its fields.
#pragma once

#include "meshes/grid.h"

#define HJ_FORMAT_VERSION 1

// How a run ended. One that stopped or failed has a summary but no result.
#define HJ_STATUS_SOLVED "solved"
#define HJ_STATUS_CAUSTIC "caustic"
#define HJ_STATUS_STOPPED "stopped"
#define HJ_STATUS_FAILED "failed"

/// Fields that share their axes.
typedef struct {
  int dim;
  bool has_time; ///< If set, it is the first axis.
  HjAxis axes[HJ_MAX_AXES];
  const char *axis_names[HJ_MAX_AXES];
  int num_fields;
  const char **field_names;
} HjLayout;

/// The run that a result came from.
typedef struct {
  const char *problem;    ///< The text of the problem file.
  const char *parameters; ///< "a=1,b=0.5", with every value exact.
  const char *options;
  int order;
  bool is_spacetime;
  bool is_auxiliary; ///< The fields are not the problem's unknowns and outputs, and it need have no equation.
  bool has_energy;   ///< Under `energy: solve`.
  double energy;
  int num_measured;
  struct HjField_ *const *measured; ///< The problem's `fields`, of which a result that is written gets copies.
} HjOrigin;

/// The least and the greatest finite value of a field.
typedef struct {
  double least, greatest;
} HjExtremes;

#define HJ_NO_EXTREMES ((HjExtremes){INFINITY, -INFINITY})

void HjExtremesInclude(HjExtremes *extremes, size_t count, const double values[]);

/// Include those of all other ranks. Collective.
PetscErrorCode HjExtremesShare(MPI_Comm comm, HjExtremes *extremes);

/// The box of all nodes.
HjBox HjLayoutGetBox(const HjLayout *layout);
size_t HjLayoutCountNodes(const HjLayout *layout);
