// The kernel for stepping in time, compiled at run time for one problem. It needs HJ_DIM, HJ_UNKNOWNS, HJ_IS_SCALAR,
// HJ_ORDER, HJ_IS_TUBE and HJ_HAS_INFLECTION, and the generated functions Motion(), Bound() and BoundStill(), which
// applies only the bounds that do not move.
#include "solvers/stencils/evolution.h"
#include "solvers/stencils/weno.h"

/// The slopes along an axis other than the last, for the nodes from offset `start` to before `end`. Along such an axis
/// successive rows are like one long row, so short ones leave no lane idle.
typedef struct {
  size_t start, end;
  _Alignas(Lanes) double slope[2][HJ_UNKNOWNS][RUN_LENGTH];
} Strip;

/// The outputs of Motion(). The speeds are those of the fastest flow from each side, and the friction bounds the decay.
typedef union {
  struct {
    Lanes residual[HJ_UNKNOWNS], speed[HJ_DIM][2], friction;
  };
  Lanes all[HJ_UNKNOWNS + 2 * HJ_DIM + 1];
} Rates;

/// HjStageReport, lane by lane.
typedef struct {
  Lanes frequency, even_frequency, inflow[HJ_DIM][2], zero, greatest, least, error[HJ_UNKNOWNS], size[HJ_UNKNOWNS],
      summed_error;
} Tally;

HJ_INLINE void Motion(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);
HJ_INLINE void Bound(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);
HJ_INLINE void BoundStill(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);

HJ_INLINE int Fewer(int a, int b) { return a < b ? a : b; }

// A section is smooth, and needs no WENO weights.
HJ_INLINE void GetSlopes(const HjBlock *block, const HjView *view, const Row *row, int axis, Slopes slope) {
  Lanes weights[MAX_ORDER - 1];
  GetWeights(Broadcast(HJ_ORDER), weights);
  if (HJ_IS_SCALAR) GetWenoDifferences(block, view, row, axis, slope);
  else HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) GetLinearDifferences(row, axis, c, weights, weights, slope);
  DivideAxisBySpacing(block, row, axis, slope);
  HJ_UNROLL for (int side = 0; side < 2; side++) {
    // No slope reaches beyond a face where nothing enters but data.
    if (!IsNearFace(block, view, row, axis, side, 1) || block->faces[axis][side].kind != HJ_FACE_FIXED) continue;
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      const Lanes inner = HJ_IS_SCALAR ? slope[!side][c] : Broadcast(0);
      slope[side][c] = Select(LanesOnFace(block, view, row, axis, side), inner, slope[side][c]);
    }
  }
}

// Where data binds, the unknowns change as it does. Backward, so that the earlier axis wins at a corner.
static __attribute__((noinline)) Mask FollowData(const HjBlock *block, const HjView *view, const Row *row,
                                                 Lanes residuals[]) {
  Mask is_bound = {0};
  for (int a = LAST; a >= 0; a--)
    for (int side = 0; side < 2; side++) {
      const HjFace *face = &block->faces[a][side];
      if (!face->data || !IsNearFace(block, view, row, a, side, 1)) continue;
      const Mask on_face = LanesOnFace(block, view, row, a, side);
      for (int c = 0; c < HJ_UNKNOWNS; c++) {
        const Lanes residual = LoadData(face, view, row, a, c);
        residuals[c] = Select(on_face & IsNumber(residual), residual, residuals[c]);
        is_bound |= on_face & IsNumber(residual);
      }
    }
  return is_bound;
}

HJ_INLINE bool HasData(const HjBlock *block) {
  bool has_data = false;
  for (int a = 0; a < HJ_DIM; a++) has_data |= block->faces[a][HJ_LOWER].data || block->faces[a][HJ_UPPER].data;
  return has_data;
}

// `with_data` is the original of the block, or NULL if no face has data. The call gets that and a copy of the
// residuals, so that the caller's values can stay in registers.
HJ_INLINE void MeetFaces(const HjBlock *block, const HjBlock *with_data, const HjView *view, const Row *row,
                         Rates *rates, Tally *tally) {
  Mask is_bound = {0};
  if (with_data) {
    Lanes copy[HJ_UNKNOWNS];
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) copy[c] = rates->residual[c];
    is_bound = FollowData(with_data, view, row, copy);
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) rates->residual[c] = copy[c];
  }
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      if (!IsNearFace(block, view, row, a, side, 1)) continue;
      const Mask is_free = LanesOnFace(block, view, row, a, side) & ~is_bound;
      tally->inflow[a][side] = Max(Select(is_free, rates->speed[a][side], Broadcast(0)), tally->inflow[a][side]);
    }
  }
}

