#include "meshes/halo.h"

#include "base/memory.h"
#include "meshes/lagrange.h"

enum { NUM_GHOSTS = 2, MAX_CLOSURE_NODES = 6 };

// Weights for the first two nodes outside a face: of the slope there, and of the nodes after the face's own, relative
// to that. A third node is reached only by the difference that looks outward from the face, which no scheme uses.
typedef double Weights[NUM_GHOSTS][MAX_CLOSURE_NODES];

// Polynomials of one degree: through the nodes alone, and with the slope in place of the farthest node.
typedef struct {
  Weights plain, sloped;
} Closure;

struct HjHalo_ {
  HjGrid grid;
  int num_components, width;
  double *planes[HJ_MAX_AXES][2]; // NULL where the block wraps around to itself.
  MPI_Datatype edge[HJ_MAX_AXES]; // `width` planes within the block, on the axes that are cut.
  bool has_unknowns;              // Whose signs may change across a pole.
  Closure cubic[HJ_MAX_AXES][2], quintic[HJ_MAX_AXES][2];
};

static bool IsCut(HjGrid grid, int axis) { return grid->num_local && grid->num_blocks[axis] > 1; }

static size_t GetSideSize(HjHalo halo, int axis) {
  return halo->grid->num_local / (size_t)halo->grid->block.count[axis] * (size_t)(halo->num_components * halo->width);
}

static Closure FormClosure(const HjAxis *axis, HjSide side, int degree) {
  const int face = side == HJ_LOWER ? 0 : axis->num_nodes - 1, inward = side == HJ_LOWER ? 1 : -1;
  double depths[MAX_CLOSURE_NODES] = {0};
  for (int k = 0; k < degree; k++)
    depths[k + 1] = depths[k] + HjAxisGetGap(axis, face + k * inward, !side) / HjAxisGetGap(axis, face, side);
  Closure closure = {0};
  for (int g = 0; g < NUM_GHOSTS; g++) {
    const double x = -1 - g;
    HjLagrangeWeigh(degree + 1, depths, x, closure.plain[g], NULL);
    closure.plain[g][0] = 0;
    HjLagrangeWeigh(degree, depths, x, closure.sloped[g], NULL);
    for (int k = 0; k < degree; k++) closure.sloped[g][k] *= x / (k ? depths[k] : 1);
  }
  return closure;
}

