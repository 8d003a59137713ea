#include "solvers/steady/kinks.h"

// A second difference stands out if it departs from those two nodes away by this multiple of their size ...
#define PROMINENCE 2.0
// ... and by more than a smooth solution's would whose slope changes this many times its mean across the box.
#define SMOOTH_BEND 4.0
// In a rough medium none stands out, but fourth differences reach this share of the change from node to node.
#define ROUGHNESS 0.5

enum { CLOSURE_REACH = 4 }; // The second differences that a face's ghost nodes are made of.

struct HjKinks_ {
  HjLevel level;
  Vec marks; // 1 or 0, shape [axis][node].
  HjHalo halo;
  bool has_marks;
  double share; // Leaves out the nodes that are pinned or astray.
  int margin;   // Within this many nodes of a mark the order is one; negative for none.
};

// A node of the block, with its index along one axis.
typedef struct {
  size_t node;
  int index;
} Cursor;

static Cursor Locate(const HjView *view, int axis, size_t node) {
  return (Cursor){node, (int)(node / view->inner[axis] % (size_t)view->count[axis])};
}

// A slab is the nodes that share their indices along the earlier axes. Those from `inside` to before `beyond` have
// their whole stencil along this axis within the block.
typedef struct {
  size_t first, inside, beyond, end;
} Slab;

static Slab GetSlab(const HjView *view, int axis, size_t first) {
  const size_t rim = HJ_HALO_WIDTH * view->inner[axis], end = first + (size_t)view->count[axis] * view->inner[axis];
  return view->count[axis] > 2 * HJ_HALO_WIDTH ? (Slab){first, first + rim, end - rim, end}
                                               : (Slab){first, end, end, end};
}

static double Read(const HjView *view, int component, int axis, const Cursor *cursor, int step) {
  return *HjViewLocate(view, component, cursor->node, axis, cursor->index, step);
}

// The distance from a face of the grid in nodes, or a large number if the block has no such face.
static int GetDepth(HjLevel level, int axis, int side, int index) {
  if (!level->block.faces[axis][side].kind) return INT_MAX / 2;
  return side == HJ_LOWER ? index : level->grid->block.count[axis] - 1 - index;
}

static bool HasFlag(HjLevel level, size_t node, unsigned flags) {
  return level->block.limits.walls && level->block.limits.walls[node] & flags;
}

static int GetOrder(HjKinks kinks, const HjView *marks, int axis, int side, const Cursor *cursor) {
  HjLevel level = kinks->level;
  // The second difference that each further order needs, in steps toward `side`.
  static const int needed[] = {1, 0, 2, -1};
  const int sign = 2 * side - 1, behind = GetDepth(level, axis, side, cursor->index);
  const int ahead = GetDepth(level, axis, !side, cursor->index);
  for (int steps = -kinks->margin; steps <= kinks->margin; steps++)
    for (int a = 0; a < level->grid->dim; a++)
      if (Read(marks, a, axis, cursor, sign * PetscClipInterval(steps, -ahead, behind)) != 0) return 1;
  int order = 1;
  for (; order < level->scheme->order; order++) {
    const int steps = needed[order - 1];
    // Flow that enters without data pins nothing down, and a high-order closure would let errors grow there.
    if (steps >= behind && level->block.faces[axis][side].kind == HJ_FACE_LINEAR) break;
    if (Read(marks, axis, axis, cursor, sign * PetscClipInterval(steps, -ahead, behind)) != 0) break;
  }
  return order;
}

// A face's own second difference, and those beyond, are spoilt by any kink within the closure's reach.
static void MarkFace(const HjView *view, int axis, int side, double marks[]) {
  const size_t inner = view->inner[axis];
  const ptrdiff_t inward = side == HJ_LOWER ? (ptrdiff_t)inner : -(ptrdiff_t)inner;
  for (Slab slab = GetSlab(view, axis, 0); slab.first < view->size; slab = GetSlab(view, axis, slab.end)) {
    double *face = marks + (size_t)axis * view->size + (side == HJ_LOWER ? slab.first : slab.end - inner);
    for (double *mark = face; mark < face + inner; mark++)
      for (int k = 1; k <= PetscMin(CLOSURE_REACH, view->count[axis] - 2); k++)
        if (mark[k * inward] != 0) *mark = 1;
  }
}