// Below 1 where the polar filter will slow what the flow along an axis does.
HJ_INLINE Lanes GetPace(const HjBlock *block, const Row *row, int axis) {
  const int polar = GetPolarAxis(axis);
  return polar >= 0 && block->pace[axis] ? LoadAlong(block->pace[axis], row, polar) : Broadcast(1);
}

HJ_INLINE void TallyFrequency(const HjBlock *block, const Row *row, const Rates *rates, Tally *tally) {
  // The step's stability region reaches three times as far along the real axis as it lets speeds go.
  Lanes frequency = 1. / 3 * rates->friction, even_frequency = frequency;
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    const Lanes *speed = rates->speed[a];
    const Lanes even = Max(speed[HJ_LOWER], speed[HJ_UPPER]) * block->inverse_spacing[a] * GetPace(block, row, a);
    even_frequency += even;
    frequency += !IsStretched(a) ? even
                                 : Max(speed[HJ_LOWER] * GetInverseSpacing(block, row, a, HJ_LOWER),
                                       speed[HJ_UPPER] * GetInverseSpacing(block, row, a, HJ_UPPER));
  }
  tally->frequency = Max(frequency, tally->frequency);
  if (HJ_IS_STRETCHED) tally->even_frequency = Max(even_frequency, tally->even_frequency);
}

// `is_new` leaves out of the sum the lanes that the vector before has covered.
HJ_INLINE void Combine(const HjBlock *block, const Row *row, const HjStage *stage, int unknown, size_t place,
                       Lanes value, Lanes residual, Mask is_new, Tally *tally) {
  if (HJ_IS_TUBE) residual = Max(Broadcast(0), residual);
  const Lanes base = stage->base ? Load(stage->base + place) : Broadcast(0);
  Lanes out = stage->state_weight * value + (stage->base_weight * (base - value) - stage->rate_weight * residual);
  // Otherwise a front would cross a thin obstacle within a step.
  if (stage->state_weight != 0) BoundStill(&block->tables, row->index, (Lanes[]){out}, &out);
  Store(stage->out + place, out);
  tally->zero += 0 * out;
  if (!stage->is_last) return;
  Lanes error = Abs(HJ_EMBEDDED_ERROR(base, value, out));
  // The polar filter has yet to change `out`, and then reports the error itself.
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) error = Select(GetPace(block, row, a) < Broadcast(1), Broadcast(0), error);
  tally->greatest = Max(out, tally->greatest);
  tally->least = Min(out, tally->least);
  tally->error[unknown] = Max(error, tally->error[unknown]);
  tally->size[unknown] = Max(Max(Abs(out), 10 * Abs(out - base)), tally->size[unknown]);
  tally->summed_error += Select(is_new, error, Broadcast(0));
}

static __attribute__((noinline)) double Greatest(Lanes lanes) {
  double greatest = lanes[0];
  for (int lane = 1; lane < HJ_LANES; lane++) greatest = lanes[lane] > greatest ? lanes[lane] : greatest;
  return greatest;
}

HJ_INLINE void Report(const HjBlock *block, const Tally *tally, HjStageReport *report) {
  *report = (HjStageReport){.frequency = Greatest(tally->frequency),
                            .even_frequency = Greatest(HJ_IS_STRETCHED ? tally->even_frequency : tally->frequency),
                            .is_not_finite = Any(~IsNumber(tally->zero)),
                            .greatest = Greatest(tally->greatest),
                            .least_negated = Greatest(-tally->least)};
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
    report->error[c] = Greatest(tally->error[c]);
    report->size[c] = Greatest(tally->size[c]);
  }
  for (int lane = 0; lane < HJ_LANES; lane++) report->summed_error += tally->summed_error[lane];
  HJ_UNROLL for (int a = 0; a < HJ_DIM; a++) {
    HJ_UNROLL for (int side = 0; side < 2; side++) report->inflow[a][side] =
        Greatest(tally->inflow[a][side]) * block->inverse_spacing[a];
  }
}

// The rows from this one on whose stencils along an axis are alike, and follow each other in memory.
HJ_INLINE int CountLikeRows(const HjView *view, const Row *row, int axis) {
  const int i = row->index[ACROSS], num_left = view->count[ACROSS] - i;
  if (axis != ACROSS) return num_left;
  return IsStretched(axis) || i < HJ_HALO_WIDTH || num_left <= HJ_HALO_WIDTH ? 1 : num_left - HJ_HALO_WIDTH;
}

