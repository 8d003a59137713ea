#include "solvers/sources/region.h"

#include "base/memory.h"
#include "formula/calculus.h"
#include "formula/evaluate.h"
#include "io/text.h"
#include "solvers/sample.h"
#include "solvers/sources/rays.h"

#define HOVER 1e-10 // In cells. Rays start so far outside, where even a region without thickness has a normal.
#define CORNER_COSINE 0.8

#define SMOOTH_RESIDUAL 0.03 // Relative. A smooth medium leaves less between the ends of a ray.

enum { LEVEL, VALUE, FLOOR, NUM_FORMULAS }; // Of an edge. The floor is the lower bound, if there is one.

typedef struct {
  HjSite *site;
  const HjArrivalSource *source;
  int reach; // Of the stencils.
  HjWindow window;
  HjSet set;
  unsigned char *marks;
  HjEvaluator formulas[NUM_FORMULAS]; // Each gives its value, then its gradient.
  double points[HJ_MAX_COORDINATES][HJ_RAYS], values[1 + HJ_MAX_COORDINATES][HJ_RAYS];

  HjPencil pencils[HJ_RAYS]; // Of the last launch.

  // Nodes that wait for their values, from rays or from the source's formula.
  int num_rays, num_inside;
  HjRay rays[HJ_RAYS];
  size_t in_window[HJ_RAYS], inside_offsets[HJ_RAYS];
  HjFront inside[HJ_RAYS];
  int is_seeded;
  char message[HJ_MESSAGE_SIZE];
} Edge;

static HjEvaluator CreateWithGradient(HjProblem problem, HjFormula formula) {
  HjFormula variables[HJ_MAX_COORDINATES], outputs[1 + HJ_MAX_COORDINATES] = {formula};
  for (int a = 0; a < problem->num_coordinates; a++) {
    variables[a] = problem->coordinates[a].variable;
    outputs[1 + a] = HjDerivative(problem->graph, formula, variables[a]);
  }
  return HjEvaluatorCreate(problem->graph, problem->num_coordinates, variables, 1 + problem->num_coordinates, outputs);
}

static void Evaluate(Edge *edge, int formula, int count, HjFront *const fronts[]) {
  const double *inputs[HJ_MAX_COORDINATES];
  double *outputs[1 + HJ_MAX_COORDINATES] = {edge->values[0]};
  for (int a = 0; a < edge->site->dim; a++) {
    for (int i = 0; i < count; i++)
      edge->points[a][i] = HjCoordinateWrap(&edge->site->problem->coordinates[a], fronts[i]->q[a]);
    inputs[a] = edge->points[a];
    outputs[1 + a] = edge->values[1 + a];
  }
  HjEvaluatorRun(edge->formulas[formula], (size_t)count, inputs, outputs);
}

// A point on its way to the edge.
typedef struct {
  HjTuple normal;
  bool is_found, is_corner;
} Foot;

// A step of Newton's method, from the level and its gradient in a lane. Where the normal jumps, the point has reached
// one side of a corner, and goes on along that side.
static void StepToEdge(const Edge *edge, int lane, HjTuple point, Foot *foot) {
  const int dim = edge->site->dim;
  HjTuple normal, way;
  double rise = 0;
  for (int a = 0; a < dim; a++) {
    normal[a] = edge->values[1 + a][lane];
    rise += fabs(normal[a]) * edge->site->spacing[a];
  }
  const double excess = edge->values[0][lane] - HOVER * rise, length = sqrt(HjInner(dim, normal, normal));
  const double cosine = HjInner(dim, normal, foot->normal) / length;
  const bool turns = fabs(cosine) < CORNER_COSINE && HjInner(dim, foot->normal, foot->normal) > 0;
  for (int a = 0; a < dim; a++) way[a] = normal[a] / length - (turns ? cosine * foot->normal[a] : 0);
  const double step = excess / HjInner(dim, way, normal);
  for (int a = 0; a < dim; a++) {
    point[a] -= step * way[a];
    foot->normal[a] = normal[a] / length;
  }
  foot->is_corner |= turns;
  foot->is_found = fabs(excess) < HOVER * rise / 2;
}

