#include "solvers/sources/terrain.h"

#include "base/guard.h"
#include "base/memory.h"
#include "field/field.h"
#include "formula/calculus.h"
#include "solvers/sample.h"
#include "solvers/sources/point.h"
#include "solvers/sources/region.h"

// The walls of one row of the block, from its marks. `index` counts from the start of the window.
static void FillWalls(const HjWindow *window, const int index[], const unsigned char *restrict marks, int length,
                      unsigned short *restrict walls) {
  const int last = window->dim - 1;
  // A fresh page that is read before it is written faults twice.
  const unsigned short solid = (unsigned short)(HJ_SOLID | ((1U << 2 * window->dim) - 1));
  for (int j = 0; j < length; j++) walls[j] = marks[j] & HJ_MARK_INSIDE ? solid : 0;
  for (int a = 0; a < window->dim; a++) {
    const ptrdiff_t stride = (ptrdiff_t)window->strides[a];
    const int has_lower = index[a] > 0, has_upper = index[a] + (a == last ? length : 1) < window->box.count[a];
    const int first = has_lower ? 0 : a == last ? 1 : length, end = has_upper ? length : a == last ? length - 1 : 0;
    const unsigned char way = (unsigned char)(1 << a);
    const unsigned short lower = (unsigned short)(1 << (2 * a + HJ_LOWER)),
                         upper = (unsigned short)(1 << (2 * a + HJ_UPPER));
    for (int j = first; j < length; j++) walls[j] |= marks[j - stride] & (way | HJ_MARK_INSIDE) ? lower : 0;
    for (int j = 0; j < end; j++) walls[j] |= (marks[j] & way) | (marks[j + stride] & HJ_MARK_INSIDE) ? upper : 0;
  }
}

