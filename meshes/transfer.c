#include "meshes/transfer.h"

#include "base/memory.h"

// Nodes closer than this share of their axis are the same.
#define COINCIDENT 1e-14

// A linear map from one grid to another that acts on each axis by a stencil of its own.
typedef struct {
  HjGrid from, to;
  int width;
} Map;

static HjStencil GetStencil(const Map *map, int axis, int node) {
  const HjAxis *from = &map->from->axes[axis], *to = &map->to->axes[axis];
  const double x = HjAxisGetCoordinate(to, node), place = HjAxisLocate(from, x), nearest = round(place);
  if (fabs(place - nearest) <= COINCIDENT * from->num_nodes && nearest >= 0 && nearest < from->num_nodes)
    return (HjStencil){.first = (int)nearest, .width = 1, .weights = {1}};
  return HjAxisGetValueStencil(from, x, map->width);
}

// The source nodes that a rank needs. Along a periodic axis they may lie beyond its ends.
static HjBox GetSupport(const Map *map, int rank) {
  const HjBox block = HjGridGetBlock(map->to, rank);
  HjBox support = {0};
  for (int d = 0; d < map->to->dim && block.count[d]; d++) {
    // Stencils advance with the node, but one that is a plain copy is narrower than its neighbour's.
    int first = INT_MAX, end = INT_MIN;
    for (int k = 0; k < 4; k++) {
      const int inward = PetscMin(k / 2, block.count[d] - 1);
      const HjStencil stencil = GetStencil(map, d, block.start[d] + (k % 2 ? block.count[d] - 1 - inward : inward));
      first = PetscMin(first, stencil.first);
      end = PetscMax(end, stencil.first + stencil.width);
    }
    support.start[d] = first;
    support.count[d] = end - first;
  }
  return support;
}

