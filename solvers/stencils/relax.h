// The first-order Jacobian, solved on one segment of a row.
#pragma once

#include "solvers/stencils/rows.h"
#include "solvers/stencils/steady.h"

typedef double Constants[HJ_UNKNOWNS][HJ_MAX_SEGMENT], Gains[HJ_UNKNOWNS][HJ_UNKNOWNS][HJ_MAX_SEGMENT];

/// value[j] = constant[j] + gain[HJ_LOWER][j] value[j - 1] + gain[HJ_UPPER][j] value[j + 1]. Only the gains of the
/// sides that the segment uses are set.
typedef struct {
  _Alignas(Lanes) Constants constant;
  Gains gain[2];
} Recurrence;

/// The unknowns on a segment, with one more node at each end.
typedef double Line[HJ_UNKNOWNS][HJ_MAX_SEGMENT + 2];

// Gauss-Jordan elimination in place. The rates dominate the diagonal except at stagnation points, where `shift` keeps
// a pivot from vanishing.
HJ_INLINE void Invert(Lanes matrix[HJ_UNKNOWNS][HJ_UNKNOWNS], Lanes shift) {
  _Pragma("GCC unroll 4") for (int p = 0; p < HJ_UNKNOWNS; p++) {
    const Lanes reciprocal = 1 / Select(Abs(matrix[p][p]) > shift, matrix[p][p], shift);
    matrix[p][p] = Broadcast(1);
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) matrix[p][c] *= reciprocal;
    _Pragma("GCC unroll 4") for (int r = 0; r < HJ_UNKNOWNS; r++) {
      if (r == p) continue;
      const Lanes factor = matrix[r][p];
      matrix[r][p] = Broadcast(0);
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) matrix[r][c] -= factor * matrix[p][c];
    }
  }
}

// The neighbours in other rows are known, and go into the constant.
HJ_INLINE void FormRecurrence(const HjBlock *block, const HjLinearisation *jacobian, const HjSegment *segment,
                              const double rhs[], size_t size, const double *beside[HJ_DIM][2][HJ_UNKNOWNS],
                              Recurrence *recurrence) {
  const Lanes shift = Broadcast(1e-12 * block->data_weight);
  const float *rates = jacobian->rates + segment->place, *coupling = jacobian->coupling + segment->place;
  const unsigned uses = segment->uses;
  const int length = segment->length;
  rhs += segment->place;
  for (int next = 0; next < length; next += HJ_LANES) {
    const int j = VectorStart(next, length);
    Lanes known[HJ_UNKNOWNS], matrix[HJ_UNKNOWNS][HJ_UNKNOWNS], diagonal = Broadcast(0), along[2] = {0};
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) known[c] = Load(rhs + (size_t)c * size + j);
    HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
      HJ_UNROLL for (int side = 0; side < 2; side++) {
        if (!(uses & HjNeighbourBit(a, side))) continue;
        const Lanes signed_rate = LoadFloats(rates + (size_t)(2 * a + side) * size + j);
        const Lanes rate = Select(signed_rate > Broadcast(0), signed_rate, Broadcast(0));
        diagonal += rate;
        if (a == LAST) along[side] = rate;
        else HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) known[c] += rate * Load(beside[a][side][c] + j);
      }
    }
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) matrix[r][c] =
          LoadFloats(coupling + (size_t)(r * HJ_UNKNOWNS + c) * size + j);
      matrix[r][r] += diagonal;
    }
    Invert(matrix, shift);
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
      Lanes sum = Broadcast(0);
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
        sum += matrix[r][c] * known[c];
        HJ_UNROLL for (int side = 0; side < 2; side++) {
          if (uses & HjNeighbourBit(LAST, side)) Store(recurrence->gain[side][r][c] + j, along[side] * matrix[r][c]);
        }
      }
      Store(recurrence->constant[r] + j, sum);
    }
  }
}

// Take the neighbours on one side as known too.
HJ_INLINE void AddKnownSide(const Recurrence *recurrence, int length, int side, Line line, Constants constant) {
  for (int next = 0; next < length; next += HJ_LANES) {
    const int j = VectorStart(next, length);
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
      Lanes sum = Load(recurrence->constant[r] + j);
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
        sum += Load(recurrence->gain[side][r][c] + j) * Load(line[c] + 2 * side + j);
      }
      Store(constant[r] + j, sum);
    }
  }
}

/// For each lane, the unknowns as an affine function of those at some node upstream. The last column is the constant.
typedef Lanes Map[HJ_UNKNOWNS][HJ_UNKNOWNS + 1];

// Compose each lane's map with that of the lane `distance` before it.
HJ_INLINE void Compose(int distance, Map map) {
  Map upstream;
  HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
    HJ_UNROLL for (int c = 0; c <= HJ_UNKNOWNS; c++) upstream[r][c] = Shift(map[r][c], distance, Broadcast(r == c));
  }
  HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
    Lanes sums[HJ_UNKNOWNS + 1] = {[HJ_UNKNOWNS] = map[r][HJ_UNKNOWNS]};
    HJ_UNROLL for (int c = 0; c <= HJ_UNKNOWNS; c++) {
      HJ_UNROLL for (int k = 0; k < HJ_UNKNOWNS; k++) sums[c] += map[r][k] * upstream[k][c];
    }
    HJ_UNROLL for (int c = 0; c <= HJ_UNKNOWNS; c++) map[r][c] = sums[c];
  }
}

HJ_INLINE Lanes AlongFlow(Lanes a, int from) { return from == HJ_LOWER ? a : Reverse(a); }

