#include "solvers/steady/arrival.h"

#include "base/memory.h"
#include "formula/calculus.h"
#include "problem/traits.h"
#include "solvers/boundary.h"
#include "solvers/sample.h"
#include "solvers/sources/terrain.h"
#include "solvers/steady/march.h"
#include "solvers/validate.h"

#define EIKONAL_CEILING 1e100 // Its square is finite.
#define STEEPEST 1e60
#define FAR_ROOM 1e6         // Times the usual rise: a ceiling beside which true values are nothing.
#define MARCH_PRECISION 1e-3 // Of the room per node. Newton's method does the rest.
#define RAMP_PRECISION 1e-5
#define FAIR_RESIDUAL 0.02 // Of the usual cost. A guess with more has missed something.

// Shares of the paths from a node that go astray.
#define FEW_ASTRAY 0.02
#define MANY_ASTRAY 0.4 // Below one half, since the paths steer to stay within reach.

// How far the paths have come.
enum { NOWHERE, DATA_ALONE, BEYOND_DATA };

_Static_assert(HJ_SOLID == HJ_NODE_SOLID, "The kernel reads the terrain's walls");

struct HjArrival_ {
  HjLevel level;
  HjTerrain terrain;
  double *own_upper; // Where the terrain has no such array.
  unsigned short *own_walls;
  HjMarch march;
  HjMarchFlaws flaws;
  bool is_partial, is_smeared;
  int spread;
};

// The speed into the box of the steepest front from a face, which if H is convex is the greatest.
static HjFormula FormEntrySpeed(const HjScheme *scheme, int axis, int side) {
  HjProblem problem = scheme->problem;
  HjGraph graph = problem->graph;
  if (!scheme->is_convex || scheme->march == HJ_MARCH_EIKONAL) return HJ_ONE;
  const double inward = side == HJ_LOWER ? 1 : -1;
  HjFormula slopes[HJ_MAX_COORDINATES] = {HJ_ZERO};
  slopes[axis] = HjNumber(graph, inward * STEEPEST);
  const HjFormula speed = HjProblemGetVelocity(problem, axis);
  return HjMul(graph, HjNumber(graph, inward),
               HjSubstitute(graph, speed, problem->num_coordinates, problem->scalar.gradient, slopes));
}