// From node `start` of the row up to `end`, and on through as many like rows as there is room for.
HJ_INLINE void FillStrip(const HjBlock *block, const HjView *view, Row *row, int axis, int start, int end,
                         Strip *strip) {
  const int length = view->count[LAST];
  if (2 * length <= RUN_LENGTH) end = length * Fewer(RUN_LENGTH / length, CountLikeRows(view, row, axis));
  strip->start = row->offset + (size_t)start;
  strip->end = row->offset + (size_t)end;
  for (int next = start; next < end; next += HJ_LANES) {
    const int j = row->index[LAST] = VectorStart(next, end);
    Slopes slope;
    GetSlopes(block, view, row, axis, slope);
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      Store(&strip->slope[HJ_LOWER][c][j - start], slope[HJ_LOWER][c]);
      Store(&strip->slope[HJ_UPPER][c][j - start], slope[HJ_UPPER][c]);
    }
  }
}

HJ_INLINE void Gather(const Row *row, const Strip strips[], Slopes along_row, Point *point) {
  const size_t node = row->offset + (size_t)row->index[LAST];
  HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
    point->value[c] = LoadValue(row, c);
    HJ_UNROLL for (int side = 0; side < 2; side++) {
      HJ_UNROLL for (int a = 0; a < LAST; a++) {
        point->slope[a][side][c] = Load(&strips[a].slope[side][c][node - strips[a].start]);
      }
      point->slope[LAST][side][c] = along_row[side][c];
    }
  }
}

// The nodes of a row from `first` on. The slopes along each axis get a loop of their own, and so does the equation: the
// CPU then overlaps the turns of each, which it cannot do with one long chain of dependent operations.
HJ_INLINE void AdvanceRun(const HjBlock *block, const HjBlock *with_data, const HjView *state, const HjStage *stage,
                          Row *row, int first, Strip strips[], Tally *tally) {
  const int length = state->count[LAST], end = first + Fewer(RUN_LENGTH, length - first);
#if HJ_IS_STRETCHED // Otherwise one copy of the code serves all these axes, which keeps compiling short.
  HJ_UNROLL
#endif
  for (int a = 0; a < LAST; a++) {
    if (row->offset + (size_t)end > strips[a].end)
      FillStrip(block, state, row, a, VectorStart(first, length), end, &strips[a]);
  }
  Slopes run[RUN_VECTORS];
  for (int next = first, k = 0; next < end; next += HJ_LANES, k++) {
    row->index[LAST] = VectorStart(next, length);
    GetSlopes(block, state, row, LAST, run[k]);
  }
  for (int next = first, k = 0; next < end; next += HJ_LANES, k++) {
    const int j = row->index[LAST] = VectorStart(next, length);
    Point point;
    Gather(row, strips, run[k], &point);
    Rates rates;
    Motion(&block->tables, row->index, point.all, rates.all);
    if (TouchesFace(block, state, row)) MeetFaces(block, with_data, state, row, &rates, tally);
    TallyFrequency(block, row, &rates, tally);
    HJ_UNROLL for (int c = 0; c < HJ_UNKNOWNS; c++) {
      Combine(block, row, stage, c, (size_t)c * state->size + row->offset + (size_t)j, point.value[c],
              rates.residual[c], LaneNumbers() >= Broadcast(next - j), tally);
    }
  }
}

static void RunStage(const HjBlock *shared, const HjView *state, const HjStage *request, HjStageReport *report) {
  const HjBlock block = *shared; // Copies, which the compiler knows that no store changes.
  const HjStage stage = *request;
  const HjBlock *with_data = HasData(shared) ? shared : NULL;
  const int length = state->count[LAST];
  Tally tally = {.greatest = Broadcast(-INFINITY), .least = Broadcast(INFINITY)};
  Strip strips[HJ_DIM];
  for (int a = 0; a < LAST; a++) strips[a].start = strips[a].end = 0;
  Row row;
  for (size_t number = 0; OpenRow(shared, state, number, &row); number++)
    for (int first = 0; first < length; first += RUN_LENGTH)
      AdvanceRun(&block, with_data, state, &stage, &row, first, strips, &tally);
  Report(&block, &tally, report);
}

static void KeepBetweenBounds(const HjBlock *block, const HjView *state, double out[]) {
  const int length = state->count[LAST];
  int index[HJ_DIM];
  for (size_t offset = 0; offset < state->size; offset += (size_t)length) {
    for (int a = 0; a < LAST; a++) index[a] = (int)(offset / state->inner[a] % (size_t)state->count[a]);
    for (int next = 0; next < length; next += HJ_LANES) {
      index[LAST] = VectorStart(next, length);
      Lanes value = Load(state->values + offset + index[LAST]), bounded;
      Bound(&block->tables, index, &value, &bounded);
      Store(out + offset + index[LAST], bounded);
    }
  }
}

const HjEvolutionKernel hj_evolution_kernel = {RunStage, KeepBetweenBounds};
