#include "field/interpolation.h"

#include "field/field.h"
#include "meshes/index.h"
#include "meshes/lagrange.h"

enum { WIDTH = 6, MAX_CORNERS = 1 << HJ_MAX_COORDINATES, MAX_SCANNED = 4096 };

#define SNAP 1e-10 // In cells. A point so near a sample is on it, but for round-off.
#define NUDGE 1e-6 // In cells. A derivative at a sample is the mean of those so far to each side.

// A point, by the sample at or below it and its share of the way to the next.
typedef struct {
  int index[HJ_MAX_COORDINATES];
  double share[HJ_MAX_COORDINATES];
} Place;

// The cell around a place. It has only the axes along which the place lies between samples.
typedef struct {
  const HjArray *array;
  const Place *place;
  int dim, axes[HJ_MAX_COORDINATES];
  size_t origin;                              // The offset of its lowest corner.
  int widths[HJ_MAX_COORDINATES];             // Of the stencils,
  double positions[HJ_MAX_COORDINATES];       // the place from their first samples,
  ptrdiff_t steps[HJ_MAX_COORDINATES][WIDTH]; // and their samples from the origin.
  size_t corners[MAX_CORNERS];                // Offsets; bit k says which side along `axes[k]`.
} Cell;

// Returns false beyond the box, where the place is that on its face.
static inline bool Locate(HjField field, int axis, double x, Place *place) {
  const int count = field->array.count[axis];
  double position = (x - field->axes[axis].lower) * field->inverse_spacing[axis];
  bool is_inside = true;
  if (!(position >= 0 && position <= count - 1)) {
    if (field->array.is_periodic[axis]) position = fmax(0, position - count * floor(position / count));
    else is_inside = position > -NUDGE && position < count - 1 + NUDGE;
    position = fmin(fmax(position, 0), field->array.is_periodic[axis] ? count : count - 1);
  }
  const int index = (int)(position + SNAP);
  place->share[axis] = position - index < SNAP ? 0 : position - index;
  place->index[axis] = index < count ? index : 0;
  return is_inside;
}

static void OpenCell(HjArray *array, const Place *place, Cell *cell) {
  cell->array = array;
  cell->place = place;
  cell->dim = 0;
  cell->corners[0] = cell->origin = HjArrayTouch(array, place->index);
  for (int axis = 0; axis < array->dim; axis++) {
    if (place->share[axis] == 0) continue;
    const int k = cell->dim++, index = place->index[axis], count = array->count[axis];
    const int width = array->is_periodic[axis] ? WIDTH : PetscMin(WIDTH, count);
    const int centred = index + 1 - WIDTH / 2;
    const int first = array->is_periodic[axis] ? centred : PetscMax(0, PetscMin(centred, count - width));
    cell->axes[k] = axis;
    cell->widths[k] = width;
    cell->positions[k] = index - first + place->share[axis];
    for (int j = 0; j < WIDTH; j++)
      cell->steps[k][j] = (HjArrayWrap(array, axis, first + j) - index) * (ptrdiff_t)array->strides[axis];
    for (int c = 0; c < 1 << k; c++)
      cell->corners[c + (1 << k)] = cell->corners[c] + (size_t)cell->steps[k][index + 1 - first];
  }
}

// The weights beyond a short axis are zero.
static inline double Combine(const double weights[], const ptrdiff_t steps[], const double *centre) {
  double sum = 0;
  for (int j = 0; j < WIDTH; j++) sum += weights[j] * centre[steps[j]];
  return sum;
}

// NOLINTNEXTLINE(misc-no-recursion): once per axis.
static double Contract(const Cell *cell, int k, const double weights[][WIDTH], const double *centre) {
  const int last = cell->dim - 1;
  if (k == last) return Combine(weights[k], cell->steps[k], centre);
  double sum = 0;
  for (int j = 0; j < cell->widths[k]; j++) {
    const double *next = centre + cell->steps[k][j];
    sum += weights[k][j] *
           (k + 1 == last ? Combine(weights[last], cell->steps[last], next) : Contract(cell, k + 1, weights, next));
  }
  return sum;
}

static double EvaluatePolynomial(const Cell *cell, const int orders[]) {
  double weights[HJ_MAX_COORDINATES][WIDTH];
  for (int k = 0; k < cell->dim; k++) {
    const int width = cell->widths[k], order = orders[cell->axes[k]];
    const double x = cell->positions[k];
    if (order >= width) return 0;
    // With constant arguments the loops unroll.
    if (width == WIDTH && order == 0) HjLagrangeDifferentiate(WIDTH, NULL, x, 0, NULL, weights[k]);
    else if (width == WIDTH && order == 1) HjLagrangeDifferentiate(WIDTH, NULL, x, 1, NULL, weights[k]);
    else {
      memset(weights[k], 0, sizeof weights[k]);
      HjLagrangeDifferentiate(width, NULL, x, order, NULL, weights[k]);
    }
  }
  return Contract(cell, 0, (const double(*)[WIDTH])weights, cell->array->values + cell->origin);
}