PetscErrorCode HjHaloCreate(HjGrid grid, int num_components, int width, HjHalo *halo) {
  PetscFunctionBeginUser;
  HjHalo self;
  PetscCall(PetscNew(&self));
  *self = (struct HjHalo_){.grid = grid, .num_components = num_components, .width = width};
  for (int d = 0; d < grid->dim && grid->num_local; d++) {
    for (int side = 0; side < 2 && HjAxisHasFaces(&grid->axes[d]); side++) {
      self->cubic[d][side] = FormClosure(&grid->axes[d], side, 3);
      self->quintic[d][side] = FormClosure(&grid->axes[d], side, 5);
    }
    if (grid->axes[d].is_periodic && !IsCut(grid, d)) continue;
    for (int side = 0; side < 2; side++)
      PetscCall(HjLargeAllocate(GetSideSize(self, d) * sizeof(double), &self->planes[d][side]));
    if (!IsCut(grid, d)) continue;
    const size_t outer = HjBoxGetOuterSize(&grid->block, d), inner = HjBoxGetInnerSize(grid->dim, &grid->block, d);
    const size_t stride = inner * (size_t)grid->block.count[d] * sizeof(double);
    PetscCallMPI(MPI_Type_create_hvector(num_components * (int)outer, width * (int)inner, (MPI_Aint)stride, MPI_DOUBLE,
                                         &self->edge[d]));
    PetscCallMPI(MPI_Type_commit(&self->edge[d]));
  }
  *halo = self;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHaloDestroy(HjHalo *halo) {
  PetscFunctionBeginUser;
  for (int d = 0; *halo && d < (*halo)->grid->dim; d++) {
    for (int side = 0; side < 2; side++) PetscCall(HjLargeFree(&(*halo)->planes[d][side]));
    if (IsCut((*halo)->grid, d)) PetscCallMPI(MPI_Type_free(&(*halo)->edge[d]));
  }
  PetscCall(PetscFree(*halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

HjView HjHaloGetView(HjHalo halo, const double values[]) {
  HjGrid grid = halo->grid;
  HjView view = {.values = values, .size = grid->num_local, .width = halo->width};
  for (int d = 0; d < grid->dim && grid->num_local; d++) {
    const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, d), count = (size_t)grid->block.count[d];
    const size_t slab = (size_t)halo->width * inner;
    view.count[d] = grid->block.count[d];
    view.inner[d] = inner;
    for (int side = 0; side < 2; side++) {
      const double *far_edge = values + (side == HJ_LOWER ? count * inner - slab : 0);
      view.beyond[d][side] = halo->planes[d][side]
                                 ? (HjPlanes){halo->planes[d][side], HjBoxGetOuterSize(&grid->block, d) * slab, slab}
                                 : (HjPlanes){far_edge, grid->num_local, count * inner};
    }
  }
  return view;
}

void HjHaloSetOddUnknowns(HjHalo halo) { halo->has_unknowns = true; }

// Fill the planes beyond a pole, row by row, with those before it in reverse order and half a turn away.
static void CrossPole(HjHalo halo, const double values[], int axis, HjSide side) {
  HjGrid grid = halo->grid;
  const int dim = grid->dim, last = dim - 1, num_nodes = grid->axes[axis].num_nodes;
  const unsigned turned = grid->axes[axis].turned, odd = halo->has_unknowns ? grid->axes[axis].odd[side] : 0;
  HjBox beyond = grid->block;
  beyond.start[axis] = side == HJ_LOWER ? -halo->width : num_nodes;
  beyond.count[axis] = halo->width;
  const size_t size = HjBoxGetSize(dim, &beyond);
  const int length = beyond.count[last], shift = turned & HJ_AXIS_BIT(dim, last) ? length / 2 : 0;
  const ptrdiff_t step = axis == last ? -1 : 1;
  for (size_t row = 0; row < size; row += (size_t)length) {
    int index[HJ_MAX_AXES];
    HjBoxGetIndex(dim, &beyond, row, index);
    HjAxesWrapNode(dim, grid->axes, axis, index);
    index[last] -= shift; // The loops below turn the row.
    const double *source = values + HjBoxGetOffset(dim, &grid->block, index);
    double *target = halo->planes[axis][side] + row;
    for (int c = 0; c < halo->num_components; c++, source += grid->num_local, target += size) {
      const double sign = c < HJ_MAX_RANK && odd >> c & 1 ? -1 : 1;
      for (int j = 0; j < length - shift; j++) target[j] = sign * source[step * (j + shift)];
      for (int j = 0; j < shift; j++) target[length - shift + j] = sign * source[j];
    }
  }
}

PetscErrorCode HjHaloExchange(HjHalo halo, const double values[]) {
  PetscFunctionBeginUser;
  HjGrid grid = halo->grid;
  MPI_Request requests[4 * HJ_MAX_AXES];
  int num_requests = 0;
  for (int d = 0; d < grid->dim; d++) {
    if (!IsCut(grid, d)) continue;
    const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, d);
    for (int side = 0; side < 2; side++) {
      // The tag tells the two sides apart where both have the same neighbour.
      const int neighbour = HjGridGetNeighbour(grid, d, side);
      const double *edge = values + (side == HJ_UPPER ? (size_t)(grid->block.count[d] - halo->width) * inner : 0);
      if (neighbour == MPI_PROC_NULL) continue;
      PetscCallMPI(MPI_Irecv(halo->planes[d][side], (int)GetSideSize(halo, d), MPI_DOUBLE, neighbour, 1 + side,
                             grid->comm, &requests[num_requests++]));
      PetscCallMPI(MPI_Isend(edge, 1, halo->edge[d], neighbour, 2 - side, grid->comm, &requests[num_requests++]));
    }
  }
  for (int d = 0; d < grid->dim; d++)
    for (int side = 0; side < 2; side++)
      if (HjGridHasPole(grid, d, side)) CrossPole(halo, values, d, side);
  if (num_requests) PetscCallMPI(MPI_Waitall(num_requests, requests, MPI_STATUSES_IGNORE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjHaloClear(HjHalo halo) {
  PetscFunctionBeginUser;
  for (int d = 0; d < halo->grid->dim; d++)
    for (int side = 0; side < 2; side++)
      if (IsCut(halo->grid, d) || HjGridHasPole(halo->grid, d, side))
        PetscCall(PetscArrayzero(halo->planes[d][side], GetSideSize(halo, d)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// `inward` is the distance from one plane to the next, away from the face. With a constant order this vectorises.
static inline __attribute__((always_inline)) void Extrapolate(int order, const Weights *weights, size_t count,
                                                              const double *restrict face, size_t step,
                                                              ptrdiff_t inward, double slope, double *restrict first,
                                                              double *restrict second, size_t ghost_step) {
  for (size_t i = 0; i < count; i++, face += step) {
    double sums[NUM_GHOSTS] = {(*weights)[0][0] * slope, (*weights)[1][0] * slope};
    for (int k = 1; k <= order; k++)
      for (int g = 0; g < NUM_GHOSTS; g++) sums[g] += (*weights)[g][k] * (face[k * inward] - *face);
    first[i * ghost_step] = *face + sums[0];
    second[i * ghost_step] = *face + sums[1];
  }
}

static inline __attribute__((always_inline)) void ExtrapolateRun(int order, const Closure *closure, size_t count,
                                                                 const double *face, size_t step, ptrdiff_t inward,
                                                                 const double slopes[], double slope_factor,
                                                                 double *ghosts, size_t ghost_step) {
  if (order == 5) Extrapolate(5, &closure->plain, count, face, step, inward, 0, ghosts, ghosts - inward, ghost_step);
  else Extrapolate(3, &closure->plain, count, face, step, inward, 0, ghosts, ghosts - inward, ghost_step);
  for (size_t i = 0; slopes && i < count; i++, face += step, ghosts += ghost_step)
    if (!isnan(slopes[i]))
      Extrapolate(order, &closure->sloped, 1, face, 0, inward, slope_factor * slopes[i], ghosts, ghosts - inward, 0);
}

void HjHaloExtrapolate(HjHalo halo, int order, const double values[], int axis, HjSide side, const double slopes[],
                       double slope_factor) {
  HjGrid grid = halo->grid;
  if (order == 1 || !HjGridHasFace(grid, axis, side)) return;
  const size_t outer = HjBoxGetOuterSize(&grid->block, axis) * (size_t)halo->num_components;
  const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, axis), count = (size_t)grid->block.count[axis];
  const Closure closure = (order == 5 ? halo->quintic : halo->cubic)[axis][side]; // A copy, which no store changes.
  const ptrdiff_t inward = side == HJ_LOWER ? (ptrdiff_t)inner : -(ptrdiff_t)inner;
  const size_t step = count * inner, ghost_step = (size_t)halo->width * inner;
  const double *face = values + (side == HJ_LOWER ? 0 : step - inner);
  double *ghosts = halo->planes[axis][side] + (side == HJ_LOWER ? ghost_step - inner : 0);
  // The nodes of a face across the last axis are a row apart, and make one strided run.
  if (inner == 1) ExtrapolateRun(order, &closure, outer, face, step, inward, slopes, slope_factor, ghosts, ghost_step);
  else
    for (size_t o = 0; o < outer; o++)
      ExtrapolateRun(order, &closure, inner, face + o * step, 1, inward, slopes ? slopes + o * inner : NULL,
                     slope_factor, ghosts + o * ghost_step, 1);
}
