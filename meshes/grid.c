#include "meshes/grid.h"

#include "base/guard.h"
#include "base/memory.h"

// Cutting the last axis shortens the rows that kernels vectorise, and an uncut axis lets sweeps run as a pipeline.
#define LAST_AXIS_PENALTY 8

// Share `num_ranks` among the axes from `axis` on, with the least area cut. Returns that area per node, or infinity.
static double Decompose(int dim, const HjAxis axes[], int axis, int num_ranks, int num_blocks[]) {
  if (axis == dim) return num_ranks == 1 ? 0 : INFINITY;
  double least = INFINITY;
  int trial[HJ_MAX_AXES];
  // A whole ring around a pole stays on one rank, which then has all that lies across it.
  const int most =
      HjAxesIsTurned(dim, axes, axis) ? 1 : axes[axis].num_nodes / (axis == dim - 1 ? HJ_MIN_ROW : HJ_MIN_BLOCK);
  for (int blocks = PetscMin(num_ranks, PetscMax(1, most)); blocks >= 1; blocks--) {
    if (num_ranks % blocks) continue;
    trial[axis] = blocks;
    const double cuts = (blocks - 1.0) * (axis == dim - 1 ? LAST_AXIS_PENALTY : 1);
    const double area = cuts / axes[axis].num_nodes + Decompose(dim, axes, axis + 1, num_ranks / blocks, trial);
    if (area >= least) continue;
    least = area;
    for (int d = axis; d < dim; d++) num_blocks[d] = trial[d];
  }
  return least;
}

void HjGridPlan(int dim, const HjAxis axes[], int num_ranks, int num_blocks[]) {
  while (isinf(Decompose(dim, axes, 0, num_ranks, num_blocks))) num_ranks--;
}

// Ranks are numbered like the nodes of a box. Returns whether this one has a block.
static bool GetPosition(HjGrid grid, int rank, int position[]) {
  for (int d = grid->dim - 1; d >= 0; d--) {
    position[d] = rank % grid->num_blocks[d];
    rank /= grid->num_blocks[d];
  }
  return rank == 0;
}

HjAxis HjGridCoarsenAxis(HjGrid grid, int axis) {
  const int halved = (HjAxisCountCells(&grid->axes[axis]) + 1) / 2;
  return HjAxisWithCells(&grid->axes[axis], halved + (HjAxesIsTurned(grid->dim, grid->axes, axis) ? halved % 2 : 0));
}

PetscErrorCode HjGridCreate(MPI_Comm comm, int dim, const HjAxis axes[], HjGrid *grid) {
  PetscFunctionBeginUser;
  PetscCall(HjRequireMemory(comm)); // Formulas have chosen the axes.
  HjGrid self;
  PetscCall(PetscNew(&self));
  PetscCallMPI(MPI_Comm_dup(comm, &self->comm));
  self->dim = dim;
  PetscCall(PetscArraycpy(self->axes, axes, dim));
  self->num_global = 1;
  for (int d = 0; d < dim; d++) {
    self->num_global *= axes[d].num_nodes;
    if (!HjAxisIsStretched(&axes[d])) continue;
    PetscCall(PetscMalloc1(axes[d].num_nodes, &self->nodes[d]));
    HjAxisGetCoordinates(&axes[d], self->nodes[d]);
    self->axes[d].nodes = self->nodes[d];
  }

  int rank, num_ranks;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &num_ranks));
  HjGridPlan(dim, axes, num_ranks, self->num_blocks);
  GetPosition(self, rank, self->position);
  self->block = HjGridGetBlock(self, rank);
  self->num_local = HjBoxGetSize(dim, &self->block);
  *grid = self;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjGridDestroy(HjGrid *grid) {
  PetscFunctionBeginUser;
  if (*grid) PetscCallMPI(MPI_Comm_free(&(*grid)->comm));
  for (int d = 0; *grid && d < (*grid)->dim; d++) PetscCall(PetscFree((*grid)->nodes[d]));
  PetscCall(PetscFree(*grid));
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjBox HjGridGetBlock(HjGrid grid, int rank) {
  HjBox block = {0};
  int position[HJ_MAX_AXES];
  if (!GetPosition(grid, rank, position)) return block;
  for (int d = 0; d < grid->dim; d++) {
    const int64_t num_nodes = grid->axes[d].num_nodes;
    block.start[d] = (int)(num_nodes * position[d] / grid->num_blocks[d]);
    block.count[d] = (int)(num_nodes * (position[d] + 1) / grid->num_blocks[d]) - block.start[d];
  }
  return block;
}

int HjGridGetLongestAxis(HjGrid grid) {
  int most = 0;
  for (int d = 0; d < grid->dim; d++) most = PetscMax(most, grid->axes[d].num_nodes);
  return most;
}

int HjGridGetNeighbour(HjGrid grid, int axis, HjSide side) {
  const int num_blocks = grid->num_blocks[axis], beyond = grid->position[axis] + (side == HJ_UPPER ? 1 : -1);
  if (!grid->num_local || (!grid->axes[axis].is_periodic && (beyond < 0 || beyond == num_blocks))) return MPI_PROC_NULL;
  int rank = 0;
  for (int d = 0; d < grid->dim; d++)
    rank = rank * grid->num_blocks[d] + (d == axis ? (beyond + num_blocks) % num_blocks : grid->position[d]);
  return rank;
}

static bool IsAtEnd(HjGrid grid, int axis, HjSide side) {
  return grid->num_local && HjGridGetNeighbour(grid, axis, side) == MPI_PROC_NULL;
}

bool HjGridHasFace(HjGrid grid, int axis, HjSide side) {
  return HjAxisHasFaces(&grid->axes[axis]) && IsAtEnd(grid, axis, side);
}

bool HjGridHasPole(HjGrid grid, int axis, HjSide side) {
  return HjAxisHasPoles(&grid->axes[axis]) && IsAtEnd(grid, axis, side);
}

double HjGridGetWeight(HjGrid grid, int axis, int node) {
  const HjAxis *line = &grid->axes[axis];
  return HjAxisGetWidth(line, node) * (HjAxisHasPoles(line) ? HjAxisGetRadius(line, node) : 1);
}

HjBox HjGridGetFace(HjGrid grid, int axis, HjSide side) {
  if (!HjGridHasFace(grid, axis, side)) return (HjBox){0};
  HjBox face = grid->block;
  face.start[axis] = side == HJ_UPPER ? grid->axes[axis].num_nodes - 1 : 0;
  face.count[axis] = 1;
  return face;
}

void HjGridCopyPlane(HjGrid grid, int num_components, const double values[], int axis, int index, double plane[]) {
  const size_t outer = HjBoxGetOuterSize(&grid->block, axis) * (size_t)num_components;
  const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, axis), count = (size_t)grid->block.count[axis];
  for (size_t o = 0; o < outer; o++)
    memcpy(plane + o * inner, values + (o * count + (size_t)(index - grid->block.start[axis])) * inner,
           inner * sizeof *plane);
}

