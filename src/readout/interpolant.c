#include "readout/interpolant.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "io/text.h"
#include "readout/block.h"
#include "result/pages.h"

// How far from a face or a snapshot, as a share of the axis, a point still counts as on it: ten digits suffice.
#define TOLERANCE 1e-9

#define CONE_REACH 12 // In cells. Further out, a polynomial misses a cone by a millionth of its rise over a cell.

typedef struct {
  double place[HJ_MAX_AXES]; // In nodes.
  HjSourceCone shape;
} Cone;

struct HjInterpolant_ {
  HjReader reader;
  const HjLayout *layout;
  int width;
  bool has_snapshots, may_have_kinks;
  size_t strides[HJ_MAX_AXES], num_pages;
  double **pages; // Shape [num_fields][num_pages]; NULL until read.
  int num_cones;
  Cone *cones;
  HjTimeError worst;

  double point[HJ_MAX_AXES], place[HJ_MAX_AXES]; // The latter in nodes.
  const Cone *cone;                              // The nearest within reach, or NULL.
  bool is_at_cone;

  // The nodes around the point. Summed over the axes, the offsets give a node's place in a field.
  HjBlockAxis block[HJ_MAX_AXES];
  size_t offsets[HJ_MAX_AXES][HJ_MAX_STENCIL_WIDTH];
  int slopes_weighed; // The axes that `block` has slopes for, as bits; -1 until it is made for this point.
  double *work;
};

// One field, while a value of it is computed.
typedef struct {
  HjInterpolant interpolant;
  int index;
  char *message;
} Field;