// The nodes that `block` holds of `support`, as they lie in the one or the other. MPI_DATATYPE_NULL if there are none.
static PetscErrorCode CreateOverlapType(HjGrid grid, const HjBox *block, const HjBox *support, bool is_in_block,
                                        MPI_Datatype *overlap) {
  PetscFunctionBeginUser;
  enum { MAX_RUNS = 5 }; // A stencil is no longer than its axis, so a support spans fewer periods than this.
  int lengths[HJ_MAX_AXES][MAX_RUNS], places[HJ_MAX_AXES][MAX_RUNS], num_runs[HJ_MAX_AXES] = {0};
  *overlap = MPI_DATATYPE_NULL;
  for (int d = 0; d < grid->dim; d++) {
    for (int period = -MAX_RUNS / 2; period <= MAX_RUNS / 2; period++) {
      const int64_t start = block->start[d] + (int64_t)period * grid->axes[d].num_nodes;
      const int64_t first = PetscMax(start, support->start[d]);
      const int64_t end = PetscMin(start + block->count[d], support->start[d] + support->count[d]);
      if (first >= end) continue;
      places[d][num_runs[d]] = (int)(first - (is_in_block ? start : support->start[d]));
      lengths[d][num_runs[d]++] = (int)(end - first);
    }
    if (!num_runs[d]) PetscFunctionReturn(PETSC_SUCCESS);
  }

  PetscCallMPI(MPI_Type_dup(MPI_DOUBLE, overlap));
  for (int d = grid->dim - 1; d >= 0; d--) {
    MPI_Datatype slice;
    const size_t stride = HjBoxGetInnerSize(grid->dim, is_in_block ? block : support, d) * sizeof(double);
    PetscCallMPI(MPI_Type_create_resized(*overlap, 0, (MPI_Aint)stride, &slice));
    PetscCallMPI(MPI_Type_free(overlap));
    PetscCallMPI(MPI_Type_indexed(num_runs[d], lengths[d], places[d], slice, overlap));
    PetscCallMPI(MPI_Type_free(&slice));
  }
  PetscCallMPI(MPI_Type_commit(overlap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Collect one component on this rank's support.
static PetscErrorCode Gather(const Map *map, const double source[], const HjBox *support, double gathered[]) {
  PetscFunctionBeginUser;
  HjGrid grid = map->from;
  int num_ranks, num_requests = 0;
  MPI_Request *requests;
  PetscCallMPI(MPI_Comm_size(grid->comm, &num_ranks));
  PetscCall(PetscMalloc1(2 * (size_t)num_ranks, &requests));
  for (int rank = 0; rank < num_ranks; rank++) {
    const HjBox their_block = HjGridGetBlock(grid, rank), their_support = GetSupport(map, rank);
    MPI_Datatype overlap;
    PetscCall(CreateOverlapType(grid, &their_block, support, false, &overlap));
    if (overlap != MPI_DATATYPE_NULL) {
      PetscCallMPI(MPI_Irecv(gathered, 1, overlap, rank, 0, grid->comm, &requests[num_requests++]));
      PetscCallMPI(MPI_Type_free(&overlap));
    }
    PetscCall(CreateOverlapType(grid, &grid->block, &their_support, true, &overlap));
    if (overlap != MPI_DATATYPE_NULL) {
      PetscCallMPI(MPI_Isend(source, 1, overlap, rank, 0, grid->comm, &requests[num_requests++]));
      PetscCallMPI(MPI_Type_free(&overlap));
    }
  }
  PetscCallMPI(MPI_Waitall(num_requests, requests, MPI_STATUSES_IGNORE));
  PetscCall(PetscFree(requests));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Map the values on `box` along one axis, after which the box has the target's nodes there.
static PetscErrorCode MapAxis(const Map *map, int axis, HjBox *box, const double source[], double target[]) {
  PetscFunctionBeginUser;
  const int start = map->to->block.start[axis], count = map->to->block.count[axis];
  const size_t outer = HjBoxGetOuterSize(box, axis), inner = HjBoxGetInnerSize(map->to->dim, box, axis);
  HjStencil *stencils;
  PetscCall(PetscMalloc1((size_t)count, &stencils));
  for (int i = 0; i < count; i++) {
    stencils[i] = GetStencil(map, axis, start + i);
    stencils[i].first -= box->start[axis];
  }
  HjStencilsApply(count, stencils, outer, box->count[axis], inner, source, target);
  PetscCall(PetscFree(stencils));
  box->start[axis] = start;
  box->count[axis] = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjGridInterpolate(HjGrid from, Vec source, int width, HjGrid to, Vec target) {
  PetscFunctionBeginUser;
  const Map *map = &(Map){from, to, width};
  const int dim = map->to->dim;
  int rank, num_components;
  PetscCallMPI(MPI_Comm_rank(map->to->comm, &rank));
  PetscCall(HjGridCountComponents(from, source, &num_components));
  const HjBox support = GetSupport(map, rank);

  // The last axis does not vectorise, so it goes first, while the array is still coarse.
  double *stages[HJ_MAX_AXES + 1] = {NULL};
  HjBox box = support;
  for (int d = dim; d > 0; d--) {
    PetscCall(HjLargeAllocate(HjBoxGetSize(dim, &box) * sizeof(double), &stages[d]));
    box.count[d - 1] = map->to->block.count[d - 1];
  }
  const double *coarse;
  double *fine;
  PetscCall(VecGetArrayRead(source, &coarse));
  PetscCall(VecGetArrayWrite(target, &fine));
  for (size_t c = 0; c < (size_t)num_components; c++) {
    PetscCall(Gather(map, coarse + c * map->from->num_local, &support, stages[dim]));
    stages[0] = fine + c * map->to->num_local;
    box = support;
    for (int d = dim - 1; d >= 0; d--) PetscCall(MapAxis(map, d, &box, stages[d + 1], stages[d]));
  }
  PetscCall(VecRestoreArrayWrite(target, &fine));
  PetscCall(VecRestoreArrayRead(source, &coarse));
  for (int d = dim; d > 0; d--) PetscCall(HjLargeFree(&stages[d]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
