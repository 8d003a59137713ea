#include "solvers/sources/rays.h"

enum { MAX_SHOTS = 16, NUM_CHORDS = 8 };

#define WILD_DRIFT 0.02  // Aiming a ray that is so wrong is of no use.
#define PILOT_SHARE 1e-3 // Of the tolerance.
#define FACE_SLACK 1e-3  // In cells. A ray along a face may seem to leave the box by this much.

// As a share of the gain. A speed such as 1 + r has its slope only beside the source.
#define HEAD_START 1e-11

// Broyden's second method.
static void UpdateSteering(int dim, const HjTuple miss, HjRay *ray) {
  HjTuple change, weighted;
  for (int a = 0; a < dim; a++) {
    change[a] = ray->last_miss[a] - miss[a];
    weighted[a] = change[a] * ray->slowness[a] * ray->slowness[a];
  }
  const double scale = 1 / HjInner(dim, change, weighted);
  for (int a = 0; a < dim; a++) {
    const double defect = scale * (ray->last_step[a] - HjInner(dim, ray->steering[a], change));
    for (int b = 0; b < dim; b++) ray->steering[a][b] += defect * weighted[b];
  }
}

static void Retreat(int dim, HjRay *ray) {
  if (isinf(ray->last_error)) ray->status = HJ_RAY_LOST;
  else
    for (int a = 0; a < dim; a++) ray->aim[a] -= ray->last_step[a] /= 2;
}

// The gradient carries the value from the end to the target, which leaves an error of second order in the miss.
static void Correct(const HjSite *site, double tolerance, HjRay *ray) {
  const int dim = site->dim;
  HjTuple miss;
  double error = 0, scale = ray->gain;
  bool is_near = true;
  for (int a = 0; a < dim; a++) {
    miss[a] = ray->target[a] - ray->end.q[a];
    is_near &= fabs(miss[a]) < site->spacing[a];
    error += fabs(miss[a]) * ray->slowness[a];
    scale = PetscMax(scale, 0.1 * site->spacing[a] * ray->slowness[a]);
  }
  ray->value = ray->end.action + HjInner(dim, ray->end.p, miss);
  ray->drift = fabs(ray->end.residual / HjInner(dim, ray->end.p, ray->end.velocity)) + fabs(ray->end.error) / scale;
  if (!(error < ray->last_error && ray->drift < WILD_DRIFT)) {
    Retreat(dim, ray);
    return;
  }
  if (is_near && error * error <= 2 * tolerance * scale * scale) {
    ray->status = HJ_RAY_FOUND;
    return;
  }
  if (isfinite(ray->last_error)) UpdateSteering(dim, miss, ray);
  ray->last_error = error;
  for (int a = 0; a < dim; a++) {
    ray->last_miss[a] = miss[a];
    ray->aim[a] += ray->last_step[a] = HjInner(dim, ray->steering[a], miss);
  }
}

// Returns the gain that remains.
static double SetOut(int dim, HjRay *ray) {
  const double gain = HEAD_START * ray->gain, time = gain / HjInner(dim, ray->start.p, ray->start.velocity);
  ray->end = ray->start;
  ray->end.action += gain;
  for (int a = 0; a < dim; a++) ray->end.q[a] += time * ray->start.velocity[a];
  return ray->gain - gain;
}

static PetscErrorCode Aim(const HjSite *site, const HjShooting *shooting, int count, HjRay *const rays[]) {
  PetscFunctionBeginUser;
  HjRay *open[HJ_RAYS];
  HjFront *ends[HJ_RAYS];
  double gains[HJ_RAYS];
  PetscCall(PetscArraycpy(open, rays, count));
  for (int shot = 0; shot < MAX_SHOTS && count > 0; shot++) {
    shooting->launch(shooting->context, count, open);
    for (int i = 0; i < count; i++) {
      ends[i] = &open[i]->end;
      gains[i] = SetOut(site->dim, open[i]);
    }
    PetscCall(HjMediumAdvance(site->medium, shooting->num_steps, count, gains, ends));
    int num_open = 0;
    for (int i = 0; i < count; i++) {
      Correct(site, shooting->tolerance * (shooting->is_pilot ? PILOT_SHARE : 1), open[i]);
      if (open[i]->status == HJ_RAY_OPEN) open[num_open++] = open[i];
    }
    count = num_open;
  }
  for (int i = 0; i < count; i++) open[i]->status = HJ_RAY_LOST;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A ray as the cubic with its ends and its directions there: the chord, and how far the tangents differ from that.
typedef struct {
  HjTuple start, chord, bends[2];
} Curve;

static Curve FitCurve(int dim, const HjRay *ray) {
  Curve curve;
  const HjFront *fronts[] = {&ray->start, &ray->end};
  for (int end = 0; end < 2; end++) {
    const double pace = ray->gain / HjInner(dim, fronts[end]->p, fronts[end]->velocity);
    for (int a = 0; a < dim; a++) {
      const double bend = pace * fronts[end]->velocity[a] - (ray->end.q[a] - ray->start.q[a]);
      curve.bends[end][a] = isfinite(bend) ? bend : 0;
      curve.start[a] = ray->start.q[a];
      curve.chord[a] = ray->target[a] - ray->start.q[a];
    }
  }
  return curve;
}

// Returns whether the point is in the box.
static bool Follow(const HjSite *site, const Curve *curve, double share, HjTuple point) {
  bool is_inside = true;
  for (int a = 0; a < site->dim; a++) {
    const HjCoordinate *axis = &site->problem->coordinates[a];
    const double bend = (1 - share) * curve->bends[0][a] - share * curve->bends[1][a];
    const double slack = FACE_SLACK * site->spacing[a];
    point[a] = curve->start[a] + share * (curve->chord[a] + (1 - share) * bend);
    is_inside &= axis->is_periodic || (point[a] >= axis->lower - slack && point[a] <= axis->upper + slack);
  }
  return is_inside;
}

void HjRaysBlock(const HjSite *site, int count, HjRay *const rays[]) {
  Curve curves[HJ_RAYS];
  HjChord chords[HJ_RAYS];
  for (int i = 0; i < count; i++) {
    curves[i] = FitCurve(site->dim, rays[i]);
    chords[i].is_cut = !Follow(site, &curves[i], 1e-6, chords[i].ends[0]); // A source may lie on an obstacle's surface.
  }
  for (int k = 1; k <= NUM_CHORDS; k++) {
    for (int i = 0; i < count; i++)
      chords[i].is_cut |= !Follow(site, &curves[i], (double)k / NUM_CHORDS, chords[i].ends[k % 2]);
    HjSiteCut(site, count, chords);
  }
  for (int i = 0; i < count; i++)
    if (chords[i].is_cut) rays[i]->status = HJ_RAY_BLOCKED;
}

PetscErrorCode HjRaysShoot(const HjSite *site, const HjShooting *shooting, size_t count, HjRay rays[]) {
  PetscFunctionBeginUser;
  for (size_t next = 0; next < count;) {
    HjRay *batch[HJ_RAYS];
    int size = 0;
    for (; next < count && size < HJ_RAYS; next++) {
      if (rays[next].status == HJ_RAY_BLOCKED) continue;
      rays[next].status = HJ_RAY_OPEN;
      rays[next].last_error = INFINITY;
      batch[size++] = &rays[next];
    }
    PetscCall(Aim(site, shooting, size, batch));
    if (!shooting->is_pilot) HjRaysBlock(site, size, batch);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
