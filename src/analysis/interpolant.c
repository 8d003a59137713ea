#include "analysis/interpolant.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/rough.h"
#include "io/checksum.h"
#include "io/text.h"

// How far from a face or a snapshot, as a share of the axis, a point still counts as on it: ten digits suffice.
#define TOLERANCE 1e-9

#define FULL_WIDTH 6  // Of a stencil of the fifth order.
#define CONE_REACH 12 // In cells. Further out, a polynomial misses a cone by a millionth of its rise over a cell.

// The nodes that take part along one axis.
typedef struct {
  HjStencil stencil;
  int nearest;                          // Among them.
  size_t offsets[HJ_MAX_STENCIL_WIDTH]; // Summed over the axes, they give a node's place in a field.
} Line;

typedef struct {
  double place[HJ_MAX_AXES]; // In nodes.
  double value;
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

  double point[HJ_MAX_AXES];
  Line lines[HJ_MAX_AXES];
  const Cone *cone; // The nearest within reach, or NULL.
  bool is_at_cone;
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
  self->width = may_have_kinks && origin->order > 1 ? FULL_WIDTH : origin->order + 1; // Four nodes would hide a kink.
  self->may_have_kinks = may_have_kinks && origin->order > 1;
  self->has_snapshots = layout->has_time && !origin->is_spacetime;
  const HjBox whole = HjLayoutGetBox(layout);
  for (int d = 0; d < layout->dim; d++) self->strides[d] = HjBoxGetInnerSize(layout->dim, &whole, d);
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
  free(self->cones);
  PetscCall(PetscFree(*interpolant));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode HjInterpolantAddCone(HjInterpolant interpolant, const double point[], double value) {
  PetscFunctionBeginUser;
  if (!interpolant->may_have_kinks) PetscFunctionReturn(PETSC_SUCCESS); // A line through two nodes gains nothing.
  Cone *cones = realloc(interpolant->cones, (interpolant->num_cones + 1) * sizeof *cones);
  PetscCheck(cones, PETSC_COMM_SELF, PETSC_ERR_MEM, "no memory for the point sources");
  interpolant->cones = cones;
  Cone *cone = &cones[interpolant->num_cones++];
  for (int d = 0; d < interpolant->layout->dim; d++)
    cone->place[d] = HjAxisLocate(&interpolant->layout->axes[d], point[d]);
  cone->value = value;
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

static HjStencil GetNodeStencil(int node) { return (HjStencil){.first = node, .width = 1, .weights = {1}}; }

// A point at a node gets that node alone, so that its value is exact and nothing else is read.
static HjStencil GetValueStencil(HjInterpolant self, int d, double *x, double place) {
  const HjAxis *axis = &self->layout->axes[d];
  const int node = (int)(place + 0.5);
  if (d > 0 || !self->has_snapshots)
    return fabs(place - node) <= 8 * DBL_EPSILON * axis->num_nodes ? GetNodeStencil(node)
                                                                   : HjAxisGetValueStencil(axis, *x, self->width);
  const double stored = HjAxisGetCoordinate(axis, node);
  if (!IsAt(axis, stored, *x)) return HjAxisGetValueStencil(axis, *x, HJ_TIME_WIDTH);
  *x = stored;
  return GetNodeStencil(node);
}

static void SetLine(HjInterpolant self, int d, const HjStencil *stencil, double place) {
  const HjAxis *axis = &self->layout->axes[d];
  Line *line = &self->lines[d];
  line->stencil = *stencil;
  line->nearest = PetscClipInterval((int)(place - stencil->first + 0.5), 0, stencil->width - 1);
  for (int i = 0; i < stencil->width; i++) {
    const int node = stencil->first + i;
    line->offsets[i] = self->strides[d] * (node < 0 || node >= axis->num_nodes ? HjAxisWrap(axis, node) : node);
  }
}

static void FindCone(HjInterpolant self, const double place[]) {
  double least = CONE_REACH * CONE_REACH;
  self->cone = NULL;
  for (const Cone *cone = self->cones; cone < self->cones + self->num_cones; cone++) {
    double squared = 0;
    for (int d = 0; d < self->layout->dim; d++) {
      const HjAxis *axis = &self->layout->axes[d];
      const double cells = fabs(place[d] - cone->place[d]);
      squared += PetscSqr(axis->is_periodic ? PetscMin(cells, axis->num_nodes - cells) : cells);
    }
    if (squared >= least) continue;
    least = squared;
    self->cone = cone;
  }
  self->is_at_cone = least < PetscSqr(TOLERANCE);
}

bool HjInterpolantMoveTo(HjInterpolant interpolant, double point[]) {
  double place[HJ_MAX_AXES];
  for (int d = 0; d < interpolant->layout->dim; d++) {
    const HjAxis *axis = &interpolant->layout->axes[d];
    if (!MoveOntoAxis(axis, &point[d])) return false;
    place[d] = HjAxisLocate(axis, point[d]);
    const HjStencil stencil = GetValueStencil(interpolant, d, &point[d], place[d]);
    SetLine(interpolant, d, &stencil, place[d]);
    interpolant->point[d] = point[d];
  }
  if (interpolant->num_cones) FindCone(interpolant, place);
  return true;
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

// Add the rows along the last axis that `line` crosses, with their weights, to `sums`. Most rows lie within one page.
static void AddRows(const Field *field, const Line *line, size_t start, double weight, double sums[restrict]) {
  const Line *row = &field->interpolant->lines[field->interpolant->layout->dim - 1];
  const bool is_full = row->stencil.width == FULL_WIDTH && row->offsets[0] < row->offsets[FULL_WIDTH - 1];
  double full[FULL_WIDTH] = {0};
  for (int i = 0; i < line->stencil.width; i++) {
    const size_t origin = start + line->offsets[i], first = origin + row->offsets[0];
    const double *page = *FindPage(field, first), factor = line->stencil.weights[i];
    if (is_full && page && first % HJ_PAGE_SIZE <= HJ_PAGE_SIZE - FULL_WIDTH)
      for (int k = 0; k < FULL_WIDTH; k++) full[k] += factor * page[first % HJ_PAGE_SIZE + k];
    else
      for (int k = 0; k < row->stencil.width; k++) sums[k] += weight * factor * GetNode(field, origin + row->offsets[k]);
  }
  for (int k = 0; k < FULL_WIDTH; k++) sums[k] += weight * full[k];
}

static void AddBlock(const Field *field, int axis, size_t start, double weight, double sums[]) {
  const Line *line = &field->interpolant->lines[axis];
  if (axis == field->interpolant->layout->dim - 2) AddRows(field, line, start, weight, sums);
  else
    for (int i = 0; i < line->stencil.width; i++)
      AddBlock(field, axis + 1, start + line->offsets[i], weight * line->stencil.weights[i], sums);
}

// The values times the weights of all lines.
static double Sum(const Field *field) {
  const int dim = field->interpolant->layout->dim;
  const HjStencil *last = &field->interpolant->lines[dim - 1].stencil;
  double sums[HJ_MAX_STENCIL_WIDTH] = {0}, sum = 0;
  if (dim == 1) AddRows(field, &(Line){.stencil = GetNodeStencil(0)}, 0, 1, sums);
  else AddBlock(field, 0, 0, 1, sums);
  for (int k = 0; k < last->width; k++) sum += last->weights[k] * sums[k];
  return sum;
}

// Look along every axis from the node nearest to the point.
static bool IsNearKink(const Field *field) {
  const Line *lines = field->interpolant->lines, *end = lines + field->interpolant->layout->dim;
  size_t nearest = 0;
  for (const Line *line = lines; line < end; line++) nearest += line->offsets[line->nearest];
  for (const Line *line = lines + field->interpolant->has_snapshots; line < end; line++) {
    double values[HJ_MAX_STENCIL_WIDTH];
    for (int i = 0; i < line->stencil.width; i++)
      values[i] = GetNode(field, nearest - line->offsets[line->nearest] + line->offsets[i]);
    if (HjIsRough(line->stencil.width, values)) return true;
  }
  return false;
}

// Interpolation of one line after another, each of which may be rough.
typedef struct {
  const Field *field;
  int axes[HJ_MAX_AXES]; // From the outermost.
  double nodes[HJ_MAX_AXES][HJ_MAX_STENCIL_WIDTH];
  const Cone *cone;
  bool is_below_cone; // Some node is, so that the square has lost its sign.
} Reduction;

static HjTangent Reduce(Reduction *reduction, int depth, size_t start) {
  HjInterpolant self = reduction->field->interpolant;
  if (depth == self->layout->dim) {
    const double value = GetNode(reduction->field, start);
    if (!reduction->cone) return (HjTangent){value, 0};
    reduction->is_below_cone |= value < reduction->cone->value;
    return (HjTangent){PetscSqr(value - reduction->cone->value), 0};
  }
  const int axis = reduction->axes[depth];
  const Line *line = &self->lines[axis];
  double values[HJ_MAX_STENCIL_WIDTH];
  for (int i = 0; i < line->stencil.width; i++) values[i] = Reduce(reduction, depth + 1, start + line->offsets[i]).value;
  return HjInterpolateRough(line->stencil.width, reduction->nodes[axis], values, self->point[axis]);
}

// The slope is that along `axis`.
static HjTangent InterpolateWithCare(const Field *field, int axis) {
  HjInterpolant self = field->interpolant;
  Reduction reduction = {.field = field, .cone = self->is_at_cone ? NULL : self->cone};
  for (int d = 0; d < self->layout->dim; d++) {
    const HjStencil *stencil = &self->lines[d].stencil;
    reduction.axes[d == axis ? 0 : d + (d < axis)] = d;
    for (int i = 0; i < stencil->width; i++)
      reduction.nodes[d][i] = HjAxisGetCoordinate(&self->layout->axes[d], stencil->first + i);
  }
  const HjTangent tangent = Reduce(&reduction, 0, 0);
  if (!reduction.cone) return tangent;
  const double rise = sqrt(tangent.value);
  if (!reduction.is_below_cone && rise > 0) return (HjTangent){self->cone->value + rise, tangent.slope / (2 * rise)};
  reduction.cone = NULL;
  HjTangent plain = Reduce(&reduction, 0, 0);
  if (!reduction.is_below_cone && plain.value < self->cone->value) plain.value = self->cone->value;
  return plain;
}

static bool NeedsCare(const Field *field, double sum) {
  return !isfinite(sum) || field->interpolant->cone || (field->interpolant->may_have_kinks && IsNearKink(field));
}

double HjInterpolantGetValue(HjInterpolant interpolant, int field, char message[]) {
  const Field source = {interpolant, field, message};
  const double sum = Sum(&source), value = NeedsCare(&source, sum) ? InterpolateWithCare(&source, 0).value : sum;
  return interpolant->is_at_cone && value > interpolant->cone->value ? interpolant->cone->value : value;
}

double HjInterpolantGetSlope(HjInterpolant interpolant, int field, int axis, char message[]) {
  const Field source = {interpolant, field, message};
  const HjAxis *along = &interpolant->layout->axes[axis];
  const Line for_values = interpolant->lines[axis];
  const HjStencil stencil = HjAxisGetSlopeStencil(along, interpolant->point[axis], interpolant->width);
  SetLine(interpolant, axis, &stencil, for_values.stencil.first + for_values.nearest);
  const double sum = Sum(&source), slope = NeedsCare(&source, sum) ? InterpolateWithCare(&source, axis).slope : sum;
  interpolant->lines[axis] = for_values;
  return slope;
}

double HjInterpolantGetNodeValue(HjInterpolant interpolant, int field, const int node[], char message[]) {
  const Field source = {interpolant, field, message};
  const int has_time = interpolant->layout->has_time;
  const Line *times = has_time ? interpolant->lines : &(Line){.stencil = GetNodeStencil(0)};
  size_t offset = 0;
  for (int d = has_time; d < interpolant->layout->dim; d++) offset += interpolant->strides[d] * node[d - has_time];
  double sum = 0;
  for (int i = 0; i < times->stencil.width; i++)
    sum += times->stencil.weights[i] * GetNode(&source, offset + times->offsets[i]);
  return sum;
}

bool HjInterpolantHasSnapshots(HjInterpolant interpolant) { return interpolant->has_snapshots; }

bool HjInterpolantNoteTimeError(HjInterpolant interpolant, char message[]) {
  HjStencil *change = &interpolant->lines[0].stencil;
  if (!interpolant->has_snapshots || change->width == 1) return false;
  const HjStencil for_values = *change;
  const HjStencil nearer = HjAxisGetValueStencil(interpolant->layout->axes, interpolant->point[0], change->width - 1);
  for (int i = 0; i < nearer.width; i++) change->weights[nearer.first - change->first + i] -= nearer.weights[i];
  double error = 0;
  for (int f = 0; f < interpolant->layout->num_fields; f++) error = fmax(error, fabs(Sum(&(Field){interpolant, f, message})));
  *change = for_values;
  if (interpolant->worst.is_found && error <= interpolant->worst.error) return false;
  interpolant->worst = (HjTimeError){.is_found = true, .time = interpolant->point[0], .error = error};
  return true;
}

HjTimeError HjInterpolantGetTimeError(HjInterpolant interpolant) { return interpolant->worst; }