// A vector at a time, by the scan of Hillis and Steele: only its last step waits for the vector before.
HJ_INLINE void ScanRecurrence(Constants constant, Gains gain, int length, int from, Line line) {
  Lanes before[HJ_UNKNOWNS] = {0};
  for (int next = 0; next < length; next += HJ_LANES) {
    const int done = VectorStart(next, length), j = from == HJ_LOWER ? done : length - HJ_LANES - done;
    Map map;
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) map[r][c] = AlongFlow(Load(gain[r][c] + j), from);
      map[r][HJ_UNKNOWNS] = AlongFlow(Load(constant[r] + j), from);
    }
    if (HJ_UNKNOWNS > 1 || Any(map[0][0] != Broadcast(0))) {
      HJ_UNROLL for (int level = 0; level < __builtin_ctz(HJ_LANES); level++) Compose(1 << level, map);
    }
    if (done == 0 || done != next) { // Otherwise it is at hand, and a load would wait for the store.
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
        before[c] = Broadcast(line[c][from == HJ_LOWER ? j : 1 + j + HJ_LANES]);
      }
    }
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) map[r][HJ_UNKNOWNS] += map[r][c] * before[c];
      Store(line[r] + 1 + j, AlongFlow(map[r][HJ_UNKNOWNS], from));
    }
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) before[r] = Pick(map[r][HJ_UNKNOWNS], before[r], HJ_LANES - 1, 0);
  }
}

HJ_INLINE void RunRecurrence(Constants constant, Gains gain, int length, int from, Line line) {
  const int step = from == HJ_LOWER ? 1 : -1, first = from == HJ_LOWER ? 0 : length - 1;
  double before[HJ_UNKNOWNS], here[HJ_UNKNOWNS];
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) before[c] = line[c][1 + first - step];
  for (int k = 0, j = first; k < length; k++, j += step) {
    HJ_UNROLL for (int r = 0; r < HJ_UNKNOWNS; r++) {
      here[r] = constant[r][j];
      HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) here[r] += gain[r][c][j] * before[c];
    }
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) line[c][1 + j] = before[c] = here[c];
  }
}

static void MeasureChange(Line line, const double old[], size_t size, int length, HjChange *change) {
  Lanes largest = Broadcast(0), difference = Broadcast(0);
  *change = (HjChange){0};
  for (int c = 0; c < HJ_UNKNOWNS; c++, old += size) {
    for (int next = 0; next < length; next += HJ_LANES) {
      const int j = VectorStart(next, length);
      largest = Max(largest, Abs(Load(line[c] + 1 + j)));
      difference = Max(difference, Abs(Load(line[c] + 1 + j) - Load(old + j)));
    }
    change->end_change[HJ_LOWER] += __builtin_fabs(line[c][1] - old[0]);
    change->end_change[HJ_UPPER] += __builtin_fabs(line[c][length] - old[length - 1]);
  }
  for (int lane = 0; lane < HJ_LANES; lane++) {
    if (largest[lane] > change->size) change->size = largest[lane];
    if (difference[lane] > change->change) change->change = difference[lane];
  }
}

static void Relax(const HjBlock *block, const HjLinearisation *jacobian, const HjSegment *segment, const double rhs[],
                  const HjView *view, double solution[], HjChange *change) {
  const size_t bytes = (size_t)segment->length * sizeof(double), offset = segment->offset;
  const bool from_lower = segment->uses & HjNeighbourBit(LAST, HJ_LOWER);
  const bool from_upper = segment->uses & HjNeighbourBit(LAST, HJ_UPPER);
  const double *beside[HJ_DIM][2][HJ_UNKNOWNS];
  Line line;
  for (int c = 0; c < HJ_UNKNOWNS; c++) {
    for (int a = 0; a < LAST; a++)
      for (int side = 0; side < 2; side++)
        beside[a][side][c] = HjViewLocate(view, c, offset, a, segment->index[a], 2 * side - 1);
    line[c][0] = *HjViewLocate(view, c, offset, LAST, segment->index[LAST], -1);
    line[c][1 + segment->length] = *HjViewLocate(view, c, offset, LAST, segment->index[LAST], segment->length);
    if (from_lower && from_upper) memcpy(line[c] + 1, solution + (size_t)c * view->size + offset, bytes);
  }

  Recurrence recurrence;
  FormRecurrence(block, jacobian, segment, rhs, view->size, beside, &recurrence);
  for (int c = 0; c < HJ_UNKNOWNS && !from_lower && !from_upper; c++)
    memcpy(line[c] + 1, recurrence.constant[c], bytes);
  // Where the flow goes both ways along the row, each node takes it from one side, so one run each way is exact.
  for (int from = !from_lower; from <= (int)from_upper; from++) {
    _Alignas(Lanes) Constants with_side;
    if (from_lower && from_upper) AddKnownSide(&recurrence, segment->length, !from, line, with_side);
    double(*constant)[HJ_MAX_SEGMENT] = from_lower && from_upper ? with_side : recurrence.constant;
    // Larger maps cost too much to compose.
    if (HJ_UNKNOWNS <= 2) ScanRecurrence(constant, recurrence.gain[from], segment->length, from, line);
    else RunRecurrence(constant, recurrence.gain[from], segment->length, from, line);
  }
  if (change) MeasureChange(line, solution + offset, view->size, segment->length, change);
  for (int c = 0; c < HJ_UNKNOWNS; c++) memcpy(solution + (size_t)c * view->size + offset, line[c] + 1, bytes);
}
