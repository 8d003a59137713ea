#include "solvers/sources/point.h"

#include "base/guard.h"
#include "formula/evaluate.h"
#include "solvers/sources/fit.h"

// Distances are in mean spacings.
#define SNAP 1e-9      // A node so near the source is on it.
#define MAX_RADIUS 128 // From here on the tip causes no error above round-off.
#define SHELL 4

// The nodes of this rank's block within some distances of the source.
typedef struct {
  size_t count, capacity;
  HjRay *rays;
} Nodes;

typedef struct {
  HjSite *site;
  const double *point; // Of the source, in the grid's coordinates.
  HjCone cone;
  Nodes nodes;
  HjShooting shooting;
  double step_length; // The longest that has served so far.
  int is_seeded;      // Whether a node of this rank has got a value.
} Patch;

static double GetMeanCells(const HjSite *site) {
  double product = 1;
  for (int a = 0; a < site->dim; a++) product *= HjAxisCountCells(&site->grid->axes[a]);
  return pow(product, 1.0 / site->dim);
}

// A ray costs as much as some tens of nodes do at high order, and as some hundreds at first order.
static double ChooseRadius(const HjSite *site) {
  const double share = site->order == 1 ? (site->dim < 3 ? 0.04 : 0.08) : (site->dim < 3 ? 0.2 : 0.25);
  const double crowding = fmin(1, pow(4.0 / site->problem->scalar.num_sources, 1.0 / site->dim));
  return fmin(fmax(share * crowding * GetMeanCells(site), 1 + (site->order + 1) / 2.0), MAX_RADIUS);
}

// A front bends sharply where it runs fastest, and must get farther before differences resolve it. In a chart the
// ball must stay clear of the other pole.
static double Enlarge(const HjCone *cone, double radius) {
  const double factor = PetscClipInterval(cone->elongation / 3, 1, pow(4, 1.0 / cone->site->dim));
  return cone->site->order > 1 && !cone->site->chart ? fmin(factor * radius, MAX_RADIUS) : radius;
}

