#include "solvers/steady/march.h"

#include "problem/traits.h"

enum {
  MIN_VISITS_PER_ROUND = 16,
  ROUNDS_PER_PLANE = 8,   // Ranks exchange this often while a front would pass through one plane of tiles.
  VISITS_PER_LAP = 10,    // Where tiles depend on each other, small changes must gather, not each run downstream.
  MAX_MEAN_VISITS = 2000, // Without a solution, values may fall for ever.
};

typedef struct {
  uint64_t stale;
  int num_visits;
  int rank; // In the queue, counted from 1; or 0.
  bool is_new;
} Tile;

typedef struct {
  double time;
  int lap, tile;
} Entry;

// Tiles are numbered like the nodes of a box.
struct HjMarch_ {
  HjLevel level;
  HjHalo halo;
  int dim, extent[HJ_MAX_AXES], count[HJ_MAX_AXES], stride[HJ_MAX_AXES];
  int num_tiles, visits_per_round;
  Tile *tiles;
  Entry *queue; // A binary heap, from index 1.
  int queue_length;
  double *seen[HJ_MAX_AXES][2]; // The plane beyond each side of the block, as it was last noticed.
  HjView view;
};

static size_t GetPlaneSize(HjMarch march, int axis, int side) {
  HjGrid grid = march->level->grid;
  const bool is_open = grid->num_local && march->level->block.faces[axis][side].kind == HJ_FACE_NONE;
  return is_open ? grid->num_local / (size_t)grid->block.count[axis] : 0;
}