// A face is a wall. Its data is an upper bound, wherever a path can enter.
static PetscErrorCode AddFace(HjLevel level, int axis, int side) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  const HjLimits *limits = &level->block.limits;
  const HjBox face = HjGridGetFace(grid, axis, side);
  const double *data = level->block.faces[axis][side].data;
  const HjFormula speed = FormEntrySpeed(level->scheme, axis, side);
  double *speeds;
  PetscCall(PetscMalloc1(HjBoxGetSize(grid->dim, &face), &speeds));
  if (data) PetscCall(HjSample(level->scheme->problem, grid, &face, NULL, 1, &speed, speeds));
  const size_t inner = HjBoxGetInnerSize(grid->dim, &grid->block, axis), slab = inner * (size_t)grid->block.count[axis];
  const size_t end = level->block.faces[axis][side].kind ? grid->num_local : 0;
  for (size_t first = side == HJ_LOWER ? 0 : slab - inner, k = 0; first < end; first += slab)
    for (size_t node = first; node < first + inner; node++, k++) {
      limits->walls[node] |= HjNeighbourBit(axis, side);
      if (data && !(speeds[k] <= 0) && !(limits->walls[node] & HJ_NODE_SOLID))
        limits->upper[node] = fmin(limits->upper[node], data[k]);
    }
  PetscCall(PetscFree(speeds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArrivalCreate(HjLevel level, HjArrival *arrival) {
  PetscFunctionBeginUser;
  HjGrid grid = level->grid;
  PetscCall(PetscNew(arrival));
  HjArrival self = *arrival;
  const HjTerrain *terrain = &self->terrain;
  self->level = level;
  PetscCall(HjTerrainCreate(level->scheme->problem, grid, level->scheme->order, &self->terrain));
  HjLimits *limits = &level->block.limits;
  *limits = (HjLimits){.upper = terrain->upper, .lower = terrain->lower, .walls = terrain->walls};
  if (!limits->walls) {
    PetscCall(HjLargeAllocate(grid->num_local * sizeof *limits->walls, &limits->walls));
    self->own_walls = limits->walls;
  }
  if (!limits->upper) {
    PetscCall(HjLargeAllocate(grid->num_local * sizeof *limits->upper, &limits->upper));
    self->own_upper = limits->upper;
    for (size_t node = 0; node < grid->num_local; node++) limits->upper[node] = INFINITY;
  }
  for (int a = 0; a < grid->dim; a++)
    for (int side = 0; side < 2; side++) PetscCall(AddFace(level, a, side));
  PetscCall(HjMarchCreate(level, &self->march));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArrivalDestroy(HjArrival *arrival) {
  PetscFunctionBeginUser;
  HjArrival self = *arrival;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjMarchDestroy(&self->march));
  PetscCall(HjTerrainDestroy(&self->terrain));
  PetscCall(HjLargeFree(&self->own_upper));
  PetscCall(HjLargeFree(&self->own_walls));
  PetscCall(PetscFree(*arrival));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The greatest of `values` over the open nodes at which `guide` is below `bound`, or -inf.
static PetscErrorCode FindGreatest(HjLevel level, const double values[], const double guide[], double bound,
                                   double *greatest) {
  PetscFunctionBeginUser;
  const unsigned short *walls = level->block.limits.walls;
  double most = -INFINITY;
  for (size_t node = 0; values && node < level->grid->num_local; node++)
    if (guide[node] < bound && values[node] > most && !(walls[node] & HJ_NODE_SOLID)) most = values[node];
  PetscCallMPI(MPI_Allreduce(&most, greatest, 1, MPI_DOUBLE, MPI_MAX, level->grid->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Ceilings lie some room above the highest of the data.
typedef struct {
  double top, room;
} Ceiling;

static double GetHeight(Ceiling ceiling, double share) { return ceiling.top + share * ceiling.room; }

static PetscErrorCode MarchUnder(HjArrival arrival, Ceiling ceiling, double state[]) {
  arrival->level->block.limits.ceiling = GetHeight(ceiling, 1);
  const double tolerance = MARCH_PRECISION * ceiling.room / HjGridGetLongestAxis(arrival->level->grid);
  return HjMarchRun(arrival->march, tolerance, state, &arrival->flaws);
}

static PetscErrorCode GuessCeiling(HjLevel level, Ceiling *ceiling) {
  PetscFunctionBeginUser;
  const HjLimits *limits = &level->block.limits;
  double upper, lower;
  PetscCall(FindGreatest(level, limits->upper, limits->upper, INFINITY, &upper));
  PetscCall(FindGreatest(level, limits->lower, limits->lower, INFINITY, &lower));
  const double top = fmax(upper, lower) > -INFINITY ? fmax(upper, lower) : 0;
  const double rise = level->scheme->scales.rise > 0 ? level->scheme->scales.rise : top != 0 ? fabs(top) : 1;
  *ceiling = (Ceiling){top, 4 * fmax(rise, 1e-6 * fabs(top))};
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The march's error varies with the number of ranks, and should not move the ceiling.
static double RoundFactor(double factor) { return exp2(round(4 * log2(factor)) / 4); }

// March until the ceiling is a little above the nodes that are surely reached. `far` is the solution under `distant`.
static PetscErrorCode FitCeiling(HjArrival arrival, Ceiling distant, const double far[], Ceiling ceiling,
                                 double state[]) {
  PetscFunctionBeginUser;
  for (bool has_moved = false; ceiling.room < distant.room; has_moved = true) {
    double highest;
    PetscCall(FindGreatest(arrival->level, state, far, GetHeight(distant, FEW_ASTRAY), &highest));
    const double share = (highest - ceiling.top) / ceiling.room;
    if (share > 0.8) ceiling.room *= 2;
    else if (share < 0.5 && !has_moved) ceiling.room *= RoundFactor(fmax(1.5 * share, 0.1));
    else break;
    PetscCall(MarchUnder(arrival, ceiling, state));
  }
  arrival->level->block.limits.ceiling = GetHeight(ceiling, 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Nodes on a ramp get their marks from the march, and some their values, so Newton's method cannot remove its error.
// A game would only creep.
static PetscErrorCode RefineRamp(HjArrival arrival, double top, double state[]) {
  HjLevel level = arrival->level;
  if (!arrival->is_smeared || !level->scheme->is_convex || arrival->flaws.is_endless) return PETSC_SUCCESS;
  const double room = level->block.limits.ceiling - top;
  return HjMarchRefine(arrival->march, RAMP_PRECISION * room / HjGridGetLongestAxis(level->grid), state);
}

// Leaves the nodes from which many paths go astray marked as unreached.
static PetscErrorCode MarchIteratively(HjArrival arrival, double state[]) {
  PetscFunctionBeginUser;
  HjLevel level = arrival->level;
  Ceiling ceiling = {0};
  double highest, *far;
  PetscCall(GuessCeiling(level, &ceiling));
  PetscCall(MarchUnder(arrival, ceiling, state));
  PetscCall(FindGreatest(level, state, state, INFINITY, &highest));
  if (highest < GetHeight(ceiling, MANY_ASTRAY) || arrival->flaws.is_endless) PetscFunctionReturn(PETSC_SUCCESS);

  const Ceiling distant = {ceiling.top, FAR_ROOM * ceiling.room};
  PetscCall(PetscMalloc1(level->grid->num_local, &far));
  PetscCall(MarchUnder(arrival, distant, far));
  PetscCall(FindGreatest(level, far, far, GetHeight(distant, MANY_ASTRAY), &highest));
  arrival->is_smeared = highest >= GetHeight(distant, FEW_ASTRAY);
  PetscCall(RefineRamp(arrival, ceiling.top, far));
  PetscCall(FitCeiling(arrival, distant, far, ceiling, state));
  PetscCall(RefineRamp(arrival, ceiling.top, state));
  for (size_t node = 0; node < level->grid->num_local; node++)
    if (far[node] >= GetHeight(distant, FEW_ASTRAY))
      level->block.limits.walls[node] |=
          far[node] < GetHeight(distant, MANY_ASTRAY) ? HJ_NODE_ASTRAY : HJ_NODE_UNREACHED;
  PetscCall(PetscFree(far));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Those at the ceiling are walled in, and get a value that does not swell the norms.
static PetscErrorCode PinUnreached(HjArrival arrival, double state[]) {
  PetscFunctionBeginUser;
  HjLevel level = arrival->level;
  const HjLimits limits = level->block.limits;
  const size_t size = level->grid->num_local;
  int is_partial = 0;
  for (size_t node = 0; node < size; node++)
    is_partial |= (state[node] >= limits.ceiling) | (limits.walls[node] >= HJ_NODE_UNREACHED);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_partial, 1, MPI_INT, MPI_LOR, level->grid->comm));
  arrival->is_partial = is_partial;
  arrival->spread = is_partial ? NOWHERE : BEYOND_DATA;
  if (!is_partial) PetscFunctionReturn(PETSC_SUCCESS);

  PetscCall(HjHaloExchange(level->halo, state));
  const HjView view = HjHaloGetView(level->halo, state);
  level->scheme->calls.steady->enclose(&level->block, &view);
  for (size_t node = 0; node < size; node++) {
    if (state[node] >= limits.ceiling) state[node] = fmin(0, limits.ceiling);
    else if (!(limits.walls[node] & HJ_NODE_UNREACHED)) {
      if (arrival->spread != BEYOND_DATA) arrival->spread = isinf(limits.upper[node]) ? BEYOND_DATA : DATA_ALONE;
      continue;
    }
    limits.walls[node] |= HJ_NODE_PINNED | HJ_NODE_UNREACHED;
    limits.upper[node] = state[node];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &arrival->spread, 1, MPI_INT, MPI_MAX, level->grid->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// If `state` is a first arrival, it tells where another path comes earlier.
static void PinKnown(HjArrival arrival, bool is_arrival, double state[]) {
  const HjLimits *limits = &arrival->level->block.limits;
  for (size_t k = 0; k < arrival->terrain.num_known; k++) {
    const size_t node = arrival->terrain.known[k].offset;
    const double value = limits->upper[node];
    if ((is_arrival && state[node] < value - arrival->terrain.known[k].margin) ||
        (limits->lower && value < limits->lower[node]))
      continue;
    limits->walls[node] |= HJ_NODE_PINNED;
    state[node] = value;
  }
}

// Only a march finds what obstacles shut in, and which of several data comes first at a known node.
static bool HasLonePoint(HjArrival arrival) {
  HjProblem problem = arrival->level->scheme->problem;
  HjGrid grid = arrival->level->grid;
  bool has_more = arrival->terrain.walls || HjProblemHasBounds(problem);
  for (int a = 0; a < grid->dim; a++)
    has_more |= HjFaceGetData(problem, grid, a, HJ_LOWER) || HjFaceGetData(problem, grid, a, HJ_UPPER);
  return problem->scalar.num_sources == 1 && problem->scalar.sources[0].point && !has_more;
}

// Under a far ceiling, any path that goes astray shows in the residual, as does a flaw of H at a node.
PetscErrorCode HjArrivalTrust(HjArrival arrival, Vec guess, Vec work, bool *is_trusted) {
  PetscFunctionBeginUser;
  HjLevel level = arrival->level;
  *is_trusted = HasLonePoint(arrival);
  if (!*is_trusted) PetscFunctionReturn(PETSC_SUCCESS);
  Ceiling ceiling = {0};
  double *values, largest;
  PetscCall(GuessCeiling(level, &ceiling));
  level->block.limits.ceiling = GetHeight(ceiling, FAR_ROOM);
  PetscCall(VecGetArray(guess, &values));
  PinKnown(arrival, false, values);
  PetscCall(VecRestoreArray(guess, &values));
  PetscCall(HjLevelFormResidual(level, guess, work));
  PetscCall(VecNorm(work, NORM_INFINITY, &largest));
  *is_trusted = largest < FAIR_RESIDUAL * level->scheme->scales.cost;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArrivalMarch(HjArrival arrival, Vec state) {
  PetscFunctionBeginUser;
  HjLevel level = arrival->level;
  double *values;
  level->block.order = 1;
  level->block.limits.ceiling = EIKONAL_CEILING;
  for (size_t k = 0; k < arrival->terrain.num_known; k++) // HjArrivalTrust() may have pinned them.
    level->block.limits.walls[arrival->terrain.known[k].offset] &= (unsigned short)~HJ_NODE_PINNED;
  PetscCall(VecGetArrayWrite(state, &values));
  PetscCall(level->scheme->march != HJ_MARCH_ITERATIVE ? HjMarchRun(arrival->march, 0, values, &arrival->flaws)
                                                       : MarchIteratively(arrival, values));
  PetscCall(PinUnreached(arrival, values));
  if (level->scheme->order > 1) PinKnown(arrival, level->scheme->march != HJ_MARCH_DISTANCE, values);
  PetscCall(VecRestoreArrayWrite(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Paths from sources may turn back where the energy runs out. Faces alone ask for a solution in the whole box.
PetscErrorCode HjArrivalCheck(HjArrival arrival) {
  PetscFunctionBeginUser;
  HjGrid grid = arrival->level->grid;
  HjProblem problem = arrival->level->scheme->problem;
  const HjMarchFlaws flaws = arrival->flaws;
  char place[HJ_MESSAGE_SIZE / 2], message[HJ_MESSAGE_SIZE] = "";
  const bool is_undefined = flaws.undefined >= 0;
  if (is_undefined || (flaws.forbidden >= 0 && (!problem->scalar.num_sources || arrival->spread < BEYOND_DATA))) {
    HjDescribeNode(problem, grid, &grid->block, (size_t)(is_undefined ? flaws.undefined : flaws.forbidden), place,
                   sizeof place);
    PetscCall(PetscSNPrintf(message, sizeof message,
                            is_undefined ? "The speed is negative, or H is not finite, at %s; correct the system, or "
                                           "cover that place with an obstacle"
                                         : "No solution exists at %s, where H exceeds the energy at every slope; raise "
                                           "the energy, or cover such places with an obstacle",
                            place));
  }
  int has_flaw = *message != 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_flaw, 1, MPI_INT, MPI_LOR, grid->comm));
  if (has_flaw) PetscCall(HjValidateFormulas(problem, grid, NAN));
  PetscCall(HjErrorShare(grid->comm, HJ_ERROR_NO_SOLUTION, message));
  PetscCheck(
      arrival->spread != NOWHERE, grid->comm, HJ_ERROR_INPUT,
      "%s: no node outside the obstacles is in a source or on a face with data; move or widen the sources, or "
      "use more points. No path leaves a source where the speed is zero",
      HjProblemLocate(problem, problem->scalar.num_sources ? problem->scalar.sources[0].line : problem->system_line));
  PetscCheck(!flaws.is_endless, grid->comm, HJ_ERROR_NO_SOLUTION,
             "The solve did not converge, since S keeps falling, as it does if a closed path gains action; check the "
             "signs in H, or raise the energy");
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool HjArrivalIsEndless(HjArrival arrival) { return arrival->flaws.is_endless; }
bool HjArrivalIsPartial(HjArrival arrival) { return arrival->is_partial; }
bool HjArrivalIsSmeared(HjArrival arrival) { return arrival->is_smeared; }

PetscErrorCode HjArrivalPin(HjArrival arrival, Vec state) {
  PetscFunctionBeginUser;
  const HjLimits *limits = &arrival->level->block.limits;
  double *values;
  PetscCall(VecGetArray(state, &values));
  for (size_t node = 0; node < arrival->level->grid->num_local; node++)
    if (limits->walls[node] & HJ_NODE_PINNED) values[node] = limits->upper[node];
  PetscCall(VecRestoreArray(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjArrivalFinish(HjArrival arrival, Vec state) {
  PetscFunctionBeginUser;
  const HjLimits limits = arrival->level->block.limits;
  double *values;
  PetscCall(VecGetArray(state, &values));
  for (size_t node = 0; node < arrival->level->grid->num_local; node++) {
    double value =
        limits.walls[node] & HJ_NODE_PINNED ? limits.upper[node] : PetscMin(values[node], limits.upper[node]);
    if (limits.lower) value = PetscMax(value, limits.lower[node]);
    values[node] = limits.walls[node] & HJ_NODE_UNREACHED ? INFINITY : value;
  }
  PetscCall(VecRestoreArray(state, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
