// The size of an error that is spread over the ranks.
#pragma once

#include "meshes/grid.h"

typedef enum { HJ_NORM_L1, HJ_NORM_L2, HJ_NORM_LINF, HJ_NUM_NORMS } HjNorm;

/// The mean magnitude, the root mean square and the largest magnitude. They are NaN if nothing was measured.
typedef struct {
  double of[HJ_NUM_NORMS];
} HjNorms;

/// Measure each row of `values[count][size]`, together with the other ranks' rows. A value that is not finite stands
/// for a node that is left out. Collective.
PetscErrorCode HjNormsMeasure(MPI_Comm comm, int count, size_t size, const double values[], HjNorms norms[]);

/// The same for the `count` components of a vector on a grid.
PetscErrorCode HjNormsMeasureVector(HjGrid grid, int count, Vec vector, HjNorms norms[]);

/// Whether every node of one grid is a node of the other.
bool HjGridsNest(HjGrid coarse, HjGrid fine);

/// Subtract a finer solution from `values` on a coarser grid. Where the nodes differ, it is interpolated beyond any
/// scheme's order. Collective.
PetscErrorCode HjSubtractFiner(HjGrid coarse, Vec values, HjGrid fine, Vec finer_values);