// The multilinear interpolant, or a derivative of it, and the weight of each corner in that.
static double EvaluateMultilinear(const Cell *cell, const int orders[], double weights[]) {
  int total_order = 0;
  weights[0] = 1;
  for (int k = 0; k < cell->dim; k++) {
    const int order = orders[cell->axes[k]];
    total_order += order;
    const double upper = order == 0 ? cell->place->share[cell->axes[k]] : order == 1, lower = (order == 0) - upper;
    for (int c = 0; c < 1 << k; c++) {
      weights[c + (1 << k)] = weights[c] * upper;
      weights[c] *= lower;
    }
  }
  const double *values = cell->array->values,
               first = values[cell->origin]; // Taken out, so that a constant stays exact.
  double sum = 0;
  for (int c = 0; c < 1 << cell->dim; c++) sum += weights[c] * (values[cell->corners[c]] - first);
  return total_order ? sum : first + sum;
}

// At least three times what a parabola strays from its chord, less as much for the fourth differences.
static double GetSlack(const Cell *cell, const double weights[]) {
  double slack = 0;
  for (int k = 0; k < cell->dim; k++) {
    const int axis = cell->axes[k];
    const double share = cell->place->share[axis];
    for (int c = 0; c < 1 << cell->dim; c++) {
      double second, fourth;
      const int index = HjArrayWrap(cell->array, axis, cell->place->index[axis] + (c >> k & 1));
      HjArrayGetBends(cell->array, cell->corners[c], axis, index, &second, &fourth);
      slack += 2 * share * (1 - share) * weights[c] * (second - fourth);
    }
  }
  return PetscMax(slack, 0);
}

// How far a value may stray from the multilinear one toward a corner's. That fades with the corner's weight, so that
// cells agree on the face between them.
typedef struct {
  int corner;
  double reach, gap;
} Limit;

static double GetFade(const Cell *cell) { return 4 << cell->array->dim; }

static Limit FindLimit(const Cell *cell, const double weights[], double linear, double direction) {
  Limit best = {0};
  for (int c = 0; c < 1 << cell->dim; c++) {
    const Limit limit = {c, PetscMin(1, GetFade(cell) * weights[c]), cell->array->values[cell->corners[c]] - linear};
    if (direction * limit.reach * limit.gap > direction * best.reach * best.gap) best = limit;
  }
  return best;
}

// Derivatives are per cell.
static double Interpolate(HjField field, const Place *place, const int orders[], int total_order) {
  static const int none[HJ_MAX_COORDINATES];
  Cell cell;
  OpenCell(&field->array, place, &cell);
  if (cell.dim < 1) return field->array.values[cell.origin];
  double weights[MAX_CORNERS], value = EvaluatePolynomial(&cell, none);
  const double linear = EvaluateMultilinear(&cell, none, weights), direction = value < linear ? -1 : 1;
  const Limit limit = FindLimit(&cell, weights, linear, direction);
  double bound = linear + limit.reach * limit.gap;
  if (direction * (value - bound) > 0) bound += direction * GetSlack(&cell, weights);
  const bool is_limited = direction * (value - bound) > 0;
  if (is_limited) value = bound;
  if (value < field->range[HJ_LOWER] || value > field->range[HJ_UPPER])
    return total_order ? 0 : field->range[value > field->range[HJ_UPPER]];
  if (!total_order) return value;
  if (!is_limited) return EvaluatePolynomial(&cell, orders);
  const double slope = (1 - limit.reach) * EvaluateMultilinear(&cell, orders, weights);
  return total_order == 1 && limit.reach < 1 ? slope + GetFade(&cell) * weights[limit.corner] * limit.gap : slope;
}

// Move a place off its sample along an axis, unless that leads out of the box.
static bool Nudge(const HjArray *array, int axis, HjSide side, Place *place) {
  const int index = place->index[axis] - (side == HJ_LOWER);
  if (!array->is_periodic[axis] && (index < 0 || index >= array->count[axis] - 1)) return false;
  place->index[axis] = HjArrayWrap(array, axis, index);
  place->share[axis] = side == HJ_LOWER ? 1 - NUDGE : NUDGE;
  return true;
}

static double Differentiate(HjField field, const Place *place, const int orders[], int total_order) {
  int num_nudged = 0, nudged[HJ_MAX_COORDINATES], num_terms = 0;
  double sum = 0, scale = 1;
  for (int axis = 0; axis < field->array.dim; axis++) {
    if (orders[axis] && place->share[axis] == 0) nudged[num_nudged++] = axis;
    scale *= PetscPowRealInt(field->inverse_spacing[axis], orders[axis]);
  }
  for (int sides = 0; sides < 1 << num_nudged; sides++) {
    Place beside = *place;
    bool is_inside = true;
    for (int k = 0; k < num_nudged; k++)
      is_inside &= Nudge(&field->array, nudged[k], (HjSide)(sides >> k & 1), &beside);
    if (!is_inside) continue;
    sum += Interpolate(field, &beside, orders, total_order);
    num_terms++;
  }
  return num_terms ? scale * sum / num_terms : 0;
}