// At a node whose orders are still full.
static void LowerOrders(HjKinks kinks, const HjView *marks, int axis, Cursor cursor) {
  signed char *orders = kinks->level->block.orders + 2 * (size_t)axis * marks->size + cursor.node;
  if (PetscMin(orders[0], orders[marks->size]) < kinks->level->scheme->order) return;
  for (int side = 0; side < 2; side++)
    orders[(size_t)side * marks->size] = (signed char)GetOrder(kinks, marks, axis, side, &cursor);
}

static void LowerOrdersAround(HjKinks kinks, const HjView *marks, int marked_axis, size_t node) {
  for (int a = 0; a < kinks->level->grid->dim; a++) {
    if (a != marked_axis && kinks->margin < 0) continue;
    const int index = Locate(marks, a, node).index;
    for (int step = -HJ_HALO_WIDTH; step <= HJ_HALO_WIDTH; step++)
      if (index + step >= 0 && index + step < marks->count[a])
        LowerOrders(kinks, marks, a, (Cursor){node + (size_t)step * marks->inner[a], index + step});
  }
}

// Where faces and other blocks' marks reach.
static void LowerOrdersOnRims(HjKinks kinks, const HjView *marks, int axis) {
  for (Slab slab = GetSlab(marks, axis, 0); slab.first < marks->size; slab = GetSlab(marks, axis, slab.end)) {
    for (size_t node = slab.first; node < slab.end; node = node + 1 == slab.inside ? slab.beyond : node + 1)
      LowerOrders(kinks, marks, axis, Locate(marks, axis, node));
  }
}

