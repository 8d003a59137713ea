#include "analysis/interpolant.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "io/checksum.h"
#include "io/text.h"

// How far from a face or a snapshot, as a share of the axis, a point still counts as on it: ten digits suffice.
#define TOLERANCE 1e-9

// The nodes that take part along one axis.
typedef struct {
  HjStencil stencil;
  size_t offsets[HJ_MAX_STENCIL_WIDTH]; // Summed over the axes, they give a node's place in a field.
} Line;

struct HjInterpolant_ {
  HjReader reader;
  const HjLayout *layout;
  int width;
  bool has_snapshots;
  double size;
  size_t num_pages;
  double **pages; // Shape [num_fields][num_pages]; NULL until read.
  double point[HJ_MAX_AXES];
  Line lines[HJ_MAX_AXES];
};

PetscErrorCode HjInterpolantCreate(HjReader reader, const HjLayout *layout, HjInterpolant *interpolant) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(interpolant));
  HjInterpolant self = *interpolant;
  self->reader = reader;
  self->layout = layout;
  self->width = HjReaderGetOrigin(reader)->order + 1;
  self->has_snapshots = layout->has_time && !HjReaderGetOrigin(reader)->is_spacetime;
  self->num_pages = HjCountPages(HjLayoutCountNodes(layout));
  PetscCall(PetscCalloc1(layout->num_fields * self->num_pages, &self->pages));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInterpolantDestroy(HjInterpolant *interpolant) {
  PetscFunctionBeginUser;
  HjInterpolant self = *interpolant;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t i = 0; i < self->layout->num_fields * self->num_pages; i++) free(self->pages[i]);
  PetscCall(PetscFree(self->pages));
  PetscCall(PetscFree(*interpolant));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsAt(const HjAxis *axis, double place, double x) {
  return fabs(x - place) <= TOLERANCE * fabs(axis->upper - axis->lower) + 4 * DBL_EPSILON * fabs(place);
}

static bool MoveOntoAxis(const HjAxis *axis, double *x) {
  const double low = fmin(axis->lower, axis->upper), high = fmax(axis->lower, axis->upper), length = high - low;
  if (*x >= low && *x < high) return true;
  if (axis->is_periodic) {
    const double rest = fmod(*x - low, length);
    *x = low + (rest < 0 ? rest + length : rest);
    return true;
  }
  const double nearest = *x < low ? low : high;
  if (!IsAt(axis, nearest, *x)) return false;
  *x = nearest;
  return true;
}

static HjStencil GetSnapshotStencil(const HjAxis *times, double *t) {
  const int nearest = (int)lround((*t - times->lower) / HjAxisGetSpacing(times));
  const double stored = HjAxisGetCoordinate(times, nearest);
  if (!IsAt(times, stored, *t)) return HjAxisGetValueStencil(times, *t, HJ_TIME_WIDTH);
  *t = stored;
  return (HjStencil){.first = nearest, .width = 1, .weights = {1}};
}

bool HjInterpolantMoveTo(HjInterpolant interpolant, double point[]) {
  size_t stride = 1;
  for (int d = interpolant->layout->dim - 1; d >= 0; d--) {
    const HjAxis *axis = &interpolant->layout->axes[d];
    if (!MoveOntoAxis(axis, &point[d])) return false;
    Line *line = &interpolant->lines[d];
    line->stencil = d == 0 && interpolant->has_snapshots ? GetSnapshotStencil(axis, &point[d])
                                                         : HjAxisGetValueStencil(axis, point[d], interpolant->width);
    interpolant->point[d] = point[d];
    for (int i = 0; i < line->stencil.width; i++) {
      const int node = line->stencil.first + i;
      line->offsets[i] = stride * (axis->is_periodic ? HjAxisWrap(axis, node) : node);
    }
    stride *= axis->num_nodes;
  }
  return true;
}

static void NoteSize(HjInterpolant self, size_t page, const double values[]) {
  const size_t count = PetscMin(HJ_PAGE_SIZE, HjLayoutCountNodes(self->layout) - page * HJ_PAGE_SIZE);
  for (size_t i = 0; i < count; i++) self->size = PetscMax(self->size, fabs(values[i]));
}

static double *ReadPage(HjInterpolant self, int field, size_t page, char message[]) {
  if (message[0]) return NULL;
  double *values = malloc(HJ_PAGE_SIZE * sizeof *values);
  if (!values) HjFail(message, "the part of the result around the points does not fit in memory; use fewer at a time");
  else if (HjReaderGetPage(self->reader, self->layout, field, page, values, message)) {
    NoteSize(self, page, values);
    return values;
  }
  free(values);
  return NULL;
}

static double SumLastAxis(HjInterpolant self, int field, size_t start, char message[]) {
  const Line *line = &self->lines[self->layout->dim - 1];
  double **pages = &self->pages[field * self->num_pages], sum = 0;
  for (int i = 0; i < line->stencil.width; i++) {
    const size_t offset = start + line->offsets[i], page = offset / HJ_PAGE_SIZE;
    if (!pages[page]) pages[page] = ReadPage(self, field, page, message);
    if (!pages[page]) return NAN;
    sum += line->stencil.weights[i] * pages[page][offset % HJ_PAGE_SIZE];
  }
  return sum;
}

// The weighted sum over the axes from `axis` on.
static double Sum(HjInterpolant self, int field, int axis, size_t start, char message[]) {
  if (axis == self->layout->dim - 1) return SumLastAxis(self, field, start, message);
  const Line *line = &self->lines[axis];
  double sum = 0;
  for (int i = 0; i < line->stencil.width; i++) {
    const double weight = line->stencil.weights[i];
    // At a stored time, this leaves the other times unread.
    if (weight != 0) sum += weight * Sum(self, field, axis + 1, start + line->offsets[i], message);
  }
  return sum;
}

double HjInterpolantGetValue(HjInterpolant interpolant, int field, char message[]) {
  return Sum(interpolant, field, 0, 0, message);
}

// The sum with other weights along one axis, for the same nodes.
static double SumWith(HjInterpolant self, int field, int axis, HjStencil other, char message[]) {
  HjStencil *stencil = &self->lines[axis].stencil;
  const HjStencil for_values = *stencil;
  *stencil = other;
  const double sum = Sum(self, field, 0, 0, message);
  *stencil = for_values;
  return sum;
}

double HjInterpolantGetSlope(HjInterpolant interpolant, int field, int axis, char message[]) {
  const HjStencil slope =
      HjAxisGetSlopeStencil(&interpolant->layout->axes[axis], interpolant->point[axis], interpolant->width);
  return SumWith(interpolant, field, axis, slope, message);
}

bool HjInterpolantIsBetweenSnapshots(HjInterpolant interpolant) {
  return interpolant->has_snapshots && interpolant->lines[0].stencil.width > 1;
}

double HjInterpolantEstimateTimeError(HjInterpolant interpolant, int field, char message[]) {
  HjStencil change = interpolant->lines[0].stencil;
  const HjStencil nearer =
      HjAxisGetValueStencil(&interpolant->layout->axes[0], interpolant->point[0], change.width - 1);
  for (int i = 0; i < nearer.width; i++) change.weights[nearer.first - change.first + i] -= nearer.weights[i];
  return fabs(SumWith(interpolant, field, 0, change, message));
}

double HjInterpolantGetSize(HjInterpolant interpolant) { return interpolant->size; }
