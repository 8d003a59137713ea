// The equation at nodes on the faces of the grid.
#pragma once

#include "solvers/stencils/rows.h"

/// The residual with its derivatives, in the order of the outputs of Linearise(). A speed is the derivative by the
/// slope toward that side, negated for the upper one, so that it is positive for flow from there.
typedef union {
  struct {
    Lanes residual[HJ_UNKNOWNS], speed[HJ_DIM][2], coupling[HJ_UNKNOWNS][HJ_UNKNOWNS];
  };
  Lanes all[HJ_UNKNOWNS * (1 + HJ_UNKNOWNS) + 2 * HJ_DIM];
} Linear;

HJ_INLINE void Linearise(const HjTables *tables, const int index[], const Lanes inputs[], Lanes outputs[]);

static __attribute__((noinline)) void Evaluate(const HjBlock *block, const Row *row, const Point *point,
                                               Linear *linear) {
  Linearise(&block->tables, row->index, point->all, linear->all);
}

/// A search along the normal slope at a weak face, for the least value of `sense` times the residual.
typedef struct {
  int axis, side;
  Lanes sense, start, stride;
} Search;

// Returns the value at a distance from the start. The inward speed is positive where the value still falls.
static Lanes Probe(const HjBlock *block, const Row *row, const Search *search, Lanes distance, Point *point,
                   Lanes *inward_speed) {
  Linear linear;
  Lanes(*slope)[HJ_UNKNOWNS] = point->slope[search->axis];
  slope[HJ_LOWER][0] = slope[HJ_UPPER][0] = search->start + distance * search->stride;
  Evaluate(block, row, point, &linear);
  *inward_speed = linear.speed[search->axis][search->side] - linear.speed[search->axis][!search->side];
  return search->sense * linear.residual[0];
}

// Godunov's rule with an infinite slope beyond the face: the extreme of H over all slopes from the inner one onward.
// The search takes the first minimum, and ends early where it passes `enough`. Returns the lanes whose slope it moved.
static Mask SearchSlope(const HjBlock *block, const Row *row, const Search *search, Mask lanes, Lanes enough,
                        Point *point) {
  enum { NUM_SCANS = 17, NUM_BISECTIONS = 54 };
  Point trial = *point;
  Lanes inward, near = Broadcast(0), far = Broadcast(0);
  const Lanes first = Probe(block, row, search, near, &trial, &inward);
  Mask has_fallen = lanes & (inward > Broadcast(0)), has_turned = {0};
  double distance = 1. / 64;
  // Closely among slopes like the solution's own, where H may turn more than once.
  for (int k = 0; k < NUM_SCANS && Any(lanes); k++, distance *= distance < 8 ? 2 : 8) {
    const Mask has_passed = Probe(block, row, search, Broadcast(distance), &trial, &inward) < enough;
    const Mask falls = lanes & (has_passed | (inward > Broadcast(0))), turns = lanes & has_fallen & ~falls;
    near = Select(falls, Broadcast(distance), near);
    far = Select(turns, Broadcast(distance), far);
    has_fallen |= falls;
    has_turned |= turns;
    lanes &= ~(has_passed | turns);
  }
  for (int k = 0; k < NUM_BISECTIONS && Any(has_turned); k++) {
    const Lanes middle = 0.5 * (near + far);
    Probe(block, row, search, middle, &trial, &inward);
    near = Select(has_turned & (inward > Broadcast(0)), middle, near);
    far = Select(inward > Broadcast(0), far, middle);
  }
  const Mask moves = has_fallen & (Probe(block, row, search, near, &trial, &inward) <= first);
  for (int side = 0; side < 2; side++) {
    Lanes *slope = &point->slope[search->axis][side][0];
    *slope = Select(moves, trial.slope[search->axis][side][0], *slope);
  }
  return moves;
}

// A slope of the size that the solution has here, in whatever units.
static Lanes GetSlopeScale(const HjBlock *block, const Point *point) {
  Lanes scale = Broadcast(0);
  for (int a = 0; a < HJ_DIM; a++)
    scale += Abs(point->slope[a][HJ_LOWER][0]) +
             Abs(point->value[0]) * (block->inverse_spacing[a] * block->inverse_nodes[a]);
  return Select(scale > Broadcast(0), scale, Broadcast(1));
}