// Move the starts from the aims onto the edge, and make the normals there the pencils' directions. A corner sends rays
// in a fan, of which the way to the aim picks one.
static void FindFeet(Edge *edge, int count, HjRay *const rays[], HjFront *const starts[]) {
  enum { MAX_ITERATIONS = 12 };
  const int dim = edge->site->dim;
  HjPencil *pencils = edge->pencils;
  Foot feet[HJ_RAYS] = {0};
  for (int i = 0; i < count; i++) memcpy(rays[i]->start.q, rays[i]->aim, sizeof rays[i]->aim);
  for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
    HjFront *open[HJ_RAYS] = {0};
    int lanes[HJ_RAYS], num_open = 0;
    for (int i = 0; i < count; i++) {
      if (feet[i].is_found || isnan(starts[i]->q[0])) continue;
      lanes[num_open] = i;
      open[num_open++] = starts[i];
    }
    if (!num_open) break;
    Evaluate(edge, LEVEL, num_open, open);
    for (int k = 0; k < num_open; k++) StepToEdge(edge, k, open[k]->q, &feet[lanes[k]]);
  }
  for (int i = 0; i < count; i++) {
    HjTuple way;
    for (int a = 0; a < dim; a++)
      way[a] = feet[i].is_corner ? rays[i]->aim[a] - rays[i]->start.q[a] : feet[i].normal[a];
    for (int a = 0; a < dim; a++) pencils[i].direction[a] = way[a] / sqrt(HjInner(dim, way, way));
    pencils[i].length = feet[i].is_found ? 1 : NAN;
    if (!feet[i].is_found) starts[i]->q[0] = NAN;
  }
}

// An aim is a point near the target: the ray starts from the edge below it, and rises to its height. Along the edge the
// momentum is the slope of the source's value.
static void Launch(void *context, int count, HjRay *const rays[]) {
  Edge *edge = context;
  const int dim = edge->site->dim;
  HjPencil *pencils = edge->pencils;
  HjFront *starts[HJ_RAYS] = {0};
  for (int i = 0; i < count; i++) starts[i] = &rays[i]->start;
  FindFeet(edge, count, rays, starts);
  Evaluate(edge, VALUE, count, starts);
  for (int i = 0; i < count; i++) {
    HjPencil *pencil = &pencils[i];
    pencil->front = starts[i];
    pencil->front->action = edge->values[0][i];
    for (int a = 0; a < dim; a++) pencil->base[a] = edge->values[1 + a][i];
    const double across = HjInner(dim, pencil->base, pencil->direction);
    for (int a = 0; a < dim; a++) pencil->base[a] -= across * pencil->direction[a];
  }
  HjMediumFindMomenta(edge->site->medium, count, pencils);
  for (int i = 0; i < count; i++) {
    const HjFront *start = &rays[i]->start;
    const double *normal = pencils[i].direction, power = HjInner(dim, start->p, start->velocity);
    const double height = HjInner(dim, rays[i]->aim, normal) - HjInner(dim, start->q, normal);
    rays[i]->gain = power > 0 && pencils[i].length > 0 ? height * power / HjInner(dim, start->velocity, normal) : NAN;
    for (int a = 0; a < dim; a++) rays[i]->slowness[a] = sqrt(HjInner(dim, start->p, start->p));
  }
}

static bool HasFoot(const HjRay *ray) { return !isnan(ray->start.q[0]); }

// In nodes, along the axis on which it is longest.
static double GetLength(const HjSite *site, const HjRay *ray) {
  double length = 0;
  for (int a = 0; a < site->dim; a++) {
    const HjAxis *axis = &site->grid->axes[a];
    length = fmax(length, fabs(HjAxisLocate(axis, ray->target[a]) - HjAxisLocate(axis, ray->start.q[a])));
  }
  return length;
}

