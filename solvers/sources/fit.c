#include "solvers/sources/fit.h"

#include "base/guard.h"
#include "formula/calculus.h"
#include "problem/traits.h"
#include "solvers/quadric.h"

#define MARGIN 1.05  // Of the box over the ball, since slopes are least accurate at the ends.
#define PILOT_COST 4 // Over that of a ray at a node.
enum { FIRST_POINTS = 4, MAX_POINTS = 32, MAX_FIELDS = 2 * (1 + 2 * HJ_MAX_COORDINATES) };

// Each point has a part of the table for Q, and one for L unless H is even in p. A part holds the function, its
// gradient, and its share of the first momentum: that is the share of Q over sqrt(Q), plus the share of L.
struct HjRayFit_ {
  const HjCone *cone;
  double radius;
  int dim, num_parts, part_size, num_fields, num_points;
  HjTuple middle, half_width;
  double points[MAX_POINTS], weights[MAX_POINTS]; // In [-1, 1], and those of Lagrange's polynomials.
  // Table a has the shape [point along axis a]...[point along the last axis][field], at `place` along the axes before.
  double *tables[HJ_MAX_COORDINATES + 1];
  size_t sizes[HJ_MAX_COORDINATES + 1];
  HjTuple place;
};

static PetscErrorCode SetPoints(HjRayFit fit, int num_points) {
  PetscFunctionBeginUser;
  fit->num_points = num_points;
  for (int j = 0; j < num_points; j++) fit->points[j] = cos(M_PI * (j + 0.5) / num_points);
  for (int j = 0; j < num_points; j++) {
    fit->weights[j] = 1;
    for (int k = 0; k < num_points; k++) fit->weights[j] /= k == j ? 1 : fit->points[j] - fit->points[k];
  }
  for (int a = fit->dim; a >= 0; a--) {
    fit->sizes[a] = a == fit->dim ? (size_t)fit->num_fields : fit->sizes[a + 1] * (size_t)num_points;
    PetscCall(PetscFree(fit->tables[a]));
    PetscCall(PetscCalloc1(fit->sizes[a], &fit->tables[a]));
  }
  fit->place[0] = NAN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The number along an axis of the point to which an entry of the first table belongs.
static int GetPoint(HjRayFit fit, size_t entry, int axis) {
  return (int)(entry / fit->sizes[axis + 1] % (size_t)fit->num_points);
}

static void Contract(HjRayFit fit, int axis) {
  const double x = (fit->place[axis] - fit->middle[axis]) / fit->half_width[axis];
  const size_t size = fit->sizes[axis + 1];
  const int count = fit->num_points;
  double shares[MAX_POINTS] = {0}, before = 1, after = 1, *restrict sums = fit->tables[axis + 1];
  for (int j = 0; j < count; before *= x - fit->points[j++]) shares[j] = before * fit->weights[j];
  memset(sums, 0, size * sizeof *sums);
  for (int j = count - 1; j >= 0; after *= x - fit->points[j--]) {
    const double share = shares[j] * after, *restrict slice = fit->tables[axis] + (size_t)j * size;
    for (size_t k = 0; k < size; k++) sums[k] += share * slice[k];
  }
}

static void Interpolate(HjRayFit fit, HjRay *ray) {
  static const double no_part[MAX_FIELDS];
  const int dim = fit->dim;
  int axis = 0;
  while (axis < dim && fit->place[axis] == ray->target[axis]) axis++;
  for (; axis < dim; axis++) {
    fit->place[axis] = ray->target[axis];
    Contract(fit, axis);
  }
  const double *square = fit->tables[dim], *linear = fit->num_parts > 1 ? square + fit->part_size : no_part;
  const double root = sqrt(square[0]), inverse = 1 / root;
  ray->start = ray->end = fit->cone->apex;
  ray->gain = root + linear[0];
  ray->value = ray->end.action += ray->gain;
  for (int a = 0; a < dim; a++) {
    ray->end.q[a] = ray->target[a];
    ray->end.p[a] = square[1 + a] * inverse / 2 + linear[1 + a];
    ray->start.p[a] = square[1 + dim + a] * inverse + linear[1 + dim + a];
  }
}

// The residual measures the error of the slopes. That of the values is less, since it swings from point to point.
static void ReadBatch(HjRayFit fit, int count, HjRay *const rays[]) {
  HjFront *starts[HJ_RAYS] = {0}, *ends[HJ_RAYS] = {0};
  for (int i = 0; i < count; i++) {
    Interpolate(fit, rays[i]);
    starts[i] = &rays[i]->start;
    ends[i] = &rays[i]->end;
  }
  HjMediumEvaluate(fit->cone->site->medium, count, starts);
  HjMediumEvaluate(fit->cone->site->medium, count, ends);
  for (int i = 0; i < count; i++) {
    const double share = HjConeGetDistance(fit->cone, rays[i]->target) / fit->radius;
    rays[i]->drift =
        share / fit->num_points * fabs(ends[i]->residual / HjInner(fit->dim, ends[i]->p, ends[i]->velocity));
    rays[i]->status = share > MARGIN ? HJ_RAY_BLOCKED : isfinite(rays[i]->drift) ? HJ_RAY_FOUND : HJ_RAY_LOST;
  }
}

static void Read(HjRayFit fit, bool is_pilot, size_t count, HjRay rays[]) {
  for (size_t next = 0; next < count;) {
    HjRay *batch[HJ_RAYS];
    int size = 0;
    while (next < count && size < HJ_RAYS) batch[size++] = &rays[next++];
    ReadBatch(fit, size, batch);
    if (!is_pilot) HjRaysBlock(fit->cone->site, size, batch);
  }
}

void HjRayFitRead(HjRayFit fit, size_t count, HjRay rays[]) { Read(fit, false, count, rays); }

// The slopes along an axis of the polynomial through the first field of each part.
static void Differentiate(HjRayFit fit, int axis) {
  const ptrdiff_t stride = (ptrdiff_t)fit->sizes[axis + 1];
  for (size_t entry = 0; entry < fit->sizes[0]; entry += (size_t)fit->part_size) {
    double *part = fit->tables[0] + entry;
    const int j = GetPoint(fit, entry, axis);
    for (int k = 0; k < fit->num_points; k++)
      if (k != j)
        part[1 + axis] += fit->weights[k] * (part[(k - j) * stride] - part[0]) / (fit->points[j] - fit->points[k]);
    part[1 + axis] /= fit->weights[j] * fit->half_width[axis];
  }
}

// From the rays of H(q, p) and of H(q, -p) to one point.
static void Tabulate(HjRayFit fit, const HjRay *ray, const HjRay *reverse) {
  const int dim = fit->dim;
  double *square = fit->tables[0] + ray->offset, *linear = square + fit->part_size;
  const double root = (ray->value + reverse->value) / 2;
  square[0] = root * root;
  for (int a = 0; a < dim; a++) square[1 + dim + a] = root * (ray->start.p[a] + reverse->start.p[a]) / 2;
  if (fit->num_parts == 1) return;
  linear[0] = (ray->value - reverse->value) / 2;
  for (int a = 0; a < dim; a++) linear[1 + dim + a] = (ray->start.p[a] - reverse->start.p[a]) / 2;
}

// Fill the table, with an even share of the pilots from each rank. Gives the drift at those in the ball, or +inf.
static PetscErrorCode Fill(HjRayFit fit, const HjCone cones[], HjShooting *shooting, double *drift) {
  PetscFunctionBeginUser;
  MPI_Comm comm = fit->cone->site->grid->comm;
  int rank, num_ranks;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &num_ranks));
  const size_t total = fit->sizes[0] / (size_t)fit->num_fields, first = total * (size_t)rank / (size_t)num_ranks;
  const size_t count = total * (size_t)(rank + 1) / (size_t)num_ranks - first;
  HjRay *pilots;
  PetscCall(PetscCalloc1(count * (size_t)fit->num_parts + 1, &pilots));
  *drift = 0;
  for (int part = 0; part < fit->num_parts && *drift <= HJ_SMOOTH_DRIFT; part++) {
    HjRay *rays = pilots + (size_t)part * count;
    for (size_t i = 0; i < count; i++) {
      rays[i].offset = (first + i) * (size_t)fit->num_fields;
      for (int a = 0; a < fit->dim; a++)
        rays[i].target[a] = fit->middle[a] + fit->half_width[a] * fit->points[GetPoint(fit, rays[i].offset, a)];
    }
    PetscCall(HjConeShoot(&cones[part], fit->radius, shooting, count, rays));
    PetscCall(HjConeFindDrift(&cones[part], count, rays, drift));
  }
  if (*drift <= HJ_SMOOTH_DRIFT) {
    for (size_t i = 0; i < count; i++) Tabulate(fit, &pilots[i], &pilots[i + (size_t)(fit->num_parts - 1) * count]);
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, fit->tables[0], (int)fit->sizes[0], MPI_DOUBLE, MPI_SUM, comm));
    for (int a = 0; a < fit->dim; a++) Differentiate(fit, a);
    Read(fit, true, count, pilots);
    PetscCall(HjConeFindDrift(fit->cone, count, pilots, drift));
  } else *drift = INFINITY;
  PetscCall(PetscFree(pilots));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The box around the ball, within the ranges. Returns about how many nodes the ball has.