static PetscErrorCode MarkObstacle(HjSite *site, const HjRegion *obstacle, const HjWindow *window,
                                   unsigned char marks[], char message[]) {
  PetscFunctionBeginUser;
  int num_parts = 0;
  HjFormula *parts = NULL;
  PetscCall(HjSetSplit(site->problem->graph, obstacle->level, &num_parts, &parts));
  PetscCall(PetscRealloc((size_t)(site->num_obstacles + num_parts) * sizeof(HjSet), &site->obstacles));
  for (int k = 0; k < num_parts; k++) {
    HjSet *set = &site->obstacles[site->num_obstacles++];
    PetscCall(HjSetCreate(site->problem, parts[k], set));
    PetscCall(HjSetMark(*set, window, obstacle->line, marks, message));
  }
  PetscCall(PetscFree(parts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool HasNodesAtSamples(HjGrid grid, HjField field) {
  for (int a = 0; a < grid->dim; a++) {
    const int num_cells = field->array.count[a] - !grid->axes[a].is_periodic;
    if (field->array.count[a] > 1 &&
        (HjAxisIsStretched(&grid->axes[a]) || HjAxisCountCells(&grid->axes[a]) % num_cells))
      return false;
  }
  return true;
}

// Whether nothing moves where a field is at an end of its range, as where a speed is zero, and the grid may miss that.
static bool FindStandstill(const HjSite *site, int number, HjRegion *region) {
  HjProblem problem = site->problem;
  HjGraph graph = problem->graph;
  const HjNamedField *field = &problem->fields[number];
  if (HasNodesAtSamples(site->grid, problem->field_data[number])) return false;
  for (int side = 0; side < 2; side++) {
    const HjFormula end = HjNumber(graph, problem->field_data[number]->range[side]);
    const HjFormula rest = HjSubstitute(graph, problem->scalar.hamiltonian, 1, &field->formula, &end);
    if (HjDependsOn(graph, rest, site->dim, problem->scalar.gradient)) continue;
    *region = (HjRegion){.level = HjMul(graph, HjNumber(graph, 1 - 2 * side), HjSub(graph, field->formula, end)),
                         .line = field->line};
    return true;
  }
  return false;
}

// A standstill closes the ways between nodes, as an obstacle does. The nodes in it are left to their equation.
static PetscErrorCode MarkStandstills(HjSite *site, const HjWindow *window, unsigned char marks[], char message[]) {
  PetscFunctionBeginUser;
  HjRegion region;
  for (int k = 0; k < site->problem->num_fields; k++)
    if (FindStandstill(site, k, &region)) PetscCall(MarkObstacle(site, &region, window, marks, message));
  for (size_t node = 0; site->num_obstacles && node < window->size; node++)
    marks[node] &= (unsigned char)~HJ_MARK_INSIDE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddObstacles(HjSite *site) {
  PetscFunctionBeginUser;
  HjGrid grid = site->grid;
  HjWindow window;
  unsigned char *marks;
  char message[HJ_MESSAGE_SIZE] = "";
  PetscCall(HjWindowCreate(grid, 1, &window));
  PetscCall(HjLargeAllocate(window.size, &marks));
  PetscCall(MarkStandstills(site, &window, marks, message));
  for (int k = 0; k < site->problem->scalar.num_obstacles; k++)
    PetscCall(MarkObstacle(site, &site->problem->scalar.obstacles[k], &window, marks, message));
  HjSetsArrange(site->num_obstacles, site->obstacles);

  PetscCall(HjLargeAllocate(grid->num_local * sizeof *site->terrain->walls, &site->terrain->walls));
  const int last = grid->dim - 1, length = grid->block.count[last];
  int local[HJ_MAX_COORDINATES] = {0}, index[HJ_MAX_COORDINATES] = {0};
  for (size_t offset = 0; offset < grid->num_local; offset += (size_t)length) {
    for (int a = 0; a < grid->dim; a++) index[a] = grid->block.start[a] + local[a] - window.box.start[a];
    FillWalls(&window, index, marks + HjWindowGetOffset(&window, grid, local), length, site->terrain->walls + offset);
    HjIndexAdvance(last, grid->block.count, local);
  }
  PetscCall(HjLargeFree(&marks));
  PetscCall(HjWindowDestroy(&window));
  PetscCall(HjErrorShare(grid->comm, HJ_ERROR_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A bound may be infinite on its own side, and is so in obstacles.
static PetscErrorCode SampleBound(const HjSite *site, HjSide side, double **values) {
  PetscFunctionBeginUser;
  HjGrid grid = site->grid;
  const HjData *bound = &site->problem->scalar.bounds[side];
  const double none = side == HJ_LOWER ? -INFINITY : INFINITY;
  PetscCall(HjLargeAllocate(grid->num_local * sizeof(double), values));
  double *array = *values;
  if (!bound->values) {
    for (size_t i = 0; i < grid->num_local; i++) array[i] = none;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(HjSample(site->problem, grid, &grid->block, NULL, 1, bound->values, array));
  char message[HJ_MESSAGE_SIZE] = "", place[HJ_MESSAGE_SIZE / 2];
  for (size_t i = 0; i < grid->num_local && !message[0]; i++) {
    if (HjSiteIsSolid(site, i)) array[i] = none;
    if (isfinite(array[i]) || array[i] == none) continue;
    HjDescribeNode(site->problem, grid, &grid->block, i, place, sizeof place);
    PetscCall(PetscSNPrintf(message, sizeof message,
                            "%s: the bound is not finite at %s; guard the formula with max() or if()",
                            HjProblemLocate(site->problem, bound->line), place));
  }
  PetscCall(HjErrorShare(grid->comm, HJ_ERROR_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int CompareOffsets(const void *a, const void *b) {
  const size_t first = ((const HjKnownNode *)a)->offset, second = ((const HjKnownNode *)b)->offset;
  return (first > second) - (first < second);
}

static PetscErrorCode ListKnownNodes(const HjSite *site) {
  PetscFunctionBeginUser;
  HjTerrain *terrain = site->terrain;
  size_t count = 0;
  PetscCall(PetscMalloc1(site->num_claims, &terrain->known));
  for (size_t i = 0; i < site->num_claims; i++)
    if (site->claims[i].value == terrain->upper[site->claims[i].node.offset])
      terrain->known[count++] = site->claims[i].node;
  if (count) qsort(terrain->known, count, sizeof *terrain->known, CompareOffsets);
  for (size_t i = 0; i < count; i++)
    if (i == 0 || terrain->known[i].offset != terrain->known[terrain->num_known - 1].offset)
      terrain->known[terrain->num_known++] = terrain->known[i];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Survey(HjSite *site) {
  PetscFunctionBeginUser;
  HjProblem problem = site->problem;
  const HjData *bounds = problem->scalar.bounds;
  bool has_walls = problem->scalar.num_obstacles;
  for (int k = 0; k < problem->num_fields; k++) has_walls |= FindStandstill(site, k, &(HjRegion){0});
  PetscCall(HjRequireMemory(site->grid->comm));
  if (has_walls) PetscCall(AddObstacles(site));
  if (bounds[HJ_LOWER].values) PetscCall(SampleBound(site, HJ_LOWER, &site->terrain->lower));
  if (bounds[HJ_UPPER].values || problem->scalar.num_sources)
    PetscCall(SampleBound(site, HJ_UPPER, &site->terrain->upper));
  if (!problem->scalar.num_sources) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjMediumCreate(problem, &site->medium));
  for (int k = 0; k < problem->scalar.num_sources; k++) {
    const HjArrivalSource *source = &problem->scalar.sources[k];
    PetscCall(source->point ? HjSiteAddPoint(site, source) : HjSiteAddRegion(site, source));
  }
  PetscCall(ListKnownNodes(site));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjTerrainCreate(HjProblem problem, HjGrid grid, int order, HjTerrain *terrain) {
  PetscFunctionBeginUser;
  *terrain = (HjTerrain){0};
  HjSite site = {.problem = problem, .grid = grid, .dim = problem->num_coordinates, .order = order, .terrain = terrain};
  for (int a = 0; a < site.dim; a++) site.spacing[a] = HjAxisGetSpacing(&grid->axes[a]);
  const PetscErrorCode code = Survey(&site);
  for (int k = 0; k < site.num_obstacles; k++) PetscCall(HjSetDestroy(&site.obstacles[k]));
  PetscCall(PetscFree(site.obstacles));
  PetscCall(PetscFree(site.claims));
  PetscCall(HjMediumDestroy(&site.medium));
  PetscFunctionReturn(code);
}

PetscErrorCode HjTerrainDestroy(HjTerrain *terrain) {
  PetscFunctionBeginUser;
  PetscCall(HjLargeFree(&terrain->upper));
  PetscCall(HjLargeFree(&terrain->lower));
  PetscCall(HjLargeFree(&terrain->walls));
  PetscCall(PetscFree(terrain->known));
  terrain->num_known = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
