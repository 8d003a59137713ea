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

// Move to the vector that covers node `next`, in a loop over a row's nodes from `first` to before `end`. Returns its
// differences, which lie in `run`.
HJ_INLINE Point *MoveTo(const HjBlock *block, const HjView *view, Row *row, int first, int next, int end,
                        Point run[RUN_VECTORS]) {
  const unsigned k = (unsigned)(next - first) / HJ_LANES % RUN_VECTORS;
  if (k == 0) FillRun(block, view, row, next, end, run);
  row->index[LAST] = VectorStart(next, end);
  return &run[k];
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

static void FormResidual(const HjBlock *block, const HjView *state, double residual[]) {
  const int length = state->count[LAST];
  Point run[RUN_VECTORS];
  Row row;
  for (size_t number = 0; OpenRow(block, state, number, &row); number++)
    for (int next = 0; next < length; next += HJ_LANES) {
      Point *point = MoveTo(block, state, &row, 0, next, length, run);
      Linear linear;
      DivideBySpacing(block, &row, point);
      if (IsSpecial(block, state, &row)) EvaluateSpecial(block, state, &row, point, &linear);
      else Residual(&block->tables, row.index, point->all, linear.all);
      double *target = residual + row.offset + row.index[LAST];
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) Store(target + (size_t)c * state->size, linear.residual[c]);
    }
}

// A derivative may be infinite where the residual is not, as that of sqrt is at 0.
HJ_INLINE Lanes FiniteOrZero(Lanes x) { return Select(Abs(x) < Broadcast(FLT_MAX), x, Broadcast(0)); }

HJ_INLINE void StoreLinear(const HjBlock *block, const HjView *view, const Row *row, const Linear *linear,
                           double damping, const HjLinearisation *jacobian, Mask is_used[][2]) {
  const size_t size = view->size, node = row->offset + (size_t)row->index[LAST];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      Lanes rate = FiniteOrZero(linear->speed[a][side] * GetInverseSpacing(block, row, a, side));
      // Speeds that vary with the slopes can make a rate negative at a kink, and a damped step would then run the wrong
      // way.
      if (HJ_IS_SCALAR && damping > 0) {
        rate = Select(LanesOnFace(block, view, row, a, side), rate, Max(rate, Broadcast(0)));
      }
      StoreFloats(jacobian->rates + (size_t)(2 * a + side) * size + node, rate);
      is_used[a][side] |= rate > Broadcast(0);
    }
  }
  Lanes shift = Broadcast(block->shift);
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) shift += damping * Abs(linear->residual[c]);
  HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      const Lanes entry = FiniteOrZero(linear->coupling[r][c]);
      StoreFloats(jacobian->coupling + (size_t)(r * HJ_UNKNOWNS + c) * size + node, r == c ? entry + shift : entry);
    }
  }
}

static void FormJacobian(const HjBlock *block, const HjView *state, double damping, const HjLinearisation *jacobian) {
  const int length = state->count[LAST];
  unsigned short *uses = jacobian->uses;
  Point run[RUN_VECTORS];
  Row row;
  for (size_t number = 0; OpenRow(block, state, number, &row); number++) {
    for (int k = 0; k < block->num_segments; k++, uses++) {
      const int first = HjSegmentStart(length, block->num_segments, k),
                end = HjSegmentStart(length, block->num_segments, k + 1);
      Mask is_used[HJ_DIM][2] = {0};
      for (int next = first; next < end; next += HJ_LANES) {
        Point *point = MoveTo(block, state, &row, first, next, end, run);
        Linear linear;
        DivideBySpacing(block, &row, point);
        if (IsSpecial(block, state, &row)) EvaluateSpecial(block, state, &row, point, &linear);
        else Evaluate(block, &row, point, &linear);
        StoreLinear(block, state, &row, &linear, damping, jacobian, is_used);
      }
      *uses = 0;
      HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
        HJ_UNROLL for (int side = 0; side < 2; side++) *uses |= Any(is_used[a][side]) ? HjNeighbourBit(a, side) : 0;
      }
    }
  }
}

static void Multiply(const HjBlock *block, const HjLinearisation *jacobian, const HjView *vector, double product[]) {
  const size_t size = vector->size;
  const int length = vector->count[LAST];
  Point run[RUN_VECTORS];
  Row row;
  for (size_t number = 0; OpenRow(block, vector, number, &row); number++) {
    const size_t offset = row.offset;
    const float *rates = jacobian->rates + offset, *coupling = jacobian->coupling + offset;
    for (int next = 0; next < length; next += HJ_LANES) {
      const Point *point = MoveTo(block, vector, &row, 0, next, length, run);
      const int j = row.index[LAST];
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
      HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) Store(product + (size_t)r * size + offset + j, sums[r]);
    }
  }
}

const HjSteadyKernel hj_steady_kernel = {
    FormResidual, FormJacobian, Multiply, Relax, HJ_LANES, HJ_MARCHES ? Visit : NULL, HJ_MARCHES ? Enclose : NULL};
