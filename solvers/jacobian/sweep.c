#include "solvers/jacobian/sweep.h"

// A smaller change, relative to the values around it, is left to the Krylov method.
#define SIGNIFICANT 1e-2
#define FINELY_SIGNIFICANT 1e-5

enum {
  EXCHANGE = -1,        // In the order, among the numbers of segments.
  UNVISITED = 1U << 15, // In `stale`, beside the bits of the neighbours that have changed.
  MAX_MEAN_VISITS = 24, // Closed streamlines never settle.
  MAX_CELL_VISITS = 6,  // In a cell problem none does, and at a higher order more would save no Krylov iteration.
  MAX_LOOP_VISITS = 10, // Nor do the paths of a degenerate metric, which wind around each other.
  MAX_FINE_VISITS = 4,  // Beyond this, a fine sweep costs more than it gains.
  SCANS_PER_VISIT = 32, // Looking at a segment costs this much less than relaxing it.
  NUM_ROW_RUNS = 4,     // Both ways along a row, and again for what crossed a periodic end.
  CHUNKS_PER_DELAY = 8, // In a pipeline, the last rank waits for this fraction of a pass.
};

// Segments are numbered like the nodes of a box, whose last axis counts the segments of a row.
struct HjSweep_ {
  HjLevel level;
  HjHalo halo;
  int dim, count[HJ_MAX_AXES], stride[HJ_MAX_AXES];
  int chunk_axis, num_chunks, num_delays;

  bool is_fine, has_order;
  int *order;
  size_t order_length, order_capacity;

  // Of the solve in progress.
  const double *rhs;
  double *solution;
  HjView view;

  // While the order is being found.
  unsigned short *stale;
  size_t num_visits;
  double significant;
  double *seen[HJ_MAX_AXES][2]; // The halo as it was when it last counted as changed.
  bool is_settling;             // Whether changes still call for more visits.
};

static bool IsCut(HjSweep sweep, int axis) { return sweep->level->grid->num_blocks[axis] > 1; }

static size_t GetPlaneSize(HjSweep sweep, int axis) {
  HjGrid grid = sweep->level->grid;
  return grid->num_local && IsCut(sweep, axis)
             ? grid->num_local / (size_t)grid->block.count[axis] * (size_t)sweep->level->num_unknowns
             : 0;
}

// A pass runs in stages. In each, a rank relaxes one chunk of its block, one stage after the ranks upstream of it, or
// along the axis of the chunks, once they have done all of theirs. Choose the axis that makes a pass shortest.
static void PlanPipeline(HjSweep sweep) {
  HjGrid grid = sweep->level->grid;
  int num_cuts = 0;
  for (int a = 0; a < sweep->dim; a++) num_cuts += grid->num_blocks[a] - 1;
  double shortest = INFINITY;
  for (int a = 0; a < sweep->dim; a++) {
    const int own_cuts = grid->num_blocks[a] - 1, other_cuts = num_cuts - own_cuts,
              num_nodes = grid->axes[a].num_nodes / grid->num_blocks[a];
    const int num_chunks = PetscClipInterval(CHUNKS_PER_DELAY * other_cuts, 1,
                                             a == sweep->dim - 1 ? HjSegmentCount(num_nodes) : num_nodes);
    const double length = own_cuts + (double)other_cuts / num_chunks;
    if (length >= shortest) continue;
    shortest = length;
    sweep->chunk_axis = a;
    sweep->num_chunks = num_chunks;
    sweep->num_delays = own_cuts * num_chunks + other_cuts;
  }
}

