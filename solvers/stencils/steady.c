// The steady kernel, compiled at run time for one problem. It needs the defines of HjSchemeCreateSteady(), and the
// generated functions Residual(), Linearise() and Weigh().
#include <float.h>

#include "solvers/stencils/march.h"
#include "solvers/stencils/relax.h"
#include "solvers/stencils/rings.h"
#include "solvers/stencils/slopes.h"

HJ_INLINE void Residual(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);

HJ_INLINE Lanes GetOrder(const HjBlock *block, const HjView *view, const Row *row, int axis, int side) {
  if (!HJ_IS_SCALAR) return Broadcast(block->order);
  const signed char *limits = block->orders + (size_t)(2 * axis + side) * view->size + row->offset + row->index[LAST];
  return Min(Broadcast(block->order), LoadBytes(limits));
}

HJ_INLINE void GetDifferences(const HjBlock *block, const HjView *view, const Row *row, Point *point) {
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) point->value[c] = LoadValue(row, c);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    Lanes lower[MAX_ORDER - 1], upper[MAX_ORDER - 1];
    GetWeights(GetOrder(block, view, row, a, HJ_LOWER), lower);
    GetWeights(GetOrder(block, view, row, a, HJ_UPPER), upper);
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) { GetLinearDifferences(row, a, c, lower, upper, point->slope[a]); }
    // On a face the outward difference is the mirror image of the inward one, which linear extrapolation negates.
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      if (!HJ_IS_SCALAR || !IsNearFace(block, view, row, a, side, 1)) continue;
      const Lanes inside = Load(row->around[a][0][HJ_HALO_WIDTH + 1 - 2 * side] + row->index[LAST]);
      const Lanes mirrored = side == HJ_LOWER ? point->value[0] - inside : inside - point->value[0];
      point->slope[a][side][0] = Select(LanesOnFace(block, view, row, a, side), mirrored, point->slope[a][side][0]);
    }
  }
}

// All loops share this one copy of the differences, which keeps compiling short.
static __attribute__((noinline)) void FillRun(const HjBlock *block, const HjView *view, Row *row, int first, int end,
                                              Point *restrict point) {
  for (int next = first; next < end && next - first < RUN_LENGTH; next += HJ_LANES) {
    row->index[LAST] = VectorStart(next, end);
    // The row that the next one's stencil will reach first.
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      __builtin_prefetch(row->around[0][c][STENCIL - 1] + view->count[LAST] + next, 0, 2);
    }
    GetDifferences(block, view, row, point++);
  }
}

// A walk over the spans that are not empty. Start it with the first three members alone.
typedef struct {
  const HjBlock *block;
  const HjSpan *spans;
  const HjView *view;
  size_t segment, row_number; // Of the next span,
  int k;                      // which has this number within its row.
  bool has_row;
  HjSpan span;
  Row row;
} Walk;

// Returns false after the last.
static bool OpenSpan(Walk *walk) {
  const HjView *view = walk->view;
  const int length = view->count[LAST];
  size_t number;
  do {
    number = walk->row_number;
    if (number * (size_t)length >= view->size) return false;
    walk->span = HjSpanGet(walk->spans, length, walk->block->num_segments, number, walk->k);
    walk->segment++;
    if (++walk->k < walk->block->num_segments) continue;
    walk->k = 0;
    walk->row_number++;
  } while (walk->span.first == walk->span.end);

  const bool is_new = !walk->has_row || walk->row.number != number;
  if (walk->spans) {
    const int first = walk->span.first - HJ_HALO_WIDTH, end = walk->span.end + HJ_HALO_WIDTH;
    FillLines(walk->block, view, number, first > 0 ? first : 0, end < length ? end : length);
    if (is_new) EnterRow(walk->block, view, number, walk->has_row && walk->row.number + 1 == number, &walk->row);
  } else if (is_new) OpenRow(walk->block, view, number, &walk->row);
  return walk->has_row = true;
}

// Move to the vector that covers node `next`, in a loop over the span. Returns its differences, which lie in `run`.
HJ_INLINE Point *MoveTo(Walk *walk, int next, Point run[RUN_VECTORS]) {
  const unsigned k = (unsigned)(next - walk->span.first) / HJ_LANES % RUN_VECTORS;
  if (k == 0) FillRun(walk->block, walk->view, &walk->row, next, walk->span.end, run);
  walk->row.index[LAST] = VectorStart(next, walk->span.end);
  return &run[k];
}

HJ_INLINE size_t GetPlaceInSpan(const Walk *walk) {
  return walk->span.place + (size_t)(walk->row.index[LAST] - walk->span.first);
}

HJ_INLINE bool IsSpecial(const HjBlock *block, const HjView *view, const Row *row) {
  return (HJ_MARCHES ? HasLimits(&block->limits, row) : TouchesFace(block, view, row)) || IsNearPole(block, row);
}