static void FlushInside(Edge *edge) {
  const HjSite *site = edge->site;
  HjFront *nodes[HJ_RAYS];
  for (int i = 0; i < edge->num_inside; i++) nodes[i] = &edge->inside[i];
  Evaluate(edge, VALUE, edge->num_inside, nodes);
  for (int i = 0; i < edge->num_inside; i++) {
    HjSiteBound(site, edge->inside_offsets[i], edge->values[0][i]);
    edge->is_seeded = true;
    if (isfinite(edge->values[0][i]) || edge->message[0]) continue;
    char place[HJ_MESSAGE_SIZE / 2];
    HjDescribeNode(site->problem, site->grid, &site->grid->block, edge->inside_offsets[i], place, sizeof place);
    HjFail(edge->message, "%s: the source's S is not finite at %s; guard the formula with max() or if()",
           HjProblemLocate(site->problem, edge->source->line), place);
  }
  edge->num_inside = 0;
}

// Give a node the source's value at a point.
static void QueueInside(Edge *edge, size_t offset, const HjTuple point) {
  edge->inside_offsets[edge->num_inside] = offset;
  memcpy(edge->inside[edge->num_inside].q, point, sizeof(HjTuple));
  if (++edge->num_inside == HJ_RAYS) FlushInside(edge);
}

static int GetIndex(const HjWindow *window, size_t in_window, int axis) {
  return (int)(in_window / window->strides[axis] % (size_t)window->box.count[axis]);
}

typedef enum { APART, THIN, THICK } Contact;

// Whether the region touches the way from a node to a neighbour, and if so whether it holds that neighbour.
static Contact GetContact(const Edge *edge, size_t in_window, int axis, int side) {
  const HjWindow *window = &edge->window;
  if (GetIndex(window, in_window, axis) == (side == HJ_LOWER ? 0 : window->box.count[axis] - 1)) return APART;
  const size_t other = side == HJ_LOWER ? in_window - window->strides[axis] : in_window + window->strides[axis];
  if (edge->marks[other] & HJ_MARK_INSIDE) return THICK;
  return edge->marks[PetscMin(in_window, other)] & 1 << axis ? THIN : APART;
}

static bool IsAdjacent(const Edge *edge, size_t in_window) {
  for (int i = 0; i < 2 * edge->window.dim; i++)
    if (GetContact(edge, in_window, i / 2, i % 2)) return true;
  return false;
}

// Whether the region holds a corner of a cell around a node. That places it well enough without a search.
static bool IsBesideInside(const Edge *edge, size_t in_window) {
  const HjWindow *window = &edge->window;
  int counts[HJ_MAX_COORDINATES], steps[HJ_MAX_COORDINATES] = {0};
  size_t corner = 0;
  for (int a = 0; a < window->dim; a++) {
    const int index = GetIndex(window, in_window, a), first = PetscMax(index - 1, 0);
    counts[a] = PetscMin(index + 2, window->box.count[a]) - first;
    corner += (size_t)first * window->strides[a];
  }
  do {
    size_t other = corner;
    for (int a = 0; a < window->dim; a++) other += (size_t)steps[a] * window->strides[a];
    if (edge->marks[other] & HJ_MARK_INSIDE) return true;
  } while (HjIndexAdvance(window->dim, counts, steps));
  return false;
}

// From a node toward a neighbour, as far as the region. Across a periodic seam the node takes the neighbour's period.
static HjChord FindApproach(const Edge *edge, size_t in_window, const HjTuple point, int axis, int side) {
  enum { NUM_HALVINGS = 12 };
  const int lowest = GetIndex(&edge->window, in_window, axis) - (side == HJ_LOWER);
  const double ends[] = {edge->window.nodes[axis][lowest], edge->window.next[axis][lowest]};
  HjChord chord = {0};
  for (int end = 0; end < 2; end++) memcpy(chord.ends[end], point, sizeof(HjTuple));
  double clear = chord.ends[0][axis] = ends[!side], touching = ends[side];
  for (int k = 0; k < NUM_HALVINGS; k++) {
    HjChord trial = chord;
    trial.ends[1][axis] = (clear + touching) / 2;
    HjSetCut(edge->set, 1, &trial);
    *(trial.is_cut ? &touching : &clear) = trial.ends[1][axis];
  }
  chord.ends[1][axis] = touching;
  return chord;
}

