#include "solvers/sources/cone.h"

// Invert a symmetric matrix in place, unless it is not clearly positive definite.
static bool Invert(int dim, HjSquare matrix) {
  HjTuple diagonal;
  for (int k = 0; k < dim; k++) diagonal[k] = matrix[k][k];
  for (int k = 0; k < dim; k++) {
    if (!(matrix[k][k] > 1e-12 * fabs(diagonal[k]))) return false;
    const double inverse = 1 / matrix[k][k];
    matrix[k][k] = 1;
    for (int b = 0; b < dim; b++) matrix[k][b] *= inverse;
    for (int a = 0; a < dim; a++) {
      if (a == k) continue;
      const double factor = matrix[a][k];
      matrix[a][k] = 0;
      for (int b = 0; b < dim; b++) matrix[a][b] -= factor * matrix[k][b];
    }
  }
  return true;
}

// Evenly spread over [-1, 1] in each component, and the same on every rank.
static double Scatter(int sample, int component) {
  static const double primes[3 * HJ_MAX_COORDINATES] = {2,  3,  5,  7,  11, 13, 17, 19, 23,
                                                        29, 31, 37, 41, 43, 47, 53, 59, 61};
  const double turns = (sample + 1) * sqrt(primes[component]);
  return 2 * (turns - floor(turns)) - 1;
}

static void GetDisplacement(const HjCone *cone, const HjRay *ray, HjTuple displacement) {
  for (int a = 0; a < cone->site->dim; a++) displacement[a] = ray->target[a] - cone->apex.q[a];
}

double HjConeGetDistance(const HjCone *cone, const HjTuple point) {
  double square = 0;
  for (int a = 0; a < cone->site->dim; a++) square += PetscSqr((point[a] - cone->apex.q[a]) / cone->site->spacing[a]);
  return sqrt(square);
}

// A support this large comes from the far parts of an unbounded set, so the target lies outside the cone.
static bool IsUnbounded(const HjCone *cone, const HjTuple displacement, double support) {
  double scale = 0;
  for (int a = 0; a < cone->site->dim; a++) scale += fabs(displacement[a]) * cone->widths[a];
  return support > 1e4 * scale;
}

// An aim is the first momentum times the gain.
static void Launch(void *context, int count, HjRay *const rays[]) {
  const HjCone *cone = context;
  const int dim = cone->site->dim;
  HjPencil pencils[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    HjRay *ray = rays[i];
    // The tangent plane at the last momentum predicts where the new one lies.
    const double *normal = ray->start.velocity,
                 guess = HjInner(dim, normal, ray->start.p) / HjInner(dim, normal, ray->aim);
    pencils[i] = (HjPencil){.front = &ray->start, .length = guess > 0 && isfinite(guess) ? guess : 1};
    memcpy(pencils[i].direction, ray->aim, sizeof ray->aim);
  }
  HjMediumFindMomenta(cone->site->medium, count, pencils);
  for (int i = 0; i < count; i++) rays[i]->gain = 1 / pencils[i].length;
}

// The aim minimises gain^2/2 - aim.displacement. This is the Hessian of that, with a little added where H is flat.
static bool FormSteering(const HjCone *cone, const HjFront *front, HjSquare hessian, HjSquare steering) {
  const int dim = cone->site->dim;
  const double inverse_power = 1 / HjInner(dim, front->p, front->velocity);
  HjTuple normal, bend;
  for (int a = 0; a < dim; a++) {
    normal[a] = front->velocity[a] * inverse_power;
    bend[a] = HjInner(dim, hessian[a], front->p) * inverse_power;
  }
  const double along = 1 + HjInner(dim, bend, front->p);
  for (int a = 0; a < dim; a++) {
    for (int b = 0; b < dim; b++)
      steering[a][b] = hessian[a][b] * inverse_power + normal[a] * (along * normal[b] - bend[b]) - bend[a] * normal[b];
    steering[a][a] += 1e-5 / (cone->widths[a] * cone->widths[a]);
  }
  return Invert(dim, steering);
}