static __attribute__((noinline)) void EvaluateSpecial(const HjBlock *block, const HjView *view, const Row *row,
                                                      const Point *point, Linear *linear) {
  Point copy = *point;
  if (HJ_MARCHES) LineariseWithinLimits(block, row, &copy, linear);
  else LineariseOnFaces(block, view, row, &copy, linear);
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    if (GetPolarAxis(a) < 0) continue;
    const Lanes order = Min(GetOrder(block, view, row, a, HJ_LOWER), GetOrder(block, view, row, a, HJ_UPPER));
    DampRing(block, row, a, order > Broadcast(2), point, linear);
  }
}

static void FormResidual(const HjBlock *block, const HjSpan spans[], const HjView *state, double residual[]) {
  Point run[RUN_VECTORS];
  for (Walk walk = {block, spans, state}; OpenSpan(&walk);)
    for (int next = walk.span.first; next < walk.span.end; next += HJ_LANES) {
      Point *point = MoveTo(&walk, next, run);
      Linear linear;
      DivideBySpacing(block, &walk.row, point);
      if (IsSpecial(block, state, &walk.row)) EvaluateSpecial(block, state, &walk.row, point, &linear);
      else Residual(&block->tables, walk.row.index, point->all, linear.all);
      double *target = residual + GetPlaceInSpan(&walk);
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) Store(target + (size_t)c * state->size, linear.residual[c]);
    }
}

// A derivative may be infinite where the residual is not, as that of sqrt is at 0.
HJ_INLINE Lanes FiniteOrZero(Lanes x) { return Select(Abs(x) < Broadcast(FLT_MAX), x, Broadcast(0)); }

HJ_INLINE void StoreLinear(const HjBlock *block, const HjView *view, const Row *row, const Linear *linear,
                           double damping, size_t place, const HjLinearisation *jacobian, Mask is_used[][2]) {
  const size_t size = view->size;
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      Lanes rate = FiniteOrZero(linear->speed[a][side] * GetInverseSpacing(block, row, a, side));
      // Speeds that vary with the slopes can make a rate negative at a kink, and a damped step would then run the wrong
      // way.
      if (HJ_IS_SCALAR && damping > 0) {
        rate = Select(LanesOnFace(block, view, row, a, side), rate, Max(rate, Broadcast(0)));
      }
      StoreFloats(jacobian->rates + (size_t)(2 * a + side) * size + place, rate);
      is_used[a][side] |= rate > Broadcast(0);
    }
  }
  Lanes shift = Broadcast(block->shift);
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) shift += damping * Abs(linear->residual[c]);
  HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      const Lanes entry = FiniteOrZero(linear->coupling[r][c]);
      StoreFloats(jacobian->coupling + (size_t)(r * HJ_UNKNOWNS + c) * size + place, r == c ? entry + shift : entry);
    }
  }
}

static void FormJacobian(const HjBlock *block, const HjSpan spans[], const HjView *state, double damping,
                         const HjLinearisation *jacobian) {
  Point run[RUN_VECTORS];
  for (Walk walk = {block, spans, state}; OpenSpan(&walk);) {
    Mask is_used[HJ_DIM][2] = {0};
    for (int next = walk.span.first; next < walk.span.end; next += HJ_LANES) {
      Point *point = MoveTo(&walk, next, run);
      Linear linear;
      DivideBySpacing(block, &walk.row, point);
      if (IsSpecial(block, state, &walk.row)) EvaluateSpecial(block, state, &walk.row, point, &linear);
      else Evaluate(block, &walk.row, point, &linear);
      StoreLinear(block, state, &walk.row, &linear, damping, GetPlaceInSpan(&walk), jacobian, is_used);
    }
    unsigned short *uses = &jacobian->uses[walk.segment - 1];
    *uses = 0;
    HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
      HJ_UNROLL for (int side = 0; side < 2; side++) *uses |= Any(is_used[a][side]) ? HjNeighbourBit(a, side) : 0;
    }
  }
}

static void Multiply(const HjBlock *block, const HjSpan spans[], const HjLinearisation *jacobian, const HjView *vector,
                     double product[]) {
  const size_t size = vector->size;
  const float *rates = jacobian->rates, *coupling = jacobian->coupling;
  Point run[RUN_VECTORS];
  for (Walk walk = {block, spans, vector}; OpenSpan(&walk);) {
    for (int next = walk.span.first; next < walk.span.end; next += HJ_LANES) {
      const Point *point = MoveTo(&walk, next, run);
      const size_t j = GetPlaceInSpan(&walk);
      Lanes sums[HJ_UNKNOWNS] = {0};
      HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
        const Lanes lower = LoadFloats(rates + (size_t)(2 * a + HJ_LOWER) * size + j);
        const Lanes upper = LoadFloats(rates + (size_t)(2 * a + HJ_UPPER) * size + j);
        HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) sums[r] +=
            lower * point->slope[a][HJ_LOWER][r] - upper * point->slope[a][HJ_UPPER][r];
      }
      HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
        HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) sums[r] +=
            LoadFloats(coupling + (size_t)(r * HJ_UNKNOWNS + c) * size + j) * point->value[c];
      }
      HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) Store(product + (size_t)r * size + j, sums[r]);
    }
  }
}

const HjSteadyKernel hj_steady_kernel = {
    FormResidual, FormJacobian, Multiply, Relax, HJ_LANES, HJ_MARCHES ? Visit : NULL, HJ_MARCHES ? Enclose : NULL};
