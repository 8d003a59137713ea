// Where the characteristics of a section first cross, found from Hamilton's equations without a grid solution.
#pragma once

#include "meshes/axis.h"
#include "problem/problem.h"

typedef struct {
  bool is_found;
  double time; ///< Of the first crossing. In a steady problem, the travel time from the inflow face.
  double place[HJ_MAX_COORDINATES];

  /// In a steady problem, a part of the box that holds no crossing and that nothing enters through its new face: along
  /// `axis`, the face on `side` moves to `limit`. `axis` is -1 if there is no such part.
  struct {
    int axis;
    HjSide side;
    double limit;
  } valid;
} HjCaustic;

/// Follow a sample of the characteristics from a section problem's data, with their variational equations. The axes
/// `axes[num_coordinates]` set how finely to sample. The outcome does not depend on the number of ranks. Collective.
PetscErrorCode HjFindCaustic(MPI_Comm comm, HjProblem problem, const HjAxis axes[], HjCaustic *caustic);

/// Write one sentence, without a full stop, that says when and where the characteristics cross and what to change.
void HjDescribeCaustic(HjProblem problem, const HjCaustic *caustic, char text[], size_t size);