static PetscErrorCode FreeArray(HjContextArgument array) { return HjLargeFree(HJ_CONTEXT_ADDRESS(array)); }

static PetscErrorCode DuplicateVector(Vec model, Vec *vector);

// The work vectors of SNES and KSP are duplicates, so they too get their memory from HjLargeAllocate().
static PetscErrorCode CreateVector(MPI_Comm comm, PetscInt local_size, PetscInt global_size, Vec *vector) {
  PetscFunctionBeginUser;
  double *array;
  PetscContainer owner;
  PetscCall(HjLargeAllocate((size_t)local_size * sizeof *array, &array));
  PetscCall(VecCreateMPIWithArray(comm, 1, local_size, global_size, array, vector));
  PetscCall(VecSetOperation(*vector, VECOP_DUPLICATE, HJ_OPERATION(DuplicateVector)));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &owner));
  PetscCall(PetscContainerSetPointer(owner, array));
  PetscCall(PetscContainerSetCtxDestroy(owner, FreeArray));
  PetscCall(PetscObjectCompose((PetscObject)*vector, "hamjac_array", (PetscObject)owner));
  PetscCall(PetscContainerDestroy(&owner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DuplicateVector(Vec model, Vec *vector) {
  PetscFunctionBeginUser;
  PetscInt local_size, global_size;
  PetscCall(VecGetLocalSize(model, &local_size));
  PetscCall(VecGetSize(model, &global_size));
  PetscCall(CreateVector(PetscObjectComm((PetscObject)model), local_size, global_size, vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjGridCreateVector(HjGrid grid, int num_components, Vec *vector) {
  return CreateVector(grid->comm, (PetscInt)(num_components * grid->num_local),
                      (PetscInt)(num_components * grid->num_global), vector);
}

PetscErrorCode HjGridCountComponents(HjGrid grid, Vec vector, int *num_components) {
  PetscFunctionBeginUser;
  PetscInt size, local_size;
  PetscCall(VecGetSize(vector, &size));
  PetscCall(VecGetLocalSize(vector, &local_size));
  *num_components = (int)(size / grid->num_global);
  PetscCheck((size_t)local_size == *num_components * grid->num_local, PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "A vector does not lie on its grid");
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjGridGetPoints(HjGrid grid, const HjBox *box, size_t offset, size_t count, size_t stride, double coordinates[]) {
  int index[HJ_MAX_AXES];
  double point[HJ_MAX_AXES];
  HjBoxGetIndex(grid->dim, box, offset, index);
  for (int d = 0; d < grid->dim; d++) point[d] = HjAxisGetCoordinate(&grid->axes[d], index[d]);
  for (size_t i = 0; i < count; i++) {
    for (int d = 0; d < grid->dim; d++) coordinates[(size_t)d * stride + i] = point[d];
    for (int d = grid->dim - 1; d >= 0; d--) {
      const bool carries = ++index[d] == box->start[d] + box->count[d];
      if (carries) index[d] = box->start[d];
      point[d] = HjAxisGetCoordinate(&grid->axes[d], index[d]);
      if (!carries) break;
    }
  }
}