// To a part of the region that touches no line of nodes, if no other node is nearer to that. Otherwise it is cut.
static HjChord FindSpeck(const Edge *edge, size_t in_window, const HjTuple point) {
  const HjSite *site = edge->site;
  HjChord box = {0}, approach = {0};
  for (int a = 0; a < site->dim; a++) {
    const HjAxis *axis = &site->grid->axes[a];
    const int index = HjAxisWrap(axis, edge->window.box.start[a] + GetIndex(&edge->window, in_window, a));
    for (int side = 0; side < 2; side++) {
      const int other = index + 2 * side - 1;
      const bool exists = axis->is_periodic || (other >= 0 && other < axis->num_nodes);
      box.ends[side][a] = exists ? (point[a] + HjAxisGetCoordinate(axis, other)) / 2 : point[a];
      approach.ends[side][a] = point[a];
    }
  }
  approach.is_cut = !HjSetFindPoint(edge->set, &box, approach.ends[1]);
  return approach;
}

static void Approach(Edge *edge, size_t offset, HjChord approach) {
  if (!approach.is_cut) HjSiteCut(edge->site, 1, &approach);
  if (!approach.is_cut) QueueInside(edge, offset, approach.ends[1]);
}

// The last resort: a node counts as inside if it sees a part of the region that lies between the nodes.
static void Annex(Edge *edge, size_t offset, size_t in_window, const HjTuple point) {
  if (!IsAdjacent(edge, in_window) && !IsBesideInside(edge, in_window))
    Approach(edge, offset, FindSpeck(edge, in_window, point));
  for (int i = 0; i < 2 * edge->window.dim; i++)
    if (GetContact(edge, in_window, i / 2, i % 2) == THIN)
      Approach(edge, offset, FindApproach(edge, in_window, point, i / 2, i % 2));
}

// For nodes whose rays have failed. In a medium too rough for rays, the plane wave from the nearest part of the edge
// still places that within its cell. Like the scheme, it takes the medium at the node.
static void Estimate(Edge *edge, int count, HjRay *const rays[]) {
  const HjSite *site = edge->site;
  HjChord chords[HJ_RAYS];
  for (int i = 0; i < count; i++) memcpy(rays[i]->aim, rays[i]->target, sizeof rays[i]->aim);
  Launch(edge, count, rays);
  for (int i = 0; i < count; i++) {
    const size_t in_window = edge->in_window[rays[i] - edge->rays];
    const bool is_adjacent = IsAdjacent(edge, in_window);
    if (!HasFoot(rays[i]) || !is_adjacent) Annex(edge, rays[i]->offset, in_window, rays[i]->target);
    chords[i].is_cut = !(rays[i]->gain > -INFINITY && is_adjacent && GetLength(site, rays[i]) < 1.001);
    memcpy(chords[i].ends[0], chords[i].is_cut ? rays[i]->target : rays[i]->start.q, sizeof(HjTuple));
    memcpy(chords[i].ends[1], rays[i]->target, sizeof(HjTuple));
    rays[i]->end = rays[i]->start;
    memcpy(rays[i]->end.q, rays[i]->target, sizeof(HjTuple));
    edge->pencils[i].front = &rays[i]->end;
  }
  HjSiteCut(site, count, chords);
  HjMediumFindMomenta(site->medium, count, edge->pencils);
  for (int i = 0; i < count; i++) {
    const HjRay *ray = rays[i];
    if (chords[i].is_cut) continue;
    edge->is_seeded = true;
    if (!(edge->pencils[i].length > 0)) continue;
    const double rise = HjInner(site->dim, ray->end.p, ray->target) - HjInner(site->dim, ray->end.p, ray->start.q);
    HjSiteBound(site, ray->offset, ray->start.action + rise);
  }
}

