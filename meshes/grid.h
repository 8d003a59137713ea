// A tensor-product grid, cut into one block per rank.
#pragma once

#include <petscvec.h>

#include "base/error.h"
#include "meshes/axis.h"
#include "meshes/box.h"

#define HJ_MIN_BLOCK 6 ///< Nodes per block on an axis that is cut: halos and closures then need one block only.
#define HJ_MIN_ROW 8   ///< The same for the last axis, whose rows must hold a whole vector.

typedef struct HjGrid_ {
  MPI_Comm comm;
  int dim;
  HjAxis axes[HJ_MAX_AXES];
  int num_blocks[HJ_MAX_AXES]; ///< Their product is below the number of ranks if the grid is too small for all.
  int position[HJ_MAX_AXES];   ///< Of this rank's block among them.
  HjBox block;                 ///< Every count is 0 on a rank without one.
  size_t num_local;
  int64_t num_global;
  double *nodes[HJ_MAX_AXES]; ///< Those of the stretched axes.
} * HjGrid;

/// How `num_ranks` would share a grid: the number of blocks along each axis. Their product may be smaller.
void HjGridPlan(int dim, const HjAxis axes[], int num_ranks, int num_blocks[]);

/// Halve an axis. The nodes of the two need not nest.
HjAxis HjGridCoarsenAxis(HjGrid grid, int axis);

/// Create a grid from `axes[dim]`, which is copied. Collective. Release with HjGridDestroy().
PetscErrorCode HjGridCreate(MPI_Comm comm, int dim, const HjAxis axes[], HjGrid *grid);
PetscErrorCode HjGridDestroy(HjGrid *grid);

/// A vector of zeros whose local part has the shape [num_components][num_local]. Collective.
PetscErrorCode HjGridCreateVector(HjGrid grid, int num_components, Vec *vector);

/// The number of components of such a vector.
PetscErrorCode HjGridCountComponents(HjGrid grid, Vec vector, int *num_components);

HjBox HjGridGetBlock(HjGrid grid, int rank);

/// The most nodes that any axis has.
int HjGridGetLongestAxis(HjGrid grid);

/// The rank beyond one side of this rank's block, or MPI_PROC_NULL at a face of the grid or a pole.
int HjGridGetNeighbour(HjGrid grid, int axis, HjSide side);

/// Whether one side of this rank's block lies on a face of the grid, or at a pole.
bool HjGridHasFace(HjGrid grid, int axis, HjSide side);
bool HjGridHasPole(HjGrid grid, int axis, HjSide side);

/// The volume that a node stands for along one axis: its width, times the sine of a polar angle. The product over the
/// axes weighs the node in a norm or an integral.
double HjGridGetWeight(HjGrid grid, int axis, int node);

/// The nodes of this rank's block that lie on a face of the grid; there may be none.
HjBox HjGridGetFace(HjGrid grid, int axis, HjSide side);

/// Copy the plane at a global index of one axis, which must cross this rank's block, from `values[component][node]`.
void HjGridCopyPlane(HjGrid grid, int num_components, const double values[], int axis, int index, double plane[]);

/// Fill `coordinates[dim][stride]` for `count` nodes of a box, from the one stored at `offset` on.
void HjGridGetPoints(HjGrid grid, const HjBox *box, size_t offset, size_t count, size_t stride, double coordinates[]);