static double GetValue(HjField field, const int orders[], const double *const point[], int i) {
  Place place = {0};
  int total_order = 0;
  for (int axis = 0; axis < field->array.dim; axis++) {
    if (!isfinite(point[axis][i])) return NAN;
    if (!Locate(field, axis, point[axis][i], &place) && orders[axis]) return 0;
    total_order += orders[axis];
  }
  if (total_order) return Differentiate(field, &place, orders, total_order);
  return Interpolate(field, &place, orders, 0);
}

// The greatest of the samples in a box times a sign, in runs that stay within a tile. None exceeds `bound`.
static double ScanBox(HjArray *array, const HjBox *box, double sign, double bound) {
  const int last = array->dim - 1, tile = 1 << array->tile_bits[last];
  double greatest = -INFINITY;
  int steps[HJ_MAX_COORDINATES] = {0}, index[HJ_MAX_COORDINATES];
  do {
    for (int axis = 0; axis < last; axis++) index[axis] = HjArrayWrap(array, axis, box->start[axis] + steps[axis]);
    for (int done = 0, length; done < box->count[last]; done += length) {
      const int first = index[last] = HjArrayWrap(array, last, box->start[last] + done);
      length = PetscMin(box->count[last] - done, PetscMin(array->count[last] - first, tile - (first & (tile - 1))));
      const double *run = array->values + HjArrayTouch(array, index);
      // Most samples of a mask are alike, and a branch that is seldom taken outruns a chain of maxima.
      for (int j = 0; j < length; j++)
        if (PetscUnlikely(sign * run[j] > greatest)) {
          greatest = sign * run[j];
          if (greatest >= bound) return greatest;
        }
    }
  } while (HjIndexAdvance(last, box->count, steps));
  return greatest;
}

// The extreme of the samples around a box, which leaves out only the slack at a smooth peak.
static double GetExtreme(HjField field, HjSide side, const double *const corners[], int i) {
  HjArray *array = &field->array;
  HjBox box = {0};
  for (int axis = 0; axis < array->dim; axis++) {
    const double low = corners[axis][i], high = corners[array->dim + axis][i];
    if (!((high - low) * field->inverse_spacing[axis] < MAX_SCANNED)) return field->range[side];
    Place first, last;
    Locate(field, axis, low, &first);
    Locate(field, axis, high, &last);
    const bool is_whole = (high - low) * field->inverse_spacing[axis] > array->count[axis] - 1;
    const int span = HjArrayWrap(array, axis, last.index[axis] - first.index[axis]) + 1 + (last.share[axis] > 0);
    box.start[axis] = first.index[axis];
    box.count[axis] = is_whole ? array->count[axis] : span;
  }
  if (HjBoxGetSize(array->dim, &box) > MAX_SCANNED) return field->range[side];
  const double sign = side == HJ_LOWER ? -1 : 1;
  return sign * ScanBox(array, &box, sign, sign * field->range[side]);
}

// The usual request is for a row of a grid whose nodes are samples. Returns false for any other.
static bool ReadRow(HjField field, int count, const double *const point[], double values[]) {
  const int last = field->array.dim - 1;
  Place place = {0};
  for (int axis = 0; axis < last; axis++) {
    if (!Locate(field, axis, point[axis][0], &place) || place.share[axis] != 0) return false;
    for (int i = 1; i < count; i++)
      if (point[axis][i] != point[axis][0]) return false;
  }
  const double lower = field->axes[last].lower, scale = field->inverse_spacing[last],
               end = field->array.count[last] - 0.5;
  const double *row = NULL;
  for (int i = 0, tile = -1; i < count; i++) {
    const double position = (point[last][i] - lower) * scale;
    if (!(position > -SNAP && position < end)) return false;
    const int index = place.index[last] = (int)(position + SNAP);
    if (position - index >= SNAP) return false;
    if (index >> field->array.tile_bits[last] != tile)
      row = field->array.values + HjArrayTouch(&field->array, place.index) - index;
    tile = index >> field->array.tile_bits[last];
    values[i] = row[index];
  }
  return true;
}

void HjFieldAnswer(void *context, const HjQuery *query, int count, const double *const arguments[], double values[]) {
  static const HjQuery plain = {HJ_QUERY_VALUE, {0}};
  if (count > 1 && memcmp(query, &plain, sizeof plain) == 0 && ReadRow(context, count, arguments, values)) return;
  if (query->kind == HJ_QUERY_VALUE)
    for (int i = 0; i < count; i++) values[i] = GetValue(context, query->orders, arguments, i);
  else
    for (int i = 0; i < count; i++)
      values[i] = GetExtreme(context, query->kind == HJ_QUERY_LEAST ? HJ_LOWER : HJ_UPPER, arguments, i);
}