// One step of Newton's method, or half the last one back. `value` holds the best support so far.
static void ImproveAim(const HjCone *cone, HjSquare hessian, HjRay *ray) {
  const int dim = cone->site->dim;
  HjTuple miss;
  GetDisplacement(cone, ray, miss);
  const double support = HjInner(dim, ray->start.p, miss);
  if ((isnan(ray->gain) && support > 0) || IsUnbounded(cone, miss, support)) {
    ray->status = HJ_RAY_BLOCKED;
  } else if (!(support > ray->value)) {
    for (int a = 0; a < dim; a++) ray->aim[a] -= ray->last_step[a] /= 2;
  } else if (!FormSteering(cone, &ray->start, hessian, ray->steering)) {
    ray->status = HJ_RAY_LOST;
  } else {
    const double pace = support / HjInner(dim, ray->start.p, ray->start.velocity);
    for (int a = 0; a < dim; a++) miss[a] -= pace * ray->start.velocity[a];
    for (int a = 0; a < dim; a++) {
      ray->last_step[a] = HjInner(dim, ray->steering[a], miss);
      ray->aim[a] = support * ray->start.p[a] + ray->last_step[a];
      ray->slowness[a] = sqrt(ray->steering[a][a]);
    }
    ray->value = support;
    if (HjInner(dim, ray->last_step, miss) < 1e-4 * support * support) ray->status = HJ_RAY_FOUND;
  }
}

// A little beside the rays' momenta: in hypot(p_x, p_y, p_z) the inner hypot has a tip, where it gives no curvature.
static void GetHessians(const HjCone *cone, int count, HjRay *const rays[], HjSquare hessians[]) {
  HjFront fronts[HJ_RAYS], *pointers[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    fronts[i] = rays[i]->start;
    pointers[i] = &fronts[i];
    for (int a = 0; a < cone->site->dim; a++) fronts[i].p[a] += 1e-9 * (1 + a) * cone->widths[a];
  }
  HjMediumGetHessians(cone->site->medium, count, pointers, hessians);
}

// Give up to HJ_RAYS rays the aims that would meet their targets in a uniform medium.
static void Aim(const HjCone *cone, int count, HjRay rays[]) {
  enum { MAX_ITERATIONS = 60 };
  const int dim = cone->site->dim;
  HjRay *open[HJ_RAYS];
  HjSquare hessians[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    HjRay *ray = open[i] = &rays[i];
    HjTuple scaled;
    GetDisplacement(cone, ray, scaled);
    for (int a = 0; a < dim; a++) scaled[a] *= cone->widths[a];
    const double length = sqrt(HjInner(dim, scaled, scaled));
    for (int a = 0; a < dim; a++) ray->aim[a] = scaled[a] * cone->widths[a] / length;
    memcpy(ray->slowness, cone->widths, sizeof ray->slowness);
    ray->start = cone->apex;
    ray->value = 0;
    ray->status = HJ_RAY_OPEN;
  }
  for (int iteration = 0; iteration < MAX_ITERATIONS && count > 0; iteration++) {
    Launch((void *)cone, count, open);
    GetHessians(cone, count, open, hessians);
    int num_open = 0;
    for (int i = 0; i < count; i++) {
      ImproveAim(cone, hessians[i], open[i]);
      if (open[i]->status == HJ_RAY_OPEN) open[num_open++] = open[i];
    }
    count = num_open;
  }
  for (int i = 0; i < count; i++) open[i]->status = HJ_RAY_LOST;
}