static double PlaceBox(HjRayFit fit) {
  const HjSite *site = fit->cone->site;
  double num_nodes = pow(M_PI / 4, fit->dim / 2.0) / tgamma(fit->dim / 2.0 + 1);
  for (int a = 0; a < fit->dim; a++) {
    const HjCoordinate *axis = &site->problem->coordinates[a];
    const double centre = fit->cone->apex.q[a], reach = MARGIN * fit->radius * site->spacing[a];
    const double lower = axis->is_periodic ? centre - reach : fmax(centre - reach, axis->lower);
    const double upper = axis->is_periodic ? centre + reach : fmin(centre + reach, axis->upper);
    fit->middle[a] = (lower + upper) / 2;
    fit->half_width[a] = (upper - lower) / 2;
    num_nodes *= (upper - lower) / (MARGIN * site->spacing[a]);
  }
  return num_nodes;
}

// Take more points until the fit is good, as its error so far predicts. Their number is even, so none is the source.
static PetscErrorCode Refine(HjRayFit fit, const HjCone cones[], double tolerance, bool *is_good) {
  PetscFunctionBeginUser;
  HjShooting shooting = {.num_steps = 1, .tolerance = tolerance / 2, .is_pilot = true};
  double budget = PlaceBox(fit) / PILOT_COST, drift = INFINITY, last_drift = 0.5;
  for (double count = FIRST_POINTS; count <= MAX_POINTS;) {
    budget -= fit->num_parts * pow(count, fit->dim);
    if (budget < 0) break;
    PetscCall(SetPoints(fit, (int)count));
    PetscCall(Fill(fit, cones, &shooting, &drift));
    if (drift <= tolerance / 2 || !(drift < last_drift / 4)) break;
    last_drift = drift;
    count = 2 + 2 * ceil((count / 2 - 1) * log(count * tolerance / 2) / log(count * drift));
  }
  *is_good = drift <= tolerance;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// 1 if H is a quadric that is even in p, 2 if it is another, and else 0.
static int CountParts(HjProblem problem) {
  const int n = problem->num_coordinates;
  const HjFormula hamiltonian = problem->scalar.hamiltonian;
  HjQuadric quadric;
  if (HjProblemUsesUnknowns(problem, hamiltonian) ||
      !HjQuadricFind(problem->graph, hamiltonian, n, problem->scalar.gradient, &quadric))
    return 0;
  for (int a = 0; a < n; a++)
    if (quadric.drift[a] != HJ_ZERO || quadric.matrix[a][n] != HJ_ZERO) return 2;
  return 1;
}

static HjFormula Reverse(HjProblem problem) {
  HjFormula negated[HJ_MAX_COORDINATES];
  for (int a = 0; a < problem->num_coordinates; a++) negated[a] = HjNegate(problem->graph, problem->scalar.gradient[a]);
  return HjSubstitute(problem->graph, problem->scalar.hamiltonian, problem->num_coordinates, problem->scalar.gradient,
                      negated);
}

PetscErrorCode HjRayFitCreate(const HjCone *cone, double radius, double tolerance, HjRayFit *fit) {
  PetscFunctionBeginUser;
  HjSite site = *cone->site;
  struct HjProblem_ reversed = *site.problem;
  // Beside a pole H keeps half of its digits, and a fit would spread that error.
  const int num_parts = cone->is_full && !site.chart && radius > FIRST_POINTS ? CountParts(site.problem) : 0;
  const int part_size = 1 + 2 * site.dim;
  *fit = NULL;
  PetscCall(HjRequireMemory(site.grid->comm));
  if (!num_parts) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(fit));
  **fit = (struct HjRayFit_){cone, radius, site.dim, num_parts, part_size, .num_fields = num_parts * part_size};

  HjCone cones[] = {*cone, *cone};
  cones[0].apex.action = cones[1].apex.action = 0; // A large value would round the gains.
  if (num_parts > 1) {
    reversed.scalar.hamiltonian = Reverse(site.problem);
    site.problem = &reversed;
    PetscCall(HjMediumCreate(&reversed, &site.medium));
    cones[1].site = &site;
  }
  bool is_good = false;
  PetscCall(Refine(*fit, cones, tolerance, &is_good));
  if (num_parts > 1) PetscCall(HjMediumDestroy(&site.medium));
  if (!is_good) PetscCall(HjRayFitDestroy(fit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjRayFitDestroy(HjRayFit *fit) {
  PetscFunctionBeginUser;
  for (int a = 0; *fit && a <= (*fit)->dim; a++) PetscCall(PetscFree((*fit)->tables[a]));
  PetscCall(PetscFree(*fit));
  PetscFunctionReturn(PETSC_SUCCESS);
}