static bool IsSound(const Edge *edge, const HjRay *ray) {
  return ray->status == HJ_RAY_FOUND && ray->drift < HJ_SMOOTH_DRIFT &&
         GetLength(edge->site, ray) < 3 * (edge->reach + 1) &&
         ray->gain > -1e-6 * ray->slowness[0] * edge->site->spacing[0];
}

// The steps of a ray may pass over a thin layer of another medium, or one where the lower bound delays it. Such a ray
// is lost if that shows at `share` of its way.
static void Inspect(Edge *edge, double share, int count, HjRay *const rays[]) {
  const int dim = edge->site->dim;
  HjFront fronts[HJ_RAYS], *pointers[HJ_RAYS] = {0};
  for (int i = 0; i < count; i++) {
    const HjFront *start = &rays[i]->start;
    for (int a = 0; a < dim; a++) {
      fronts[i].q[a] = rays[i]->target[a] + (1 - share) * (start->q[a] - rays[i]->target[a]);
      fronts[i].p[a] = start->p[a] + share * (rays[i]->end.p[a] - start->p[a]);
    }
    fronts[i].action = start->action + share * (rays[i]->value - start->action);
    pointers[i] = &fronts[i];
  }
  HjMediumEvaluate(edge->site->medium, count, pointers);
  if (edge->formulas[FLOOR]) Evaluate(edge, FLOOR, count, pointers);
  for (int i = 0; i < count; i++)
    if (!(fabs(fronts[i].residual) <= SMOOTH_RESIDUAL * HjInner(dim, fronts[i].p, fronts[i].velocity)) ||
        (edge->formulas[FLOOR] && edge->values[0][i] > fronts[i].action))
      rays[i]->status = HJ_RAY_LOST;
}