PetscErrorCode HjSweepCreate(HjLevel level, HjSweep *sweep) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  HjSweep self;
  PetscCall(PetscNew(&self));
  *self = (struct HjSweep_){.level = level, .dim = grid->dim};
  for (int a = grid->dim - 1, stride = 1; a >= 0; stride *= self->count[a--]) {
    self->count[a] = a == grid->dim - 1 ? level->block.num_segments : grid->block.count[a];
    self->stride[a] = stride;
    for (int side = 0; side < 2; side++) PetscCall(PetscMalloc1(GetPlaneSize(self, a), &self->seen[a][side]));
  }
  PlanPipeline(self);
  PetscCall(HjHaloCreate(grid, level->num_unknowns, 1, &self->halo));
  HjHaloSetOddUnknowns(self->halo);
  PetscCall(PetscMalloc1(level->num_segments, &self->stale));
  *sweep = self;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSweepDestroy(HjSweep *sweep) {
  PetscFunctionBeginUser;
  HjSweep self = *sweep;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  for (int a = 0; a < self->dim; a++)
    for (int side = 0; side < 2; side++) PetscCall(PetscFree(self->seen[a][side]));
  PetscCall(HjHaloDestroy(&self->halo));
  PetscCall(PetscFree(self->stale));
  PetscCall(PetscFree(self->order));
  PetscCall(PetscFree(*sweep));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void HjSweepSetFine(HjSweep sweep) { sweep->is_fine = true; }
void HjSweepReset(HjSweep sweep) { sweep->has_order = false; }

// In place, since a copy would wait for the stores of the relaxation before.
static void GetSegment(HjSweep sweep, const HjSpan spans[], int number, HjSegment *segment) {
  const int last = sweep->dim - 1, row_length = sweep->view.count[last], row = number / sweep->count[last];
  const HjSpan span = HjSpanGet(spans, row_length, sweep->count[last], (size_t)row, number % sweep->count[last]);
  segment->place = span.place;
  segment->offset = (size_t)row * (size_t)row_length + (size_t)span.first;
  segment->length = span.end - span.first;
  segment->uses = sweep->level->jacobian.uses[number];
  for (int a = last - 1, rest = row; a >= 0; rest /= sweep->count[a--]) segment->index[a] = rest % sweep->count[a];
  segment->index[last] = span.first;
}

static void Relax(HjSweep sweep, const HjSegment *segment, HjChange *change) {
  HjLevel level = sweep->level;
  level->scheme->calls.steady->relax(&level->block, &level->jacobian, segment, sweep->rhs, &sweep->view,
                                     sweep->solution, change);
}

static PetscErrorCode Record(HjSweep sweep, int entry) {
  PetscFunctionBeginUser;
  if (sweep->order_length == sweep->order_capacity) {
    sweep->order_capacity = 2 * sweep->order_capacity + 2 * sweep->level->num_segments + 1;
    PetscCall(PetscRealloc(sweep->order_capacity * sizeof *sweep->order, &sweep->order));
  }
  sweep->order[sweep->order_length++] = entry;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Tell a segment that its neighbour on one side has changed.
static void MarkStale(HjSweep sweep, int number, int axis, int side) {
  if (sweep->is_settling) sweep->stale[number] |= sweep->level->jacobian.uses[number] & HjNeighbourBit(axis, side);
}

static PetscErrorCode Visit(HjSweep sweep, int number) {
  PetscFunctionBeginUser;
  HjSegment segment;
  GetSegment(sweep, HjLevelGetSpans(sweep->level), number, &segment);
  HjChange change;
  Relax(sweep, &segment, &change);
  sweep->stale[number] = 0;
  sweep->num_visits++;
  for (int a = 0; a < sweep->dim; a++) {
    const bool is_last = a == sweep->dim - 1, wraps = sweep->level->grid->axes[a].is_periodic && !IsCut(sweep, a);
    const int count = sweep->count[a], here = is_last ? number % count : segment.index[a];
    for (int side = 0; side < 2; side++) {
      int there = here + 2 * side - 1;
      if (wraps) there = (there + count) % count;
      if (there >= 0 && there < count &&
          (is_last ? change.end_change[side] : change.change) > sweep->significant * change.size)
        MarkStale(sweep, number + (there - here) * sweep->stride[a], a, !side);
    }
  }
  PetscCall(Record(sweep, number));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void NoticeHalo(HjSweep sweep, int number, int axis, int side) {
  HjSegment segment;
  GetSegment(sweep, NULL, number, &segment);
  const bool is_last = axis == sweep->dim - 1;
  const int step = side == HJ_LOWER ? -1 : is_last ? segment.length : 1;
  for (int c = 0; c < sweep->level->num_unknowns; c++) {
    const double *now = HjViewLocate(&sweep->view, c, segment.offset, axis, segment.index[axis], step);
    double *seen = sweep->seen[axis][side] + (now - sweep->view.beyond[axis][side].values), size = 0, change = 0;
    const int length = is_last ? 1 : segment.length;
    for (int j = 0; j < length; j++) {
      size = PetscMax(size, fabs(now[j]));
      change = PetscMax(change, fabs(now[j] - seen[j]));
    }
    if (!(change > sweep->significant * size)) continue;
    MarkStale(sweep, number, axis, side);
    memcpy(seen, now, (size_t)length * sizeof *now);
  }
}

static PetscErrorCode Exchange(HjSweep sweep) {
  PetscFunctionBeginUser;
  PetscCall(HjHaloExchange(sweep->halo, sweep->solution));
  for (int a = 0; a < sweep->dim; a++) {
    const int stride = sweep->stride[a], period = stride * sweep->count[a];
    for (int side = 0; side < 2 && GetPlaneSize(sweep, a); side++)
      for (int first = side == HJ_LOWER ? 0 : period - stride; first < (int)sweep->level->num_segments; first += period)
        for (int number = first; number < first + stride; number++)
          if (sweep->level->jacobian.uses[number] & HjNeighbourBit(a, side)) NoticeHalo(sweep, number, a, side);
  }
  PetscCall(Record(sweep, EXCHANGE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A direction has one bit per axis: the side that a pass comes from.
static int GetSource(unsigned direction, int axis) { return (int)(direction >> axis & 1); }

// Whether a segment waits, and a pass would not reach it before all that it uses along some axis.
static bool IsDue(HjSweep sweep, int number, unsigned direction) {
  if (!sweep->stale[number]) return false;
  const unsigned uses = sweep->level->jacobian.uses[number];
  for (int a = 0; a < sweep->dim; a++) {
    const int source = GetSource(direction, a);
    if ((uses & HjNeighbourBit(a, !source)) && !(uses & HjNeighbourBit(a, source))) return false;
  }
  return true;
}

// Visit what is due in a box of segments, along the axes from `axis` on. `number` counts the earlier axes.
static PetscErrorCode SweepBox(HjSweep sweep, const HjBox *box, unsigned direction, int axis, int number) {
  PetscFunctionBeginUser;
  const bool is_last = axis >= PetscMin(sweep->dim, HJ_MAX_AXES) - 1;
  for (int run = 0; run < (is_last ? NUM_ROW_RUNS : 1); run++, direction ^= 1U << axis)
    for (int k = 0; k < box->count[axis]; k++) {
      const int index = box->start[axis] + (GetSource(direction, axis) == HJ_LOWER ? k : box->count[axis] - 1 - k);
      const int next = number + index * sweep->stride[axis];
      if (!is_last) PetscCall(SweepBox(sweep, box, direction, axis + 1, next));
      else if (IsDue(sweep, next, direction)) PetscCall(Visit(sweep, next));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Pass(HjSweep sweep, unsigned direction) {
  PetscFunctionBeginUser;
  HjGrid grid = sweep->level->grid;
  const int axis = sweep->chunk_axis, num_chunks = sweep->num_chunks;
  HjBox box = {0};
  int delay = 0;
  for (int a = 0; a < sweep->dim; a++) {
    box.count[a] = sweep->count[a];
    const int upstream =
        GetSource(direction, a) == HJ_LOWER ? grid->position[a] : grid->num_blocks[a] - 1 - grid->position[a];
    delay += upstream * (a == axis ? num_chunks : 1);
  }
  for (int stage = 0; stage < num_chunks + sweep->num_delays && grid->num_local; stage++) {
    const int chunk = GetSource(direction, axis) == HJ_LOWER ? stage - delay : num_chunks - 1 - (stage - delay);
    if (chunk >= 0 && chunk < num_chunks) {
      box.start[axis] = (int)((int64_t)sweep->count[axis] * chunk / num_chunks);
      box.count[axis] = (int)((int64_t)sweep->count[axis] * (chunk + 1) / num_chunks) - box.start[axis];
      PetscCall(SweepBox(sweep, &box, direction, 0, 0));
    }
    if (sweep->num_delays) PetscCall(Exchange(sweep));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The direction of a pass in which a waiting segment is due, and which brings it what has changed.
static unsigned Vote(HjSweep sweep, int number, unsigned previous) {
  unsigned direction = previous;
  for (int a = 0; a < sweep->dim; a++) {
    const unsigned lower = HjNeighbourBit(a, HJ_LOWER), both = lower | HjNeighbourBit(a, HJ_UPPER);
    const unsigned changed = sweep->stale[number] & both;
    const unsigned sides = changed ? changed : sweep->level->jacobian.uses[number] & both;
    if (sides == both) direction ^= 1U << a;
    else if (sides) direction = sides == lower ? direction & ~(1U << a) : direction | 1U << a;
  }
  return direction;
}

static int GetVisitLimit(HjLevel level) {
  return level->cell && level->block.order > 1 && HjLevelIsLarge(level) ? MAX_CELL_VISITS : MAX_MEAN_VISITS;
}

// Whether many visits mean a degenerate metric. In a maze they carry the front on, and must not be cut short.
static bool MayLoop(HjLevel level) {
  HjProblem problem = level->scheme->problem;
  return level->scheme->march == HJ_MARCH_ITERATIVE && level->block.order > 1 && level->grid->dim > 2 &&
         !problem->scalar.num_obstacles && !problem->num_fields;
}

static PetscErrorCode FindOrder(HjSweep sweep) {
  PetscFunctionBeginUser;
  enum { NUM_DIRECTIONS = 1 << HJ_MAX_AXES, VISITS = NUM_DIRECTIONS, SEGMENTS, NUM_TALLIES };
  const int num_segments = (int)sweep->level->num_segments;
  const HjSpan *spans = HjLevelGetSpans(sweep->level);
  int num_spans = 0;
  for (int number = 0; number < num_segments; number++) {
    const bool is_empty = spans && spans[number].first == spans[number].end;
    sweep->stale[number] = is_empty ? 0 : UNVISITED;
    num_spans += !is_empty;
  }
  for (int a = 0; a < sweep->dim; a++)
    for (int side = 0; side < 2; side++) PetscCall(PetscArrayzero(sweep->seen[a][side], GetPlaneSize(sweep, a)));
  sweep->order_length = sweep->num_visits = 0;

  unsigned direction = 0;
  for (int pass = 0;; pass++) {
    double tallies[NUM_TALLIES] = {[VISITS] = (double)sweep->num_visits, [SEGMENTS] = num_spans};
    for (int number = 0; number < num_segments; number++)
      if (sweep->stale[number]) tallies[Vote(sweep, number, direction)]++;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tallies, NUM_TALLIES, MPI_DOUBLE, MPI_SUM, sweep->level->grid->comm));
    for (unsigned other = 0; other < NUM_DIRECTIONS; other++)
      if (tallies[other] > tallies[direction]) direction = other;
    if (tallies[direction] == 0) break;
    const double cost = tallies[VISITS] / tallies[SEGMENTS] + (double)pass / SCANS_PER_VISIT;
    const bool has_loops = MayLoop(sweep->level) && tallies[VISITS] >= MAX_LOOP_VISITS * tallies[SEGMENTS];
    sweep->is_settling = cost < GetVisitLimit(sweep->level) && !has_loops;
    sweep->significant = sweep->is_fine && cost < MAX_FINE_VISITS ? FINELY_SIGNIFICANT : SIGNIFICANT;
    PetscCall(Pass(sweep, direction));
  }
  sweep->has_order = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Replay(HjSweep sweep) {
  PetscFunctionBeginUser;
  for (size_t k = 0; k < sweep->order_length; k++) {
    if (sweep->order[k] == EXCHANGE) PetscCall(HjHaloExchange(sweep->halo, sweep->solution));
    else {
      HjSegment segment;
      GetSegment(sweep, HjLevelGetSpans(sweep->level), sweep->order[k], &segment);
      Relax(sweep, &segment, NULL);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSweepSolve(HjSweep sweep, Vec rhs, Vec solution) {
  PetscFunctionBeginUser;
  HjPatch patch = sweep->level->patch;
  Vec whole = patch ? patch->change : solution;
  PetscCall(patch ? HjPatchScatter(patch, NULL, whole) : VecZeroEntries(whole));
  PetscCall(HjHaloClear(sweep->halo));
  PetscCall(VecGetArrayRead(rhs, &sweep->rhs));
  PetscCall(VecGetArray(whole, &sweep->solution));
  sweep->view = HjHaloGetView(sweep->halo, sweep->solution);
  PetscCall(sweep->has_order ? Replay(sweep) : FindOrder(sweep));
  PetscCall(VecRestoreArray(whole, &sweep->solution));
  PetscCall(VecRestoreArrayRead(rhs, &sweep->rhs));
  if (patch) PetscCall(HjPatchGather(patch, whole, solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}