PetscErrorCode HjConeFindDrift(const HjCone *cone, size_t count, const HjRay rays[], double *drift) {
  PetscFunctionBeginUser;
  *drift = 0;
  for (const HjRay *ray = rays; ray < rays + count; ray++)
    if (!HjConeExcuses(cone, ray)) *drift = ray->status == HJ_RAY_FOUND ? PetscMax(*drift, ray->drift) : INFINITY;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, drift, 1, MPI_DOUBLE, MPI_MAX, cone->site->grid->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Shots of one step bring the aims most of the way, for a small part of the cost. A ray that they lose starts over.
static PetscErrorCode AimByLongSteps(const HjCone *cone, int count, HjRay rays[]) {
  PetscFunctionBeginUser;
  const HjShooting shooting = {Launch, (void *)cone, .num_steps = 1, .tolerance = 1e-4, .is_pilot = true};
  PetscCall(HjRaysShoot(cone->site, &shooting, (size_t)count, rays));
  for (int i = 0; i < count; i++)
    if (rays[i].status == HJ_RAY_LOST) Aim(cone, 1, &rays[i]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Every feature of the medium that the grid sees shows in the drift of the rays that end in it. So all rays take the
// steps that any needs.
PetscErrorCode HjConeShoot(const HjCone *cone, double reach, HjShooting *shooting, size_t count, HjRay rays[]) {
  PetscFunctionBeginUser;
  enum { MAX_STEPS = 32 };
  const int most = (int)fmin(ceil(reach), MAX_STEPS);
  shooting->launch = Launch;
  shooting->context = (void *)cone;
  for (size_t first = 0; first < count; first += HJ_RAYS) {
    const int size = (int)PetscMin(count - first, (size_t)HJ_RAYS);
    Aim(cone, size, rays + first);
    if (cone->is_full && shooting->num_steps > 2) PetscCall(AimByLongSteps(cone, size, rays + first));
  }
  for (double drift = 0, last_drift = INFINITY;; last_drift = drift) {
    PetscCall(HjRaysShoot(cone->site, shooting, count, rays));
    PetscCall(HjConeFindDrift(cone, count, rays, &drift));
    if (drift <= shooting->tolerance) break;
    // What more steps do not mend comes from interpolated data.
    if (drift < HJ_SMOOTH_DRIFT && drift > last_drift / 4) shooting->tolerance = 2 * drift;
    const bool is_hopeless = shooting->is_pilot && isinf(drift) && shooting->num_steps > 2;
    if (drift <= shooting->tolerance || shooting->num_steps >= most || is_hopeless) break;
    shooting->num_steps = PetscMin(2 * shooting->num_steps, most);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Shrink an ellipsoid, centre + axes * (unit ball), to the least that holds its half away from `normal`.
static void CutEllipsoid(int dim, const HjTuple normal, HjTuple centre, HjSquare axes) {
  HjTuple unit = {0};
  for (int a = 0; a < dim; a++)
    for (int b = 0; b < dim; b++) unit[b] += normal[a] * axes[a][b];
  const double length = sqrt(HjInner(dim, unit, unit));
  if (!(length > 0)) return;
  const double across = dim > 1 ? dim / sqrt(dim * dim - 1) : 1, along = dim / (dim + 1.0);
  for (int a = 0; a < dim; a++) {
    const double reach = HjInner(dim, axes[a], unit) / length;
    centre[a] -= reach / (dim + 1);
    for (int b = 0; b < dim; b++) axes[a][b] = across * axes[a][b] + (along - across) * reach * unit[b] / length;
  }
}

// The ellipsoid method. It starts from one so large that only an unbounded set reaches its outer parts.
void HjConeEvaluate(const HjCone *cone, int count, HjRay rays[]) {
  const double size = 1e7; // In widths.
  const int dim = cone->site->dim;
  HjFront *fronts[HJ_RAYS];
  HjTuple backward[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    rays[i].start = cone->apex;
    rays[i].value = 0;
    fronts[i] = &rays[i].start;
    memset(rays[i].steering, 0, sizeof rays[i].steering);
    for (int a = 0; a < dim; a++) {
      rays[i].steering[a][a] = size * cone->widths[a];
      backward[i][a] = cone->apex.q[a] - rays[i].target[a];
    }
  }
  for (int iteration = 0; iteration < 60 * dim * (dim + 1) && count > 0; iteration++) {
    HjMediumEvaluate(cone->site->medium, count, fronts);
    for (int i = 0; i < count; i++) {
      const bool is_inside = fronts[i]->residual <= 0;
      if (is_inside) rays[i].value = fmax(rays[i].value, -HjInner(dim, fronts[i]->p, backward[i]));
      const double *outward = isfinite(fronts[i]->residual) ? fronts[i]->velocity : fronts[i]->p;
      CutEllipsoid(dim, is_inside ? backward[i] : outward, fronts[i]->p, rays[i].steering);
    }
  }
  for (int i = 0; i < count; i++)
    rays[i].value = IsUnbounded(cone, backward[i], rays[i].value) ? INFINITY : cone->apex.action + rays[i].value;
}

// Returns false if H does not rise along some axis, so that no path moves along that.
static bool FindWidths(HjCone *cone) {
  const int dim = cone->site->dim;
  HjFront fronts[2 * HJ_MAX_COORDINATES];
  HjPencil pencils[2 * HJ_MAX_COORDINATES];
  for (int i = 0; i < 2 * dim; i++) {
    fronts[i] = cone->apex;
    pencils[i] = (HjPencil){.front = &fronts[i], .length = 1};
    pencils[i].direction[i / 2] = i % 2 ? 1 : -1;
  }
  HjMediumFindMomenta(cone->site->medium, 2 * dim, pencils);
  bool are_finite = true;
  for (int a = 0; a < dim; a++) {
    cone->widths[a] = fmin(pencils[a + a].length, pencils[a + a + 1].length);
    are_finite &= isfinite(cone->widths[a]);
  }
  return are_finite;
}

// Whether dH/dp rises from each momentum of a sample to a nearby one, at places around the source.
static bool IsConvex(const HjCone *cone, double radius) {
  const HjSite *site = cone->site;
  const int dim = site->dim;
  HjFront fronts[2][HJ_RAYS], *pointers[2][HJ_RAYS];
  for (int k = 0; k < 2; k++) {
    for (int i = 0; i < HJ_RAYS; i++) {
      pointers[k][i] = &fronts[k][i];
      fronts[k][i] = cone->apex;
      for (int a = 0; a < dim; a++) {
        const HjCoordinate *axis = &site->problem->coordinates[a];
        const double q = HjCoordinateWrap(axis, cone->apex.q[a] + radius * site->spacing[a] * Scatter(i, a));
        fronts[k][i].q[a] = fmin(fmax(q, axis->lower), axis->upper);
        fronts[k][i].p[a] = cone->widths[a] * (1.5 * Scatter(i, dim + a) + 0.3 * k * Scatter(i, 2 * dim + a));
      }
    }
    HjMediumEvaluate(site->medium, HJ_RAYS, pointers[k]);
  }
  for (int i = 0; i < HJ_RAYS; i++) {
    double rise = 0;
    for (int a = 0; a < dim; a++) {
      const double step = fronts[1][i].p[a] - fronts[0][i].p[a];
      rise +=
          step * (fronts[1][i].velocity[a] - fronts[0][i].velocity[a]) + 1e-9 * fabs(step * fronts[0][i].velocity[a]);
    }
    if (rise < 0) return false;
  }
  return true;
}

static double GetRisePerCell(const HjSite *site, const HjTuple p) {
  double square = 0;
  for (int a = 0; a < site->dim; a++) square += PetscSqr(p[a] * site->spacing[a]);
  return sqrt(square);
}

// Whether the velocities of a sample of momenta span all axes. The least momentum is the cost of the cheapest step.
static bool Spans(const HjCone *cone, double *cheapest) {
  const int dim = cone->site->dim;
  HjFront fronts[HJ_RAYS];
  HjPencil pencils[HJ_RAYS];
  for (int i = 0; i < HJ_RAYS; i++) {
    fronts[i] = cone->apex;
    pencils[i] = (HjPencil){.front = &fronts[i], .length = 1};
    for (int a = 0; a < dim; a++) pencils[i].direction[a] = cone->widths[a] * Scatter(i, a);
  }
  HjMediumFindMomenta(cone->site->medium, HJ_RAYS, pencils);
  HjSquare products = {0};
  for (int i = 0; i < HJ_RAYS; i++) *cheapest = fmin(*cheapest, GetRisePerCell(cone->site, fronts[i].p));
  for (int i = 0; i < HJ_RAYS; i++)
    for (int a = 0; a < dim && isfinite(pencils[i].length); a++)
      for (int b = 0; b < dim; b++) products[a][b] += fronts[i].velocity[a] * fronts[i].velocity[b];
  return Invert(dim, products);
}

// Aim along the axes, since a cone that holds both directions of each holds all, and in scattered directions.
static void TryDirections(HjCone *cone, double cheapest) {
  enum { COUNT = 48 };
  const int dim = cone->site->dim;
  HjRay rays[COUNT] = {0};
  for (int i = 0; i < COUNT; i++)
    for (int a = 0; a < dim; a++) {
      const double step = i < 2 * dim ? (i == 2 * a) - (i == 2 * a + 1) : Scatter(i, a);
      rays[i].target[a] = cone->apex.q[a] + step * cone->site->spacing[a];
    }
  Aim(cone, COUNT, rays);
  int counts[HJ_RAY_BLOCKED + 1] = {0};
  for (int i = 0; i < COUNT; i++) counts[rays[i].status]++;
  cone->is_full = counts[HJ_RAY_BLOCKED] == 0;
  for (int i = 0; i < COUNT && cone->is_full; i++)
    cone->elongation = fmax(cone->elongation, GetRisePerCell(cone->site, rays[i].start.p) / cheapest);
  cone->has_corners = counts[HJ_RAY_LOST] > counts[HJ_RAY_FOUND];
}

HjCone HjConeCreate(const HjSite *site, const HjFront *apex, double radius) {
  HjCone cone = {.site = site, .apex = *apex};
  HjMediumEvaluate(site->medium, 1, (HjFront *[]){&cone.apex});
  if (!(cone.apex.residual < 0)) return cone;
  double cheapest = INFINITY;
  cone.is_flat = !FindWidths(&cone) || !Spans(&cone, &cheapest);
  cone.is_regular = !cone.is_flat && IsConvex(&cone, radius);
  if (cone.is_regular) TryDirections(&cone, cheapest);
  return cone;
}