PetscErrorCode HjKinksUpdateOrders(HjKinks kinks) {
  PetscFunctionBeginUser;
  HjLevel level = kinks->level;
  const int dim = level->grid->dim;
  enum { MARKS, FREE_MARKS, FREE_PLACES, NUM_COUNTS };
  enum { NOT_FREE = HJ_NODE_PINNED | HJ_NODE_ASTRAY };
  double *marks, counts[NUM_COUNTS] = {0};
  PetscCall(VecGetArray(kinks->marks, &marks));
  const HjView view = HjHaloGetView(kinks->halo, marks);
  for (int a = 0; a < dim; a++)
    for (int side = 0; side < 2; side++)
      if (level->block.faces[a][side].kind) MarkFace(&view, a, side, marks);
  PetscCall(HjHaloExchange(kinks->halo, marks));
  memset(level->block.orders, level->scheme->order, 2 * (size_t)dim * view.size);
  for (int a = 0; a < dim; a++) {
    LowerOrdersOnRims(kinks, &view, a);
    for (size_t node = 0; node < view.size; node++) {
      if (marks[(size_t)a * view.size + node] == 0) continue;
      LowerOrdersAround(kinks, &view, a, node);
      counts[MARKS]++;
      counts[FREE_MARKS] += !HasFlag(level, node, NOT_FREE);
    }
  }
  size_t num_free = view.size;
  for (size_t node = 0; node < view.size && level->block.limits.walls; node++)
    num_free -= HasFlag(level, node, NOT_FREE);
  counts[FREE_PLACES] = dim * (double)num_free;
  PetscCall(VecRestoreArray(kinks->marks, &marks));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, counts, NUM_COUNTS, MPI_DOUBLE, MPI_SUM, level->grid->comm));
  kinks->has_marks = counts[MARKS] > 0;
  kinks->share = counts[FREE_MARKS] / fmax(counts[FREE_PLACES], 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjKinksCreate(HjLevel level, HjKinks *kinks) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(kinks));
  (*kinks)->level = level;
  (*kinks)->margin = level->scheme->has_inflection ? HJ_HALO_WIDTH : -1;
  PetscCall(HjGridCreateVector(level->grid, level->grid->dim, &(*kinks)->marks));
  PetscCall(HjHaloCreate(level->grid, level->grid->dim, HJ_HALO_WIDTH, &(*kinks)->halo));
  if (level->scheme->problem->has_time) PetscCall(HjKinksUpdateOrders(*kinks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjKinksDestroy(HjKinks *kinks) {
  PetscFunctionBeginUser;
  if (!*kinks) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecDestroy(&(*kinks)->marks));
  PetscCall(HjHaloDestroy(&(*kinks)->halo));
  PetscCall(PetscFree(*kinks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline double GetSecondDifference(HjGrid grid, const HjView *state, int axis, const Cursor *cursor, int step) {
  const double values[] = {Read(state, 0, axis, cursor, step - 1), Read(state, 0, axis, cursor, step),
                           Read(state, 0, axis, cursor, step + 1)};
  if (!HjAxisIsStretched(&grid->axes[axis])) return values[0] - 2 * values[1] + values[2];
  const int node = grid->block.start[axis] + cursor->index;
  return HjAxisGetSecondDifference(&grid->axes[axis], node + step, node, values);
}

static bool IsWalled(HjLevel level, int axis, const Cursor *cursor) {
  for (int side = 0; side < 2 && level->block.limits.walls; side++)
    if (level->block.limits.walls[cursor->node] & HjNeighbourBit(axis, side) &&
        GetDepth(level, axis, side, cursor->index))
      return true;
  return false;
}

// Whether only pinned nodes could use the second difference here, as at the tip of a point source.
static bool IsUnused(HjLevel level, const HjView *view, int axis, const Cursor *cursor) {
  for (int step = -2; step <= 2; step++) {
    const int index = cursor->index + step;
    if (index < 0 || index >= view->count[axis] ||
        !HasFlag(level, cursor->node + (size_t)step * view->inner[axis], HJ_NODE_PINNED))
      return false;
  }
  return true;
}

static double GetSmoothLimit(HjLevel level, int axis, double step) {
  return SMOOTH_BEND * step / level->grid->axes[axis].num_nodes;
}

static bool IsKink(HjLevel level, const HjView *state, int axis, const Cursor *cursor, double step) {
  if (IsWalled(level, axis, cursor) || HasFlag(level, cursor->node, HJ_NODE_ASTRAY | HJ_NODE_UNREACHED)) return true;
  const double smooth = GetSmoothLimit(level, axis, step);
  const int depths[] = {GetDepth(level, axis, HJ_LOWER, cursor->index), GetDepth(level, axis, HJ_UPPER, cursor->index)};
  if (!depths[HJ_LOWER] || !depths[HJ_UPPER]) return false;
  const double here = GetSecondDifference(level->grid, state, axis, cursor, 0);
  if (!(fabs(here) > smooth) || IsUnused(level, state, axis, cursor)) return false;

  if (depths[HJ_LOWER] >= HJ_HALO_WIDTH && depths[HJ_UPPER] >= HJ_HALO_WIDTH) {
    const double fourth = GetSecondDifference(level->grid, state, axis, cursor, -1) - 2 * here +
                          GetSecondDifference(level->grid, state, axis, cursor, 1);
    if (level->scheme->march && fabs(fourth) > ROUGHNESS * step) return true;
    const double lower = GetSecondDifference(level->grid, state, axis, cursor, -2),
                 upper = GetSecondDifference(level->grid, state, axis, cursor, 2);
    return fabs(2 * here - lower - upper) > PROMINENCE * (fabs(lower) + fabs(upper)) + 2 * smooth;
  }
  // Beside a face, two on the same side must do, and a wave's may fall to a fifth from here to there.
  const int side = depths[HJ_LOWER] < HJ_HALO_WIDTH ? HJ_UPPER : HJ_LOWER, sign = 2 * side - 1;
  if (depths[side] <= HJ_HALO_WIDTH) return false;
  const double near = GetSecondDifference(level->grid, state, axis, cursor, 2 * sign),
               far = GetSecondDifference(level->grid, state, axis, cursor, 3 * sign);
  return fabs(here) > 6 * fmax(fabs(near), fabs(far)) + smooth;
}

// The first node from `node` on, inside a slab, that IsKink() might accept; or `end`. Nearly all fail this quick test,
// whose limits are half of the true ones.
static size_t SkipSmooth(HjLevel level, const HjView *state, int axis, double step, size_t node, size_t end) {
  if (HjAxisIsStretched(&level->grid->axes[axis])) return node;
  const ptrdiff_t stride = (ptrdiff_t)state->inner[axis];
  const double smooth = GetSmoothLimit(level, axis, step), rough = ROUGHNESS * step / 2;
  const unsigned short *walls = level->block.limits.walls;
  const bool marches = level->scheme->march;
  for (; node < end; node++) {
    const double *value = state->values + node;
    const double near = value[-stride] + value[stride], middle = value[-2 * stride] + value[2 * stride],
                 far = value[-3 * stride] + value[3 * stride];
    if (fabs(near - far + 2 * middle - 4 * value[0]) > smooth) break;
    if (marches && fabs(middle - 4 * near + 6 * value[0]) > rough) break;
    if (walls && walls[node]) break;
  }
  return node;
}

// The sum of the changes to the next node along an axis.
static double SumChanges(HjLevel level, const HjView *state, int axis) {
  const size_t inner = state->inner[axis];
  const unsigned wall = HjNeighbourBit(axis, HJ_UPPER);
  double sum = 0;
  for (Slab slab = GetSlab(state, axis, 0); slab.first < state->size; slab = GetSlab(state, axis, slab.end)) {
    for (size_t node = slab.first; node < slab.end - inner; node++)
      if (!HasFlag(level, node, wall)) sum += fabs(state->values[node + inner] - state->values[node]);
    for (size_t node = slab.end - inner; node < slab.end && !level->block.faces[axis][HJ_UPPER].kind; node++)
      if (!HasFlag(level, node, wall))
        sum += fabs(Read(state, 0, axis, &(Cursor){node, state->count[axis] - 1}, 1) - state->values[node]);
  }
  return sum;
}

// The mean change of S across the box, were it to keep its slope.
static PetscErrorCode GetVariation(HjLevel level, const HjView *state, double *variation) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  double size = 0;
  for (size_t node = 0; node < state->size; node++) size += fabs(state->values[node]);
  *variation = 1e-6 * grid->dim * size; // This keeps round-off in a flat solution from passing for kinks.
  for (int a = 0; a < grid->dim; a++) *variation += SumChanges(level, state, a) * grid->axes[a].num_nodes;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, variation, 1, MPI_DOUBLE, MPI_SUM, grid->comm));
  *variation /= (double)grid->num_global;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Returns whether any of the `marks` along this axis is new.
static bool MarkAlong(HjLevel level, const HjView *state, int axis, double step, double marks[]) {
  bool has_changed = false;
  for (Slab slab = GetSlab(state, axis, 0); slab.first < state->size; slab = GetSlab(state, axis, slab.end)) {
    for (size_t node = slab.first; node < slab.end; node++) {
      if (node >= slab.inside) node = SkipSmooth(level, state, axis, step, node, slab.beyond);
      const Cursor cursor = Locate(state, axis, node);
      if (!IsKink(level, state, axis, &cursor, step) || marks[node] != 0) continue;
      marks[node] = 1;
      has_changed = true;
    }
  }
  return has_changed;
}

PetscErrorCode HjKinksFind(HjKinks kinks, Vec state, bool keeps, bool *has_changed) {
  PetscFunctionBeginUser;
  HjLevel level = kinks->level;
  const double *values;
  double *marks, variation;
  PetscCall(VecGetArrayRead(state, &values));
  PetscCall(HjHaloExchange(level->halo, values));
  const HjView view = HjHaloGetView(level->halo, values);
  PetscCall(GetVariation(level, &view, &variation));

  int changes = !keeps && kinks->has_marks;
  if (changes) PetscCall(VecZeroEntries(kinks->marks));
  PetscCall(VecGetArray(kinks->marks, &marks));
  for (int a = 0; a < level->grid->dim; a++)
    changes |= MarkAlong(level, &view, a, variation / level->grid->axes[a].num_nodes, marks + (size_t)a * view.size);
  PetscCall(VecRestoreArray(kinks->marks, &marks));
  PetscCall(VecRestoreArrayRead(state, &values));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &changes, 1, MPI_INT, MPI_LOR, level->grid->comm));
  if (changes) PetscCall(HjKinksUpdateOrders(kinks));
  *has_changed = changes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjKinksMarkUnsettled(HjKinks kinks, Vec residual, double share) {
  PetscFunctionBeginUser;
  HjGrid grid = kinks->level->grid;
  const double *values;
  double *marks, largest;
  PetscCall(VecNorm(residual, NORM_INFINITY, &largest));
  PetscCall(VecGetArrayRead(residual, &values));
  PetscCall(VecGetArray(kinks->marks, &marks));
  for (size_t node = 0; node < grid->num_local; node++)
    for (size_t a = 0; a < (size_t)grid->dim && !(fabs(values[node]) < share * largest); a++)
      marks[a * grid->num_local + node] = 1;
  PetscCall(VecRestoreArray(kinks->marks, &marks));
  PetscCall(VecRestoreArrayRead(residual, &values));
  PetscCall(HjKinksUpdateOrders(kinks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double HjKinksGetShare(HjKinks kinks) { return kinks->share; }

PetscErrorCode HjKinksArchive(HjKinks kinks, HjArchive archive) {
  PetscFunctionBeginUser;
  bool has_marks = kinks->has_marks;
  PetscCall(HjArchiveFlag(archive, "has_marks", &has_marks));
  if (has_marks) PetscCall(HjArchiveVector(archive, "marks", kinks->level->grid, kinks->marks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