// The viscosity boundary condition: the residual is the median of the excess over the data and of the least and the
// greatest H that a slope beyond the face can give. Returns the lanes where that is the excess.
static Mask ImposeWeakFaces(const HjBlock *block, const Row *row, Mask on_face[][2], Lanes excess, Point *point,
                            Linear *linear) {
  const Mask has_data = IsNumber(excess);
  const Lanes sense = Select(excess > linear->residual[0], Broadcast(-1), Broadcast(1));
  Mask moved[HJ_DIM][2] = {0};
  for (int a = 0; a < HJ_DIM; a++)
    for (int side = 0; side < 2; side++) {
      const HjFace *face = &block->faces[a][side];
      if (face->kind != HJ_FACE_WEAK || !Any(on_face[a][side])) continue;
      Search search = {a, side, face->data ? sense : Broadcast(1), point->slope[a][!side][0], Broadcast(0)};
      search.stride = GetSlopeScale(block, point) * (side == HJ_LOWER ? -search.sense : search.sense);
      const Lanes enough = face->data ? sense * excess : Broadcast(-INFINITY);
      moved[a][side] = SearchSlope(block, row, &search, on_face[a][side], enough, point);
    }
  Evaluate(block, row, point, linear);

  // At an extreme over the normal slope, the residual no longer depends on that slope.
  for (int a = 0; a < HJ_DIM; a++)
    for (int side = 0; side < 2; side++) {
      if (block->faces[a][side].kind != HJ_FACE_WEAK) continue;
      Lanes *speed = linear->speed[a];
      speed[!side] -= Select(on_face[a][side], speed[side], Broadcast(0));
      speed[!side] = Select(moved[a][side], Broadcast(0), speed[!side]);
    }
  return has_data & (sense * excess >= sense * linear->residual[0]);
}

static void Bind(const HjBlock *block, Mask lanes, const Lanes excess[], Linear *linear) {
  for (size_t k = HJ_UNKNOWNS; k < sizeof linear->all / sizeof(Lanes); k++)
    linear->all[k] = Select(lanes, Broadcast(0), linear->all[k]);
  for (int c = 0; c < HJ_UNKNOWNS; c++) {
    linear->residual[c] = Select(lanes, excess[c], linear->residual[c]);
    linear->coupling[c][c] = Select(lanes, Broadcast(block->data_weight), linear->coupling[c][c]);
  }
}

/// What Linearise() gives in the interior, for a vector with nodes on faces. `point` holds slopes, and is overwritten.
static __attribute__((noinline)) void LineariseOnFaces(const HjBlock *block, const HjView *view, const Row *row,
                                                       Point *point, Linear *linear) {
  Mask on_face[HJ_DIM][2], is_bound = {0};
  Lanes excess[HJ_UNKNOWNS];
  for (int c = 0; c < HJ_UNKNOWNS; c++) excess[c] = Broadcast(NAN);

  // Backward, so that the earlier axis wins at a corner; but of two upper bounds the lower one does.
  for (int a = LAST; a >= 0; a--)
    for (int side = 0; side < 2; side++) {
      const HjFace *face = &block->faces[a][side];
      const Mask lanes = on_face[a][side] = LanesOnFace(block, view, row, a, side);
      if (face->kind == HJ_FACE_LINEAR) point->slope[a][side][0] *= Select(lanes, Broadcast(-1), Broadcast(1));
      if (face->kind == HJ_FACE_LINEAR || !Any(lanes)) continue;
      for (int c = 0; c < HJ_UNKNOWNS; c++) {
        const bool is_weak = face->kind == HJ_FACE_WEAK;
        Lanes *outward = &point->slope[a][side][c];
        *outward = Select(lanes, is_weak ? point->slope[a][!side][c] : Broadcast(0), *outward);
        const Lanes here = (point->value[c] - LoadData(face, view, row, a, c)) * block->data_weight;
        const Mask has_data = lanes & IsNumber(here);
        excess[c] = Select(is_weak ? has_data & ~(excess[c] > here) : has_data, here, excess[c]);
        if (!is_weak) is_bound |= has_data;
      }
    }

  Evaluate(block, row, point, linear);
  if (HJ_IS_SCALAR && Any(~is_bound)) is_bound |= ImposeWeakFaces(block, row, on_face, excess[0], point, linear);
  for (int a = 0; a < HJ_DIM; a++)
    for (int side = 0; side < 2; side++) {
      Lanes *outward = &linear->speed[a][side];
      *outward =
          Select(on_face[a][side], block->faces[a][side].kind == HJ_FACE_LINEAR ? -*outward : Broadcast(0), *outward);
    }
  Bind(block, is_bound, excess, linear);
}