PetscErrorCode HjMarchCreate(HjLevel level, HjMarch *march) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  PetscCall(PetscNew(march));
  HjMarch self = *march;
  *self = (struct HjMarch_){.level = level, .dim = grid->dim, .num_tiles = 1};
  for (int a = grid->dim - 1; a >= 0; a--) {
    self->extent[a] = a == grid->dim - 1 ? level->scheme->calls.steady->num_lanes : 1 << HjTileGetBits(grid->dim, a);
    self->count[a] = (grid->block.count[a] + self->extent[a] - 1) / self->extent[a];
    self->stride[a] = self->num_tiles;
    self->num_tiles *= self->count[a];
    for (int side = 0; side < 2; side++) PetscCall(PetscMalloc1(GetPlaneSize(self, a, side), &self->seen[a][side]));
  }
  self->visits_per_round = MIN_VISITS_PER_ROUND;
  for (int a = 0; a < grid->dim && self->num_tiles; a++)
    self->visits_per_round = PetscMax(self->visits_per_round, self->num_tiles / self->count[a] / ROUNDS_PER_PLANE);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &self->visits_per_round, 1, MPI_INT, MPI_MAX, grid->comm));
  PetscCall(PetscMalloc2(self->num_tiles, &self->tiles, self->num_tiles + 1, &self->queue));
  PetscCall(HjHaloCreate(grid, 1, 1, &self->halo));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMarchDestroy(HjMarch *march) {
  PetscFunctionBeginUser;
  HjMarch self = *march;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  for (int a = 0; a < self->dim; a++)
    for (int side = 0; side < 2; side++) PetscCall(PetscFree(self->seen[a][side]));
  PetscCall(PetscFree2(self->tiles, self->queue));
  PetscCall(HjHaloDestroy(&self->halo));
  PetscCall(PetscFree(*march));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsCausal(HjMarch march) { return march->level->scheme->march != HJ_MARCH_ITERATIVE; }

static bool Precedes(Entry a, Entry b) { return (a.lap < b.lap) | ((a.lap == b.lap) & (a.time < b.time)); }

static void Place(HjMarch march, int rank, Entry entry) {
  march->queue[rank] = entry;
  march->tiles[entry.tile].rank = rank;
}

// Queue some rows of a tile for no later than `time`.
static void Wake(HjMarch march, int tile, uint64_t rows, double time) {
  march->tiles[tile].stale |= rows;
  const Entry entry = {time, IsCausal(march) ? 0 : march->tiles[tile].num_visits / VISITS_PER_LAP, tile};
  int rank = march->tiles[tile].rank;
  if (!rank) rank = ++march->queue_length;
  else if (march->queue[rank].time <= time) return;
  for (; rank > 1 && Precedes(entry, march->queue[rank / 2]); rank /= 2) Place(march, rank, march->queue[rank / 2]);
  Place(march, rank, entry);
}

static int TakeEarliest(HjMarch march) {
  const Entry *queue = march->queue, first = queue[1], last = queue[march->queue_length--];
  int rank = 1;
  for (int child = 2; child <= march->queue_length; rank = child, child *= 2) {
    child += Precedes(queue[child + 1], queue[child]); // At worst that is `last`, which is still there.
    if (!Precedes(queue[child], last)) break;
    Place(march, rank, queue[child]);
  }
  Place(march, rank, last);
  march->tiles[first.tile].rank = 0;
  return first.tile;
}

static int FindTile(HjMarch march, size_t node) {
  int tile = 0;
  for (int a = 0; a < march->dim; a++)
    tile += (int)(node / march->view.inner[a] % (size_t)march->view.count[a]) / march->extent[a] * march->stride[a];
  return tile;
}

static void Visit(HjMarch march, double state[], HjTile *visit) {
  const int tile = TakeEarliest(march);
  int position[HJ_MAX_AXES] = {0};
  for (int a = 0; a < march->dim; a++) {
    position[a] = tile / march->stride[a] % march->count[a];
    visit->start[a] = position[a] * march->extent[a];
  }
  visit->stale = march->tiles[tile].stale;
  visit->is_new = march->tiles[tile].is_new;
  march->tiles[tile] = (Tile){.num_visits = march->tiles[tile].num_visits + 1};
  march->level->scheme->calls.steady->visit(&march->level->block, &march->view, state, visit);
  if (visit->stale) Wake(march, tile, visit->stale, visit->least);
  for (int a = 0; a < march->dim; a++)
    for (int side = 0; side < 2; side++)
      if (visit->woken[a][side] && position[a] != (side == HJ_LOWER ? 0 : march->count[a] - 1))
        Wake(march, tile + (2 * side - 1) * march->stride[a], visit->woken[a][side], visit->earliest[a][side]);
}

// Wake the tiles beside which a value in the halo has fallen.
static void NoticeHalo(HjMarch march, int axis, int side) {
  const HjView *view = &march->view;
  const size_t inner = view->inner[axis], slab = inner * (size_t)view->count[axis];
  double *seen = march->seen[axis][side];
  for (size_t outer = 0; outer * inner < GetPlaneSize(march, axis, side); outer++, seen += inner) {
    const double *now = view->beyond[axis][side].values + outer * view->beyond[axis][side].outer_stride;
    const size_t first = outer * slab + (side == HJ_LOWER ? 0 : slab - inner);
    for (size_t j = 0; j < inner; j++) {
      if (!(now[j] < seen[j])) continue;
      seen[j] = now[j];
      if (!IsCausal(march) || now[j] < view->values[first + j])
        Wake(march, FindTile(march, first + j), UINT64_MAX, now[j]);
    }
  }
}

static void Begin(HjMarch march, bool is_anew, double state[]) {
  const HjLimits *limits = &march->level->block.limits;
  const double ceiling = limits->ceiling, *upper = is_anew ? limits->upper : state;
  march->view = HjHaloGetView(march->halo, state);
  march->queue_length = 0;
  for (int tile = 0; tile < march->num_tiles; tile++) march->tiles[tile] = (Tile){0};
  // In general, S may fall below the ceiling with no data near.
  for (int tile = 0; tile < march->num_tiles && !IsCausal(march); tile++) Wake(march, tile, UINT64_MAX, ceiling);
  for (size_t node = 0; node < march->view.size; node++) {
    if (is_anew) state[node] = ceiling;
    if (!(upper[node] < ceiling)) continue;
    const int tile = FindTile(march, node);
    march->tiles[tile].is_new = true;
    Wake(march, tile, UINT64_MAX, upper[node]);
  }
  for (int a = 0; a < march->dim; a++)
    for (int side = 0; side < 2; side++)
      for (size_t j = 0; j < GetPlaneSize(march, a, side); j++) march->seen[a][side][j] = ceiling;
}

// With friction, staying for ever has a finite cost, which holds behind a field's standstill too.
static bool NeedsPath(HjProblem problem) {
  const bool may_stay = problem->num_fields && HjProblemUsesUnknowns(problem, problem->scalar.hamiltonian);
  return problem->scalar.num_sources && (problem->scalar.num_obstacles || !may_stay);
}

static PetscErrorCode Run(HjMarch march, bool is_anew, double tolerance, double state[], HjMarchFlaws *flaws) {
  PetscFunctionBeginUser;
  enum { WAITING, SPARE_VISITS, NUM_TALLIES };
  HjTile visit = {.tolerance = tolerance, .undefined = -1, .forbidden = -1};
  const HjScheme *scheme = march->level->scheme;
  visit.needs_path = NeedsPath(scheme->problem);
  visit.stride =
      scheme->scales.rise > 0 ? scheme->scales.rise / HjGridGetLongestAxis(march->level->grid) : 1024 * tolerance;
  double spare_visits = (double)MAX_MEAN_VISITS * march->num_tiles;
  Begin(march, is_anew, state);
  double tallies[NUM_TALLIES];
  for (;;) {
    PetscCall(HjHaloExchange(march->halo, state));
    for (int a = 0; a < march->dim; a++)
      for (int side = 0; side < 2; side++) NoticeHalo(march, a, side);
    tallies[WAITING] = march->queue_length;
    tallies[SPARE_VISITS] = spare_visits;
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, tallies, NUM_TALLIES, MPI_DOUBLE, MPI_SUM, march->level->grid->comm));
    if (tallies[WAITING] == 0 || tallies[SPARE_VISITS] < 0) break;
    for (int k = 0; k < march->visits_per_round && march->queue_length; k++, spare_visits--)
      Visit(march, state, &visit);
  }
  *flaws = (HjMarchFlaws){visit.undefined, visit.forbidden, tallies[WAITING] > 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjMarchRun(HjMarch march, double tolerance, double state[], HjMarchFlaws *flaws) {
  return Run(march, true, tolerance, state, flaws);
}

PetscErrorCode HjMarchRefine(HjMarch march, double tolerance, double state[]) {
  return Run(march, false, tolerance, state, &(HjMarchFlaws){0});
}
