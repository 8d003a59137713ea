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

// The nodes of a block in storage order, with their index along one axis.
typedef struct {
  size_t node, within;
  int index;
} Cursor;

static void Advance(const HjView *view, int axis, Cursor *cursor) {
  cursor->node++;
  if (++cursor->within < view->inner[axis]) return;
  cursor->within = 0;
  if (++cursor->index == view->count[axis]) cursor->index = 0;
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

// The quick answer for most nodes.
static bool IsFarFromMarks(HjKinks kinks, const HjView *marks, int axis, const Cursor *cursor) {
  if (kinks->margin >= 0 || cursor->index < HJ_HALO_WIDTH || cursor->index >= marks->count[axis] - HJ_HALO_WIDTH)
    return false;
  const double *here = marks->values + (size_t)axis * marks->size + cursor->node;
  const ptrdiff_t stride = (ptrdiff_t)marks->inner[axis];
  return here[-2 * stride] + here[-stride] + here[0] + here[stride] + here[2 * stride] == 0;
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
static void MarkFaces(HjLevel level, const HjView *view, double marks[]) {
  for (int a = 0; a < level->grid->dim; a++)
    for (Cursor cursor = {0}; cursor.node < view->size; Advance(view, a, &cursor))
      for (int side = 0; side < 2; side++) {
        if (GetDepth(level, a, side, cursor.index)) continue;
        for (int k = 1; k <= PetscMin(CLOSURE_REACH, view->count[a] - 2); k++)
          if (Read(view, a, a, &cursor, side == HJ_LOWER ? k : -k) != 0)
            marks[(size_t)a * view->size + cursor.node] = 1;
      }
}

PetscErrorCode HjKinksUpdateOrders(HjKinks kinks) {
  PetscFunctionBeginUser;
  HjLevel level = kinks->level;
  enum { MARKS, FREE_MARKS, FREE_PLACES, NUM_COUNTS };
  double *marks, counts[NUM_COUNTS] = {0};
  PetscCall(VecGetArray(kinks->marks, &marks));
  const HjView view = HjHaloGetView(kinks->halo, marks);
  MarkFaces(level, &view, marks);
  PetscCall(HjHaloExchange(kinks->halo, marks));
  for (int a = 0; a < level->grid->dim; a++)
    for (Cursor cursor = {0}; cursor.node < view.size; Advance(&view, a, &cursor)) {
      const bool is_far = IsFarFromMarks(kinks, &view, a, &cursor);
      for (int side = 0; side < 2; side++)
        level->block.orders[(size_t)(2 * a + side) * view.size + cursor.node] =
            (signed char)(is_far ? level->scheme->order : GetOrder(kinks, &view, a, side, &cursor));
    }
  for (size_t a = 0; a < (size_t)level->grid->dim; a++)
    for (size_t node = 0; node < view.size; node++) {
      const bool is_free = !HasFlag(level, node, HJ_NODE_PINNED | HJ_NODE_ASTRAY);
      counts[MARKS] += marks[a * view.size + node];
      counts[FREE_MARKS] += is_free * marks[a * view.size + node];
      counts[FREE_PLACES] += is_free;
    }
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

static bool IsKink(HjLevel level, const HjView *state, int axis, const Cursor *cursor, double step) {
  if (IsWalled(level, axis, cursor) || HasFlag(level, cursor->node, HJ_NODE_ASTRAY | HJ_NODE_UNREACHED)) return true;
  const double smooth = SMOOTH_BEND * step / level->grid->axes[axis].num_nodes;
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

// The mean change of S across the box, were it to keep its slope.
static PetscErrorCode GetVariation(HjLevel level, const HjView *state, double *variation) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  *variation = 0;
  for (int a = 0; a < grid->dim; a++) {
    double sum = 0, size = 0;
    for (Cursor cursor = {0}; cursor.node < state->size; Advance(state, a, &cursor)) {
      if (GetDepth(level, a, HJ_UPPER, cursor.index) && !HasFlag(level, cursor.node, HjNeighbourBit(a, HJ_UPPER)))
        sum += fabs(Read(state, 0, a, &cursor, 1) - state->values[cursor.node]);
      size += fabs(state->values[cursor.node]);
    }
    // The last term keeps round-off in a flat solution from passing for kinks.
    *variation += sum * grid->axes[a].num_nodes + 1e-6 * size;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, variation, 1, MPI_DOUBLE, MPI_SUM, grid->comm));
  *variation /= (double)grid->num_global;
  PetscFunctionReturn(PETSC_SUCCESS);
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
  for (int a = 0; a < level->grid->dim; a++) {
    const double step = variation / level->grid->axes[a].num_nodes;
    for (Cursor cursor = {0}; cursor.node < view.size; Advance(&view, a, &cursor)) {
      double *mark = &marks[(size_t)a * view.size + cursor.node];
      if (!IsKink(level, &view, a, &cursor, step) || *mark != 0) continue;
      *mark = 1;
      changes = 1;
    }
  }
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