PetscErrorCode HjInterpolantCreate(HjReader reader, const HjLayout *layout, bool may_have_kinks,
                                   HjInterpolant *interpolant) {
  PetscFunctionBeginUser;
  PetscCall(PetscNew(interpolant));
  HjInterpolant self = *interpolant;
  const HjOrigin *origin = HjReaderGetOrigin(reader);
  self->reader = reader;
  self->layout = layout;
  self->width =
      may_have_kinks && origin->order > 1 ? HJ_FULL_WIDTH : origin->order + 1; // Four nodes would hide a kink.
  self->may_have_kinks = may_have_kinks && origin->order > 1;
  self->has_snapshots = layout->has_time && !origin->is_spacetime;
  const HjBox whole = HjLayoutGetBox(layout);
  size_t block_size = 1;
  for (int d = 0; d < layout->dim; d++) {
    self->strides[d] = HjBoxGetInnerSize(layout->dim, &whole, d);
    self->block[d].is_stretched = HjAxisIsStretched(&layout->axes[d]);
    self->block[d].least_kink = HjGetLeastKink(&layout->axes[d], HjReaderGetExtremes(reader, layout->field_names[0]));
    self->block[d].per_spacing = 1 / HjAxisGetSpacing(&layout->axes[d]);
    block_size *= d == 0 && self->has_snapshots ? HJ_TIME_WIDTH : self->width;
  }
  PetscCall(PetscMalloc1(HjBlockCountWork(layout->dim, block_size), &self->work));
  self->num_pages = HjCountPages(HjLayoutCountNodes(layout));
  PetscCall(PetscCalloc1(layout->num_fields * self->num_pages, &self->pages));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInterpolantDestroy(HjInterpolant *interpolant) {
  PetscFunctionBeginUser;
  HjInterpolant self = *interpolant;
  if (!self) PetscFunctionReturn(PETSC_SUCCESS);
  for (size_t i = 0; self->pages && i < self->layout->num_fields * self->num_pages; i++) free(self->pages[i]);
  PetscCall(PetscFree(self->pages));
  PetscCall(PetscFree(self->work));
  free(self->cones);
  PetscCall(PetscFree(*interpolant));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInterpolantAddCone(HjInterpolant interpolant, HjSourceCone shape) {
  PetscFunctionBeginUser;
  if (!interpolant->may_have_kinks) PetscFunctionReturn(PETSC_SUCCESS); // A line through two nodes gains nothing.
  Cone *cones = realloc(interpolant->cones, (interpolant->num_cones + 1) * sizeof *cones);
  PetscCheck(cones, PETSC_COMM_SELF, PETSC_ERR_MEM, "no memory for the point sources");
  interpolant->cones = cones;
  Cone *cone = &cones[interpolant->num_cones++];
  for (int d = 0; d < interpolant->layout->dim; d++)
    cone->place[d] = HjAxisLocate(&interpolant->layout->axes[d], shape.point[d]);
  cone->shape = shape;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool IsAt(const HjAxis *axis, double place, double x) {
  return fabs(x - place) <= TOLERANCE * fabs(axis->upper - axis->lower) + 4 * DBL_EPSILON * fabs(place);
}

static bool MoveOntoAxis(const HjAxis *axis, double *x) {
  const double low = PetscMin(axis->lower, axis->upper), high = PetscMax(axis->lower, axis->upper), length = high - low;
  if (*x >= low && *x < high) return true;
  if (axis->is_periodic) {
    const double rest = fmod(*x - low, length);
    *x = low + (rest < 0 ? rest + length : rest);
    return isfinite(rest);
  }
  const double nearest = *x < low ? low : high;
  if (!IsAt(axis, nearest, *x)) return false;
  *x = nearest;
  return true;
}

// A point that misses a node by round-off is put on it.
static double Locate(HjInterpolant self, int d, double *x) {
  const HjAxis *axis = &self->layout->axes[d];
  const double place = HjAxisLocate(axis, *x);
  const int node = (int)(place + 0.5);
  if (d > 0 || !self->has_snapshots) return fabs(place - node) <= 8 * DBL_EPSILON * axis->num_nodes ? node : place;
  const double stored = HjAxisGetCoordinate(axis, node);
  if (!IsAt(axis, stored, *x)) return place;
  *x = stored;
  return node;
}

static void FindCone(HjInterpolant self) {
  double least = CONE_REACH * CONE_REACH;
  self->cone = NULL;
  for (const Cone *cone = self->cones; cone < self->cones + self->num_cones; cone++) {
    double squared = 0;
    for (int d = 0; d < self->layout->dim; d++) {
      const HjAxis *axis = &self->layout->axes[d];
      const double cells = fabs(self->place[d] - cone->place[d]);
      squared += PetscSqr(axis->is_periodic ? PetscMin(cells, axis->num_nodes - cells) : cells);
    }
    if (squared >= least) continue;
    least = squared;
    self->cone = cone;
  }
  self->is_at_cone = least < PetscSqr(TOLERANCE);
}

bool HjInterpolantMoveTo(HjInterpolant interpolant, double point[]) {
  for (int d = 0; d < interpolant->layout->dim; d++) {
    if (!MoveOntoAxis(&interpolant->layout->axes[d], &point[d])) return false;
    interpolant->place[d] = Locate(interpolant, d, &point[d]);
    interpolant->point[d] = point[d];
  }
  interpolant->slopes_weighed = -1;
  if (interpolant->num_cones) FindCone(interpolant);
  return true;
}

// The nearest nodes. The value at a node takes that alone, so that it is exact and nothing else is read.
static void ChooseNodes(HjInterpolant self, int d, bool has_slope) {
  const HjAxis *axis = &self->layout->axes[d];
  const double place = self->place[d];
  const int width = d == 0 && self->has_snapshots ? HJ_TIME_WIDTH : self->width;
  const int count = !has_slope && place == (int)place ? 1 : PetscMin(width, axis->num_nodes);
  int first = (int)(place + 0.5 * count + 1) - count;
  if (!axis->is_periodic) first = PetscClipInterval(first, 0, axis->num_nodes - count);
  const bool wraps = first < 0 || first + count > axis->num_nodes;
  for (int i = 0; i < count; i++)
    self->offsets[d][i] = self->strides[d] * (wraps ? HjAxisWrap(axis, first + i) : first + i);

  HjBlockAxis *side = &self->block[d];
  side->count = count;
  side->place = place - first;
  side->has_slope = has_slope;
  side->x = self->point[d];
  for (int i = 0; i < count && side->is_stretched; i++) side->nodes[i] = HjAxisGetCoordinate(axis, first + i);
  HjBlockAxisWeigh(side);
}

static void ChooseBlock(HjInterpolant self, int slope_axes) {
  for (int d = 0; d < self->layout->dim; d++)
    if (self->slopes_weighed < 0 || (self->slopes_weighed ^ slope_axes) >> d & 1)
      ChooseNodes(self, d, slope_axes >> d & 1);
  self->slopes_weighed = slope_axes;
}

static double *ReadPage(const Field *field, size_t page) {
  if (field->message[0]) return NULL;
  double *values = malloc(HJ_PAGE_SIZE * sizeof *values);
  if (!values)
    HjFail(field->message, "the part of the result around the points does not fit in memory; use fewer at a time");
  else if (HjReaderGetPage(field->interpolant->reader, field->interpolant->layout, field->index, page, values,
                           field->message))
    return values;
  free(values);
  return NULL;
}

static inline double **FindPage(const Field *field, size_t offset) {
  return &field->interpolant->pages[field->index * field->interpolant->num_pages + offset / HJ_PAGE_SIZE];
}

static inline double GetNode(const Field *field, size_t offset) {
  double **page = FindPage(field, offset);
  if (!*page) *page = ReadPage(field, offset / HJ_PAGE_SIZE);
  return *page ? (*page)[offset % HJ_PAGE_SIZE] : NAN;
}

// Copy rows along the last axis, and return the end of the copy. Most lie within one page.
static double *GatherRows(const Field *field, int num_rows, const size_t starts[], size_t origin, double *next) {
  HjInterpolant self = field->interpolant;
  const size_t *offsets = self->offsets[self->layout->dim - 1];
  const int count = self->block[self->layout->dim - 1].count;
  // A row that wraps around a periodic axis has its lowest and highest offsets in the middle.
  const bool wraps = offsets[0] > offsets[count - 1];
  const size_t low = wraps ? 0 : offsets[0], span = wraps ? self->layout->axes[self->layout->dim - 1].num_nodes : count;
  double *const *pages = FindPage(field, 0);
  for (int row = 0; row < num_rows; row++, next += count) {
    const size_t first = origin + starts[row] + low, within = first % HJ_PAGE_SIZE;
    const double *page = pages[first / HJ_PAGE_SIZE];
    if (!page || within + span > HJ_PAGE_SIZE || count != HJ_FULL_WIDTH)
      for (int k = 0; k < count; k++) next[k] = GetNode(field, origin + starts[row] + offsets[k]);
    else if (wraps)
      for (int k = 0; k < HJ_FULL_WIDTH; k++) next[k] = page[within + offsets[k]];
    else memcpy(next, &page[within], HJ_FULL_WIDTH * sizeof *next);
  }
  return next;
}

// The same for the block's axes from `d` on.
static double *Gather(const Field *field, int d, size_t origin, double *next) {
  HjInterpolant self = field->interpolant;
  if (self->layout->dim == 1) return GatherRows(field, 1, (size_t[]){0}, origin, next);
  if (d == self->layout->dim - 2) return GatherRows(field, self->block[d].count, self->offsets[d], origin, next);
  for (int i = 0; i < self->block[d].count; i++) next = Gather(field, d + 1, origin + self->offsets[d][i], next);
  return next;
}

// Take the cone's plane off the block's `size` values. Returns its height at the point.
static double RemoveTilt(HjInterpolant self, size_t size) {
  const HjSourceCone *cone = &self->cone->shape;
  double height = cone->value;
  size_t inner = size;
  for (int d = 0; d < self->layout->dim; d++) {
    const HjAxis *axis = &self->layout->axes[d];
    const HjBlockAxis *side = &self->block[d];
    const double way = self->point[d] - cone->point[d];
    height += cone->tilt[d] * (axis->is_periodic ? remainder(way, axis->upper - axis->lower) : way);
    inner /= side->count;
    for (size_t i = 0; i < size && cone->tilt[d] != 0; i++) {
      const int k = (int)(i / inner % side->count);
      self->work[i] -=
          cone->tilt[d] * (side->is_stretched ? side->nodes[k] - side->x : (k - side->place) / side->per_spacing);
    }
  }
  return height;
}

// Returns NaN if the square would lose the sign of a value, as where a path from elsewhere arrives earlier.
static double InterpolateCone(const Field *field, double slopes[]) {
  HjInterpolant self = field->interpolant;
  const size_t size = Gather(field, 0, 0, self->work) - self->work;
  const double height = RemoveTilt(self, size);
  HjExtremes extremes = HJ_NO_EXTREMES;
  HjExtremesInclude(&extremes, size, self->work);
  const double unit = extremes.greatest - height; // Squares over this have kinks of the size of those of S.
  if (!(unit > 0) || extremes.least < height - 1e-12 * (fabs(height) + unit)) return NAN;
  for (size_t i = 0; i < size; i++) self->work[i] = PetscSqr(self->work[i] - height) / unit;
  const double rise = sqrt(unit * fmax(HjBlockReduce(self->layout->dim, self->block, true, self->work, slopes), 0));
  for (int d = 0; d < self->layout->dim; d++)
    if (self->block[d].has_slope)
      slopes[d] = self->cone->shape.tilt[d] + (rise > 0 ? unit * slopes[d] / (2 * rise) : 0);
  return height + rise;
}

// A source has its own value, unless the nodes around it show that a path from elsewhere arrives earlier.
static double GetTip(HjInterpolant self, size_t size, double interpolated) {
  HjExtremes extremes = HJ_NO_EXTREMES;
  HjExtremesInclude(&extremes, size, self->work);
  const double own = self->cone->shape.value;
  return extremes.least < own && interpolated < own ? interpolated : own;
}

double HjInterpolantGetValueAndSlopes(HjInterpolant interpolant, int field, int axes, double slopes[], char message[]) {
  HjInterpolant self = interpolant;
  ChooseBlock(self, axes);
  const Field source = {self, field, message};
  double value = self->cone && !self->is_at_cone ? InterpolateCone(&source, slopes) : NAN;
  if (!isnan(value)) return value;
  const size_t size = Gather(&source, 0, 0, self->work) - self->work;
  value = HjBlockReduce(self->layout->dim, self->block, self->may_have_kinks, self->work, slopes);
  if (!isfinite(value) && !self->may_have_kinks)
    value = HjBlockReduce(self->layout->dim, self->block, true, self->work, slopes);
  return self->is_at_cone ? GetTip(self, size, value) : value;
}

double HjInterpolantGetValue(HjInterpolant interpolant, int field, char message[]) {
  double unused[HJ_MAX_AXES];
  return HjInterpolantGetValueAndSlopes(interpolant, field, 0, unused, message);
}

double HjInterpolantGetNodeValue(HjInterpolant interpolant, int field, const int node[], char message[]) {
  const Field source = {interpolant, field, message};
  const int has_time = interpolant->layout->has_time;
  size_t offset = 0;
  for (int d = has_time; d < interpolant->layout->dim; d++) offset += interpolant->strides[d] * node[d - has_time];
  if (!has_time) return GetNode(&source, offset);
  if (interpolant->slopes_weighed < 0) ChooseBlock(interpolant, 0);
  double sum = 0;
  for (int i = 0; i < interpolant->block->count; i++)
    sum += interpolant->block->weights[i] * GetNode(&source, offset + interpolant->offsets[0][i]);
  return sum;
}

bool HjInterpolantHasSnapshots(HjInterpolant interpolant) { return interpolant->has_snapshots; }

// What the farthest snapshot changes in any field.
static double EstimateTimeError(HjInterpolant self, char message[]) {
  ChooseBlock(self, 0);
  HjBlockAxis *times = self->block, nearer = *times;
  const int skipped = 2 * times->place >= times->count - 1;
  nearer.count--;
  nearer.place -= skipped;
  HjBlockAxisWeigh(&nearer);
  for (int i = 0; i < nearer.count; i++) times->weights[skipped + i] -= nearer.weights[i];
  double error = 0, unused[HJ_MAX_AXES];
  for (int f = 0; f < self->layout->num_fields; f++) {
    Gather(&(Field){self, f, message}, 0, 0, self->work);
    error = fmax(error, fabs(HjBlockReduce(self->layout->dim, self->block, false, self->work, unused)));
  }
  HjBlockAxisWeigh(times);
  return error;
}

bool HjInterpolantNoteTimeError(HjInterpolant interpolant, char message[]) {
  if (!interpolant->has_snapshots || interpolant->place[0] == (int)interpolant->place[0]) return false;
  const double error = EstimateTimeError(interpolant, message);
  if (interpolant->worst.is_found && error <= interpolant->worst.error) return false;
  interpolant->worst = (HjTimeError){.is_found = true, .time = interpolant->point[0], .error = error};
  return true;
}

HjTimeError HjInterpolantGetTimeError(HjInterpolant interpolant) { return interpolant->worst; }