static PetscErrorCode FlushRays(Edge *edge) {
  PetscFunctionBeginUser;
  HjSite *site = edge->site;
  const HjShooting shooting = {Launch, edge, PetscMin(edge->reach, 2), .tolerance = site->order == 1 ? 1e-4 : 1e-10};
  PetscCall(HjRaysShoot(site, &shooting, (size_t)edge->num_rays, edge->rays));
  HjRay *sound[HJ_RAYS], *failed[HJ_RAYS] = {0};
  int num_sound = 0, num_failed = 0;
  for (int i = 0; i < edge->num_rays; i++)
    if (IsSound(edge, &edge->rays[i])) sound[num_sound++] = &edge->rays[i];
  const int num_samples = 4 * edge->reach;
  for (int k = 1; k <= num_samples; k++) Inspect(edge, (double)k / num_samples, num_sound, sound);
  for (int i = 0; i < edge->num_rays; i++) {
    HjRay *ray = &edge->rays[i];
    if (IsSound(edge, ray)) {
      PetscCall(HjSiteClaim(site, ray->offset, ray->value, ray->end.p));
      edge->is_seeded = true;
    } else if (ray->status != HJ_RAY_BLOCKED || !HasFoot(ray)) failed[num_failed++] = ray;
  }
  Estimate(edge, num_failed, failed);
  edge->num_rays = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Queue a node of the block.
static PetscErrorCode Visit(Edge *edge, const int local[], size_t offset, size_t in_window, bool is_last_resort) {
  PetscFunctionBeginUser;
  const HjWindow *window = &edge->window;
  HjTuple point = {0};
  for (int a = 0; a < window->dim; a++)
    point[a] = window->nodes[a][edge->site->grid->block.start[a] + local[a] - window->box.start[a]];
  if (edge->marks[in_window] & HJ_MARK_INSIDE) QueueInside(edge, offset, point);
  else if (is_last_resort) Annex(edge, offset, in_window, point);
  else {
    HjRay *ray = &edge->rays[edge->num_rays];
    *ray = (HjRay){.offset = offset};
    for (int a = 0; a < window->dim; a++) {
      ray->aim[a] = ray->target[a] = point[a];
      ray->steering[a][a] = 1;
    }
    edge->in_window[edge->num_rays] = in_window;
    if (++edge->num_rays == HJ_RAYS) PetscCall(FlushRays(edge));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode VisitMarked(Edge *edge, bool is_last_resort) {
  PetscFunctionBeginUser;
  HjGrid grid = edge->site->grid;
  const int last = grid->dim - 1;
  int local[HJ_MAX_COORDINATES] = {0};
  for (size_t offset = 0; offset < grid->num_local; HjIndexAdvance(last, grid->block.count, local)) {
    local[last] = 0;
    for (size_t in_window = HjWindowGetOffset(&edge->window, grid, local); local[last] < grid->block.count[last];
         local[last]++, offset++, in_window++)
      if (edge->marks[in_window] & (HJ_MARK_NEAR | HJ_MARK_INSIDE) && !HjSiteIsSolid(edge->site, offset))
        PetscCall(Visit(edge, local, offset, in_window, is_last_resort));
  }
  PetscCall(FlushRays(edge));
  FlushInside(edge);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Spread HJ_MARK_NEAR from the cells at the edge to their corners, and on to the stencils' reach.
static void Widen(Edge *edge) {
  const HjWindow *window = &edge->window;
  for (int a = 0; a < window->dim && window->size; a++) {
    const size_t stride = window->strides[a], slab = stride * (size_t)window->box.count[a];
    for (unsigned char *marks = edge->marks; marks < edge->marks + window->size; marks += slab)
      for (int pass = 0; pass < edge->reach; pass++) {
        for (size_t i = slab - 1; i >= stride; i--) marks[i] |= marks[i - stride] & HJ_MARK_NEAR;
        for (size_t i = stride; i < slab && pass > 0; i++) marks[i - stride] |= marks[i] & HJ_MARK_NEAR;
      }
  }
}

static PetscErrorCode AddPart(Edge *edge, HjFormula level) {
  PetscFunctionBeginUser;
  HjProblem problem = edge->site->problem;
  PetscCall(HjSetCreate(problem, level, &edge->set));
  PetscCall(HjLargeAllocate(edge->window.size, &edge->marks));
  PetscCall(HjSetMark(edge->set, &edge->window, edge->source->line, edge->marks, edge->message));
  Widen(edge);
  edge->formulas[LEVEL] = CreateWithGradient(problem, level);
  edge->is_seeded = false;
  PetscCall(VisitMarked(edge, false));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &edge->is_seeded, 1, MPI_INT, MPI_LOR, edge->site->grid->comm));
  if (!edge->is_seeded) PetscCall(VisitMarked(edge, true));
  HjEvaluatorDestroy(&edge->formulas[LEVEL]);
  PetscCall(HjLargeFree(&edge->marks));
  PetscCall(HjSetDestroy(&edge->set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjSiteAddRegion(HjSite *site, const HjArrivalSource *source) {
  PetscFunctionBeginUser;
  Edge *edge;
  PetscCall(PetscNew(&edge));
  edge->site = site;
  edge->source = source;
  edge->reach = (site->order + 1) / 2;
  edge->formulas[VALUE] = CreateWithGradient(site->problem, HjSiteGetStartValue(site, source));
  const HjFormula *lower = site->problem->scalar.bounds[HJ_LOWER].values;
  if (lower) edge->formulas[FLOOR] = CreateWithGradient(site->problem, *lower);
  PetscCall(HjWindowCreate(site->grid, edge->reach, &edge->window));
  int num_parts = 0;
  HjFormula *parts = NULL;
  PetscCall(HjSetSplit(site->problem->graph, source->region, &num_parts, &parts));
  for (int k = 0; k < num_parts; k++) PetscCall(AddPart(edge, parts[k]));
  const PetscErrorCode code = HjErrorShare(site->grid->comm, HJ_ERROR_INPUT, edge->message);
  PetscCall(PetscFree(parts));
  PetscCall(HjWindowDestroy(&edge->window));
  for (int k = VALUE; k < NUM_FORMULAS; k++) HjEvaluatorDestroy(&edge->formulas[k]);
  PetscCall(PetscFree(edge));
  PetscFunctionReturn(code);
}