// Add the node with a global index, which may lie beyond a periodic seam, if it is this rank's and free.
static PetscErrorCode AddNode(Patch *patch, const int index[], const HjTuple point) {
  PetscFunctionBeginUser;
  HjGrid grid = patch->site->grid;
  Nodes *nodes = &patch->nodes;
  size_t offset = 0;
  for (int a = 0; a < grid->dim; a++) {
    const int local = HjAxisWrap(&grid->axes[a], index[a]) - grid->block.start[a];
    if (local < 0 || local >= grid->block.count[a]) PetscFunctionReturn(PETSC_SUCCESS);
    offset = offset * (size_t)grid->block.count[a] + (size_t)local;
  }
  if (HjSiteIsSolid(patch->site, offset)) PetscFunctionReturn(PETSC_SUCCESS);
  if (nodes->count == nodes->capacity) {
    nodes->capacity = 2 * nodes->capacity + HJ_RAYS;
    PetscCall(PetscRealloc(nodes->capacity * sizeof(HjRay), &nodes->rays));
  }
  HjRay *ray = &nodes->rays[nodes->count++];
  *ray = (HjRay){.offset = offset};
  PetscCall(PetscArraycpy(ray->target, point, grid->dim));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// List those nodes between the places `ends[axis][HjSide]`, as by HjAxisLocate(), whose distance is in (inner, outer].
static PetscErrorCode ListNodes(Patch *patch, const double ends[][2], double inner, double outer) {
  PetscFunctionBeginUser;
  HjGrid grid = patch->site->grid;
  int start[HJ_MAX_COORDINATES], count[HJ_MAX_COORDINATES], step[HJ_MAX_COORDINATES] = {0}, index[HJ_MAX_COORDINATES];
  patch->nodes.count = 0;
  for (int a = 0; a < grid->dim; a++) {
    const int size = grid->axes[a].num_nodes, beyond = grid->axes[a].is_periodic ? size : 0;
    start[a] = (int)fmin(fmax(ceil(ends[a][HJ_LOWER] - SNAP), -beyond), size - 1 + beyond);
    count[a] = (int)fmax(fmin(floor(ends[a][HJ_UPPER] + SNAP), size - 1 + beyond), -beyond) - start[a] + 1;
    if (count[a] < 1 || !grid->num_local) PetscFunctionReturn(PETSC_SUCCESS);
  }
  HjTuple point = {0};
  do {
    for (int a = grid->dim - 1; a >= 0; a--) {
      point[a] = HjAxisGetCoordinate(&grid->axes[a], index[a] = start[a] + step[a]);
      if (step[a]) break;
    }
    HjTuple target;
    memcpy(target, point, sizeof target);
    if (patch->site->chart) HjPoleChartEnter(patch->site->chart, target);
    const double distance = HjConeGetDistance(&patch->cone, target);
    if (distance > inner + SNAP && distance <= outer + SNAP) PetscCall(AddNode(patch, index, target));
  } while (HjIndexAdvance(grid->dim, count, step));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListShell(Patch *patch, double inner, double outer) {
  const HjSite *site = patch->site;
  double ends[HJ_MAX_COORDINATES][2];
  for (int a = 0; a < site->dim; a++)
    for (int side = 0; side < 2; side++)
      ends[a][side] =
          HjAxisLocate(&site->grid->axes[a], patch->cone.apex.q[a] + (2 * side - 1) * outer * site->spacing[a]);
  if (site->chart) HjPoleChartEnclose(site->chart, site->grid, site->spacing, outer, ends);
  return ListNodes(patch, (const double(*)[2])ends, inner, outer);
}

// The nodes that are less than `reach` nodes from the source along every axis.
static PetscErrorCode ListAround(Patch *patch, double reach) {
  double ends[HJ_MAX_COORDINATES][2];
  for (int a = 0; a < patch->site->dim; a++)
    for (int side = 0; side < 2; side++)
      ends[a][side] = HjAxisLocate(&patch->site->grid->axes[a], patch->point[a]) + (2 * side - 1) * reach;
  return ListNodes(patch, (const double(*)[2])ends, -1, INFINITY);
}

// A lower bound above a ray's value delays the paths that go on from there.
static bool IsSound(const Patch *patch, const HjRay *ray) {
  const double *lower = patch->site->terrain->lower;
  return ray->status == HJ_RAY_FOUND && ray->drift <= fmax(patch->shooting.tolerance, HJ_SMOOTH_DRIFT) &&
         !(lower && lower[ray->offset] > ray->value);
}

// Over all ranks, the least distance of a ray that is not sound. None goes farther.
static PetscErrorCode FindFlaw(const Patch *patch, double *flaw) {
  PetscFunctionBeginUser;
  *flaw = INFINITY;
  for (size_t i = 0; i < patch->nodes.count; i++) {
    const HjRay *ray = &patch->nodes.rays[i];
    if (!HjConeExcuses(&patch->cone, ray) && !IsSound(patch, ray))
      *flaw = fmin(*flaw, HjConeGetDistance(&patch->cone, ray->target));
  }
  PetscCall(HjRequireMemory(patch->site->grid->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, flaw, 1, MPI_DOUBLE, MPI_MIN, patch->site->grid->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the fit if it meets the equation at all of the shell's nodes, and else by shooting. What the fit has missed
// casts a shadow, in which it meets the equation again with wrong values, so it is then given up.
static PetscErrorCode FindRays(Patch *patch, HjRayFit *fit, double outer) {
  PetscFunctionBeginUser;
  HjShooting *shooting = &patch->shooting;
  const Nodes *nodes = &patch->nodes;
  double drift = INFINITY;
  if (*fit) {
    HjRayFitRead(*fit, nodes->count, nodes->rays);
    PetscCall(HjConeFindDrift(&patch->cone, nodes->count, nodes->rays, &drift));
  }
  if (drift <= shooting->tolerance) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HjRayFitDestroy(fit));
  const int num_steps = shooting->num_steps = (int)fmax(1, ceil(outer / patch->step_length - SNAP));
  PetscCall(HjConeShoot(&patch->cone, outer, shooting, nodes->count, nodes->rays));
  if (shooting->num_steps > num_steps) patch->step_length = outer / shooting->num_steps;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Gives the radius that was reached.
static PetscErrorCode FillBall(Patch *patch, double *radius) {
  PetscFunctionBeginUser;
  HjRayFit fit;
  patch->shooting = (HjShooting){.tolerance = fmin(fmax(0.1 * pow(*radius, -patch->site->order), 1e-13), 1e-4)};
  patch->step_length = INFINITY;
  PetscCall(HjRayFitCreate(&patch->cone, *radius, patch->shooting.tolerance, &fit));
  for (double inner = 0; inner < *radius;) {
    const double outer = fmin(inner > 0 ? inner + SHELL : 2, *radius);
    double flaw;
    PetscCall(ListShell(patch, inner, outer));
    PetscCall(FindRays(patch, &fit, outer));
    PetscCall(FindFlaw(patch, &flaw));
    for (size_t i = 0; i < patch->nodes.count; i++) {
      const HjRay *ray = &patch->nodes.rays[i];
      if (!IsSound(patch, ray) || HjConeGetDistance(&patch->cone, ray->target) > flaw - SNAP) continue;
      PetscCall(HjSiteClaim(patch->site, ray->offset, ray->value, ray->end.p));
      patch->is_seeded = true;
    }
    *radius = fmin(*radius, flaw);
    inner = outer;
  }
  PetscCall(HjRayFitDestroy(&fit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Give the listed nodes from `inner` on that the source sees the cone's value, or else the source's own.
static void Estimate(Patch *patch, bool uses_cone, double inner) {
  const HjFront *apex = &patch->cone.apex;
  for (size_t next = 0; next < patch->nodes.count;) {
    HjRay rays[HJ_RAYS];
    HjChord chords[HJ_RAYS];
    int count = 0;
    for (; next < patch->nodes.count && count < HJ_RAYS; next++) {
      rays[count] = patch->nodes.rays[next];
      if (HjConeGetDistance(&patch->cone, rays[count].target) < inner - SNAP) continue;
      for (int a = 0; a < patch->site->dim; a++) {
        chords[count].ends[0][a] = apex->q[a] + 1e-6 * (rays[count].target[a] - apex->q[a]);
        chords[count].ends[1][a] = rays[count].target[a];
      }
      chords[count++].is_cut = false;
    }
    HjSiteCut(patch->site, count, chords);
    if (uses_cone) HjConeEvaluate(&patch->cone, count, rays);
    for (int i = 0; i < count; i++) {
      const double value = uses_cone ? rays[i].value : apex->action;
      if (chords[i].is_cut || isinf(value)) continue;
      HjSiteBound(patch->site, rays[i].offset, value);
      patch->is_seeded = true;
    }
  }
}

static PetscErrorCode IsSeeded(const Patch *patch, int *is_seeded) {
  PetscFunctionBeginUser;
  PetscCall(HjRequireMemory(patch->site->grid->comm));
  PetscCallMPI(MPI_Allreduce(&patch->is_seeded, is_seeded, 1, MPI_INT, MPI_LOR, patch->site->grid->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ClaimTip(Patch *patch) {
  PetscFunctionBeginUser;
  PetscCall(ListShell(patch, -1, 0));
  for (size_t i = 0; i < patch->nodes.count; i++) {
    PetscCall(HjSiteClaim(patch->site, patch->nodes.rays[i].offset, patch->cone.apex.action, (HjTuple){0}));
    patch->is_seeded = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Fill(Patch *patch, double radius) {
  PetscFunctionBeginUser;
  int is_seeded = false;
  if (patch->cone.is_regular) {
    // If paths leave in some directions only, a fixed share of the scheme's paths would miss a source of a few nodes.
    const double least = patch->cone.is_full ? 0 : fmax(patch->site->dim < 4 ? 6 : 4, sqrt(GetMeanCells(patch->site)));
    radius = patch->cone.has_corners ? 0 : fmax(radius, least);
    PetscCall(FillBall(patch, &radius));
    PetscCall(IsSeeded(patch, &is_seeded));
    if (!is_seeded) radius = 0;
    PetscCall(radius < least ? ListShell(patch, 0, least) : ListAround(patch, 1 - 2 * SNAP));
    Estimate(patch, true, fmax(radius, 2 * SNAP));
  }
  if (patch->cone.is_flat) {
    PetscCall(ListAround(patch, 1)); // The scheme's paths would miss a single node, and go round again.
    Estimate(patch, false, 0);
  }
  PetscCall(ClaimTip(patch));
  // The last resort moves the source to the nearest nodes that it sees.
  for (int halves = 1; halves <= 4; halves++) {
    PetscCall(IsSeeded(patch, &is_seeded));
    if (is_seeded) break;
    PetscCall(ListAround(patch, halves / 2.0));
    Estimate(patch, false, 0);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double EvaluateAt(HjProblem problem, HjFormula formula, const double point[]) {
  HjFormula variables[HJ_MAX_COORDINATES];
  for (int a = 0; a < problem->num_coordinates; a++) variables[a] = problem->coordinates[a].variable;
  HjEvaluator evaluator = HjEvaluatorCreate(problem->graph, problem->num_coordinates, variables, 1, &formula);
  double value;
  HjEvaluatorRunAt(evaluator, point, &value);
  HjEvaluatorDestroy(&evaluator);
  return value;
}

// On an obstacle's surface, round-off must not decide.
static PetscErrorCode RequireOutside(const HjSite *site, const HjArrivalSource *source, const HjRegion *obstacle) {
  PetscFunctionBeginUser;
  HjProblem problem = site->problem;
  bool is_inside = EvaluateAt(problem, obstacle->level, source->point) <= 0;
  for (int i = 0; i < 2 * site->dim && is_inside; i++) {
    HjTuple point;
    PetscCall(PetscArraycpy(point, source->point, site->dim));
    point[i / 2] += (i % 2 ? 1 : -1) * 1e-9 * (problem->coordinates[i / 2].upper - problem->coordinates[i / 2].lower);
    is_inside = EvaluateAt(problem, obstacle->level, point) <= 0;
  }
  PetscCheck(!is_inside, site->grid->comm, HJ_ERROR_INPUT,
             "%s: the source lies inside the obstacle of line %d, so no path leaves it; move one of them (an obstacle "
             "is where its formula is <= 0)",
             HjProblemLocate(problem, source->line), obstacle->line);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode AddPatch(HjSite *site, const double point[], HjFront *apex) {
  PetscFunctionBeginUser;
  PetscCall(PetscArraycpy(apex->q, site->chart ? site->chart->centre : point, site->dim));
  const double radius = ChooseRadius(site);
  Patch patch = {.site = site, .point = point, .cone = HjConeCreate(site, apex, radius)};
  const PetscErrorCode status = Fill(&patch, Enlarge(&patch.cone, radius));
  PetscCall(PetscFree(patch.nodes.rays));
  PetscFunctionReturn(status);
}

static PetscErrorCode AddPatchInChart(HjSite *site, HjPoleChart *chart, const double point[], HjFront *apex) {
  PetscFunctionBeginUser;
  HjSite charted = *site;
  charted.chart = chart;
  charted.problem = &chart->problem;
  HjPoleChartAdjustSpacings(chart, charted.spacing);
  PetscCall(HjMediumCreate(charted.problem, &charted.medium));
  PetscCall(AddPatch(&charted, point, apex));
  PetscCall(HjMediumDestroy(&charted.medium));
  site->claims = charted.claims;
  site->num_claims = charted.num_claims;
  site->capacity = charted.capacity;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSiteAddPoint(HjSite *site, const HjArrivalSource *source) {
  PetscFunctionBeginUser;
  HjProblem problem = site->problem;
  HjChord spot = {.is_cut = false};
  for (int end = 0; end < 2; end++) PetscCall(PetscArraycpy(spot.ends[end], source->point, site->dim));
  HjSiteCut(site, 1, &spot);
  for (int k = 0; spot.is_cut && k < problem->scalar.num_obstacles; k++)
    PetscCall(RequireOutside(site, source, &problem->scalar.obstacles[k]));
  HjFront apex = {.action = EvaluateAt(problem, HjSiteGetStartValue(site, source), source->point)};
  HjPoleChart chart;
  if (HjPoleChartOpen(problem, source->point, &chart)) PetscCall(AddPatchInChart(site, &chart, source->point, &apex));
  else PetscCall(AddPatch(site, source->point, &apex));
  PetscFunctionReturn(PETSC_SUCCESS);
}
